"""The ufuncs of `scipy.special` that are served beyond those which the catalogue names.

Each file here has a tuple of `Service`, which `SERVICES` lists. They are read whenever SciPy is
patched, so they import their kernels only inside `define`.
"""

from mathkern.patches.special import bessel_orders, binomial, zeta
from mathkern.patches.special.service import Service

SERVICES: tuple[Service, ...] = (
    *binomial.SERVICES,
    *bessel_orders.SERVICES,
    *zeta.SERVICES,
)  # fmt: skip
