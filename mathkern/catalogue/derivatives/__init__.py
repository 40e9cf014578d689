"""Every real function's derivatives, as formulas in our own functions.

A formula takes a namespace `f` and then the function's arguments, which are arrays. `f` has the
real functions, `wofz` and the `PRIMITIVES`. So a formula can be differentiated in its turn.

It returns a slope for each argument, or for each result of a function that has two. A costly slope
is wrapped in a function of no arguments, so that it is computed only if it is wanted. One that we
do not have is `Lacking`, and an integer's is None.
"""

from mathkern.catalogue.derivatives import distributions, elementary, special
from mathkern.catalogue.derivatives.tools import Lacking as Lacking

PRIMITIVES = ("clip", "detach", "floor", "ones_like", "round", "sign", "sqrt", "where")
"""What the array library supplies. `detach` makes a value a constant to later derivatives."""

IN_FLOAT64 = special.SLOPES | distributions.SLOPES
"""The terms of these formulas cancel, so they need float64 whatever the arguments' type."""

SLOPES = elementary.SLOPES | IN_FLOAT64
