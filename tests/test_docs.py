"""The pages' links, examples and commands. The tests of export, GPUs and PyTorch run theirs."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from mathkern.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
EXAMPLES = {
    page: "\n".join(blocks)
    for page, text in PAGES.items()
    if (blocks := re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    and page not in ("docs/export.md", "docs/gpu.md", "docs/torch.md")
}
COMMANDS = [
    command
    for text in PAGES.values()
    for command in re.findall(r"(?m)^(?:\$ )?mathkern ((?:fit|accuracy) .*)", text)
    # These take minutes, or name the reader's own module.
    if not re.search(r"--exhaustive|^accuracy --|mymodule", command)
]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page])
    assert [link for link in links if not ((ROOT / page).parent / link).exists()] == []


def test_the_readme_and_the_site_list_every_page():
    site = (ROOT / "mkdocs.yml").read_text("utf-8")
    for page in PAGES.keys() - {"README.md"}:
        assert f"({page})" in PAGES["README.md"] and f" {Path(page).name}\n" in site, page


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(EXAMPLES[page], "utf-8")
    runpy.run_path("example.py", run_name="__main__")


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_commands_run(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    status = main(shlex.split(command, comments=True))
    assert capsys.readouterr().out
    assert status == 0 or re.search("numpy|scipy", command)  # another library may miss the bound
