"""Python imports this as it starts. It takes itself off the path, and runs the one that it hid.

Any Python that a program starts may get here, even one that is old or has no mathkern.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _folder]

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
