"""In a clone, this module stands for the top-level `coefficients/`.

In an installed package that folder lies beside this file, and Python prefers it.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_clone = os.path.dirname(os.path.dirname(__file__))
if not (_spec := PathFinder.find_spec(__name__, [_clone])):
    raise ModuleNotFoundError(f"mathkern's coefficients/ is not in {_clone}", name=__name__)
sys.modules[__name__] = module_from_spec(_spec)
