"""From an `Approximation` to its ufunc, and back for a pickle."""

import copyreg
import hashlib
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from mathkern.approximation.record import Approximation, Target
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.operation import Operation
from mathkern.startup import first_use
from mathkern.ufuncs.factory import defined_ufunc

_made: dict[str, np.ufunc] = {}


def ufunc_of(approximation: Approximation) -> np.ufunc:
    """Equal fits share one ufunc, whose name stands for all that determines its bits."""
    text = replace(approximation, target=Target(ulps=0, relative=0, absolute=0), error={}).to_json()
    name = f"approximation_{hashlib.sha256(text.encode()).hexdigest()[:20]}"

    def make_once() -> np.ufunc:
        if name not in _made:
            function = Operation(
                name,
                define=cache(lambda: import_module(f"{__package__}.kernel").kernel(approximation)),
            )
            _made[name] = defined_ufunc(function, "", (FLOAT32, FLOAT64))
        if approximation.error:
            doc = f"{approximation}. It is NaN outside the interval."
            vars(_made[name]).update(fit=approximation, error=approximation.error, __doc__=doc)
        return _made[name]

    return first_use(make_once)


_reduce_by_name = copyreg.dispatch_table[np.ufunc]


def _reduce(ufunc: np.ufunc) -> Any:
    """NumPy pickles a ufunc as its name, which another process could not look up."""
    is_fitted = _made.get(ufunc.__name__) is ufunc
    return (ufunc_of, (vars(ufunc)["fit"],)) if is_fitted else _reduce_by_name(ufunc)


copyreg.pickle(np.ufunc, _reduce)
