"""Making the ufuncs. Each loop is compiled, or read from the cache, on its first call."""

import threading
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mathkern.catalogue import FUNCTIONS, TWINS, Function
from mathkern.formats import FLOAT16, FLOAT32, FLOAT64, Format
from mathkern.ufuncs import capi, linker, sources, threads
from mathkern.ufuncs.abi import Loop, Slot

NUMPY_FORMATS = {np.dtype(format.name).num: format for format in (FLOAT16, FLOAT32, FLOAT64)}
"""By NumPy's type number."""

_INT32, _LONG, _BOOL = (np.dtype(code).num for code in "il?")

Observer = Callable[[np.ufunc, Function, bool], None]
"""Takes a ufunc, its function, and whether it is the correctly rounded form."""

_made: dict[tuple[str, bool], np.ufunc] = {}
_observers: list[Observer] = []
_lock = threading.RLock()


def ufunc(name: str, correctly_rounded: bool = False) -> np.ufunc:
    """The one ufunc for a name in `FUNCTIONS` or `TWINS`.

    The correctly rounded form is float32 only, and pickles as `mathkern.correctly_rounded.<name>`.
    """
    entry = linker.runtime()("entry")
    with _lock:
        if (name, correctly_rounded) not in _made:
            made = _make(name, correctly_rounded, entry)
            for observer in _observers:
                observer(made, _function(name), correctly_rounded)
            _made[name, correctly_rounded] = made
        return _made[name, correctly_rounded]


def observe(observer: Observer) -> None:
    """Call this for every ufunc made so far, and for each later one before anyone can use it."""
    with _lock:
        _observers.append(observer)
        for (name, correctly_rounded), made in list(_made.items()):
            observer(made, _function(name), correctly_rounded)


def numpy_twin(name: str) -> np.ufunc | None:
    twin = vars(np).get(name)
    return twin if isinstance(twin, np.ufunc) else None


def loop_for(name: str, types: Sequence[int]) -> Loop | None:
    """The loop that serves a row of NumPy's table, if there is a kernel for its types."""
    function = _function(name)
    if types[0] not in NUMPY_FORMATS:
        return None
    is_wide = "i" in function.inputs and types[1] != _INT32
    return Loop(function, NUMPY_FORMATS[types[0]], 64 if is_wide else 32)


def operand_types(function: Function, floats: int, integers: int = _INT32) -> tuple[int, ...]:
    numbers = {"f": floats, "i": integers, "?": _BOOL}
    return tuple(numbers[kind] for kind in function.inputs + function.outputs)


@cache
def slot(loop: Loop) -> int:
    """The address of the record through which the runtime finds a loop."""

    def build() -> None:
        threads.get_num_threads()
        record[Slot.LOOP] = linker.loop_address(loop)

    counts = len(loop.function.inputs), len(loop.sizes)
    record, address = capi.words(
        [0, id(capi.immortal(build)), threads.pool_address, *counts, *loop.sizes]
    )
    return address


def _function(name: str) -> Function:
    return FUNCTIONS[TWINS.get(name, name)]


def _make(name: str, correctly_rounded: bool, entry: int) -> np.ufunc:
    function = _function(name)
    twin = None if correctly_rounded else numpy_twin(name)
    if correctly_rounded:
        types = operand_types(function, np.dtype(np.float32).num)
        table = [capi.Row(types, entry, slot(Loop(function, FLOAT32, correctly_rounded=True)))]
    else:
        # NumPy's rows in NumPy's order give its result types, and its loops where we have none.
        own = [capi.Row(operand_types(function, floats), 0, 0) for floats in NUMPY_FORMATS]
        table = [
            capi.Row(row.types, entry, slot(loop)) if (loop := loop_for(name, row.types)) else row
            for row in (capi.rows(twin) if twin else own)
        ]
    doc = _docstring(function, correctly_rounded)
    made = capi.new_ufunc(name, doc, len(function.inputs), table, like=twin)
    module = "mathkern.correctly_rounded" if correctly_rounded else "mathkern"
    vars(made).update(__module__=module, __qualname__=name)
    return made


def _docstring(function: Function, correctly_rounded: bool) -> str:
    if correctly_rounded:
        bound = "The result is the nearest float32, for every input. float64 is refused."
    elif function.bound == 0.5:
        bound = "The result is exact, or correctly rounded at each step that is named."
    else:
        bound = f"The error is below {function.bound:g} ULP for every input"
        bound += ", or 2 ULP of the terms where they cancel." if function.scale else "."
    return "\n\n".join(filter(None, (f"{function.summary}.", bound, sources.method(function))))
