"""Every function, declared once, in a file for each group of families.

The ufuncs, the Numba overloads, the GPU functions, the tests, the accuracy report, the benchmark
and the reference page all come from here. Importing it loads neither LLVM nor mpmath.
"""

from mathkern.catalogue import (
    bessel_0_and_1,
    bessel_orders,
    complex,
    elementary,
    gamma_kin,
    incomplete_beta,
    incomplete_gamma,
    line_shapes,
)
from mathkern.catalogue.declaration import ROUNDED_IN_FLOAT64 as ROUNDED_IN_FLOAT64
from mathkern.catalogue.declaration import Function as Function
from mathkern.catalogue.declaration import Interval as Interval
from mathkern.catalogue.elementary import SQRT as SQRT

_ALL = (
    *elementary.DECLARED,
    *incomplete_beta.DECLARED,
    *incomplete_gamma.DECLARED,
    *bessel_orders.DECLARED,
    *bessel_0_and_1.DECLARED,
    *line_shapes.DECLARED,
    *gamma_kin.DECLARED,
)  # fmt: skip

FUNCTIONS = {function.name: function for function in _ALL if not function.is_complex}
"""The real ones."""

COMPLEX_VALUED = {function.name: function for function in _ALL if function.is_complex}
"""Those whose ufunc has no real result. Like all that is complex, they have no 16-bit form."""

UFUNCS = {function.name: function for function in (*_ALL, SQRT)}

COMPLEX = complex.BY_UFUNC
"""What serves the complex types of the ufunc that has each name."""

MEASURED = FUNCTIONS | COMPLEX_VALUED | {function.name: function for function in complex.DECLARED}
"""Everything that has digests and an accuracy report."""

UFUNC_NAMES = {name: name for name in UFUNCS} | {each.name: name for name, each in COMPLEX.items()}
"""Which ufunc each of those is called through: `arcsin` for `casin`."""

ALIASES = {alias: function.name for function in _ALL for alias in function.aliases}
"""Other names for the same objects."""

TWINS = {"rad2deg": "degrees", "deg2rad": "radians"}
"""Ufuncs of their own, as in NumPy, that share another's loops."""

OTHER_NAMES = ALIASES | TWINS

REEXPORTS = (
    *("reciprocal", "fabs", "copysign", "sign", "floor", "ceil", "trunc", "rint"),
    *("fmin", "fmax", "nextafter", "isnan", "isinf", "isfinite"),
)
"""NumPy's own ufuncs: already exact, and limited by memory."""

ROUNDED_IN_16_BITS = tuple(function.name for function in _ALL if function.rounds_correctly)
"""The inexact functions of one argument. Each has lists of its hardest inputs."""

CORRECTLY_ROUNDED = tuple(name for name in ROUNDED_IN_16_BITS if FUNCTIONS[name].rounded_formats)
"""Those of them that have a correctly rounded float32 form."""
