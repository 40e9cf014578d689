"""Python imports this as it starts. It takes itself off the path, and runs the one that it hid.

Any Python that a program starts may get here, even one that is old or has no mathkern.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _folder]

if os.environ.get("MATHKERN_RUN_PYTHON") == sys.prefix + " " + str(sys.hexversion):
    # This is the Python of `mathkern run`, which may have found mathkern in its working folder.
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    _spec = PathFinder.find_spec("mathkern", [os.path.abspath(_folder + "/../../..")])
    if _spec and _spec.loader and "mathkern" not in sys.modules:
        sys.modules["mathkern"] = module_from_spec(_spec)
        _spec.loader.exec_module(sys.modules["mathkern"])

try:
    from mathkern.patches import automatic
except ImportError:
    pass
else:
    automatic.begin()

_self = sys.modules.pop(__name__)
try:
    __import__("sitecustomize")
except ImportError as error:
    sys.modules[__name__] = _self
    if getattr(error, "name", __name__) != __name__:
        raise
