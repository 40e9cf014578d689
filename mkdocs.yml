site_name: mathkern
site_description: A vectorized libm for NumPy, SciPy and Numba
site_dir: build/site
strict: true
hooks: [scripts/site_pages.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md]

theme:
  name: readthedocs

plugins: [search]

markdown_extensions:
  - toc: { permalink: true }

validation:
  links: { anchors: warn, unrecognized_links: warn }
  nav: { omitted_files: warn }

not_in_nav: tables/

nav:
  - Overview: README.md
  - tutorial.md
  - Guides:
      - programs.md
      - numpy.md
      - fuse.md
      - numba.md
      - special.md
      - complex.md
      - axes.md
      - gpu.md
      - torch.md
      - correctly-rounded.md
      - approximate.md
      - fitter.md
      - export.md
  - Reference:
      - functions.md
      - api.md
      - accuracy.md
      - performance.md
      - systems.md
      - CHANGELOG.md
  - Development:
      - architecture.md
      - CONTRIBUTING.md
