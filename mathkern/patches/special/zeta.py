"""`scipy.special.zeta` and `polygamma` are Python functions, and both call this ufunc."""

from mathkern.catalogue import FUNCTIONS
from mathkern.patches.special.service import Service

SERVICES = (Service("_zeta", FUNCTIONS["zeta"]),)
