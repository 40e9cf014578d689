"""Making the ufuncs. Each loop is compiled, or read from the cache, on its first call."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np

from mathkern.catalogue import FUNCTIONS, TWINS, Function
from mathkern.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from mathkern.ufuncs import capi, containers, linker, sources, threads
from mathkern.ufuncs.abi import Hook, Loop, Slot
from mathkern.ufuncs.imports import when_imported

_FORMATS = {np.dtype(format.name).num: format for format in (FLOAT16, FLOAT32, FLOAT64)}
"""By NumPy's type number."""

_INT32, _INT64, _BOOL = (np.dtype(name).num for name in ("int32", "int64", "bool"))

Observer = Callable[[np.ufunc, Function, bool], None]
"""Takes a ufunc, its function, and whether it is the correctly rounded form."""

_made: dict[tuple[str, bool], np.ufunc] = {}
_observers: list[Observer] = []
_lock = linker.fork_safe_lock()


def ufunc(name: str, correctly_rounded: bool = False) -> np.ufunc:
    """The one ufunc for a name in `FUNCTIONS` or `TWINS`.

    The correctly rounded form is float32 only, and pickles as `mathkern.correctly_rounded.<name>`.
    """
    linker.runtime()
    with _lock:
        if (name, correctly_rounded) not in _made:
            made = (_make_rounded if correctly_rounded else _make)(name)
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
    twin = capi.NUMPY_NAMES.get(name)
    return twin if isinstance(twin, np.ufunc) else None


def loop_for(name: str, types: Sequence[int]) -> Loop | None:
    """The loop that serves a row of NumPy's table, if there is a kernel for its types."""
    function = _function(name)
    if types[0] not in _FORMATS:
        return None
    is_wide = "i" in function.inputs and types[1] != _INT32
    return Loop(function, _FORMATS[types[0]], 64 if is_wide else 32)


def _operand_types(function: Function, floats: int, integers: int = _INT32) -> tuple[int, ...]:
    numbers = {"f": floats, "i": integers, "?": _BOOL}
    return tuple(numbers[kind] for kind in function.inputs + function.outputs)


@cache
def slot(loop: Loop) -> int:
    """The address of the record through which the runtime finds a loop."""
    threads.get_num_threads()  # fills in the pool, or names a bad setting before any call

    def build() -> None:
        record[Slot.LOOP] = linker.loop_address(loop)

    counts = len(loop.function.inputs), len(loop.sizes)
    record, address = capi.words(
        [0, id(capi.immortal(build)), threads.pool_address, *counts, *loop.sizes]
    )
    return address


def _function(name: str) -> Function:
    return FUNCTIONS[TWINS.get(name, name)]


def _row(types: tuple[int, ...], loop: Loop) -> capi.Row:
    return capi.Row(types, linker.runtime()("entry"), slot(loop))


def _make(name: str) -> np.ufunc:
    """NumPy's rows, in its order, give its result types, and its loops where we have no kernel."""
    function, twin = _function(name), numpy_twin(name)
    own = [capi.Row(_operand_types(function, floats), 0, 0) for floats in _FORMATS]
    table = [
        _row(row.types, loop) if (loop := loop_for(name, row.types)) else row
        for row in (capi.rows(twin) if twin else own)
    ]
    made = capi.new_ufunc(name, _docstring(function, False), len(function.inputs), table, twin)
    vars(made).update(__module__="mathkern", __qualname__=name)
    return made


def _make_rounded(name: str) -> np.ufunc:
    function = _function(name)
    types = _operand_types(function, np.dtype(np.float32).num)
    table = [_row(types, Loop(function, FLOAT32, correctly_rounded=True))]
    made = capi.new_ufunc(name, _docstring(function, True), 1, table, like=None)
    vars(made).update(__module__="mathkern.correctly_rounded", __qualname__=name)
    _set_hook(Hook.CHECK_ARGUMENT, id(capi.immortal(_refuse_narrowing)))
    _set_hook(Hook.DEFAULT_RESOLVER, capi.default_type_resolver())
    capi.set_type_resolver(made, linker.runtime()("resolve"))
    return made


def _refuse_narrowing(argument: Any) -> None:
    if not np.can_cast(argument.dtype, np.float32):
        raise TypeError(
            f"correctly rounded functions take float32, not {argument.dtype}: convert with "
            "np.float32(x) if that loses nothing you need, or call mathkern's ordinary function"
        )


def _set_hook(hook: Hook, value: int) -> None:
    capi.write_word(linker.runtime()("hooks"), hook, value)


def _add_bfloat16(ml_dtypes: ModuleType, made: np.ufunc, function: Function, rounded: bool) -> None:
    """This must come before the ufunc's first bfloat16 call, whose outcome NumPy remembers."""
    if rounded:
        return
    dtype = np.dtype(ml_dtypes.bfloat16)
    integers = {32: _INT32, 64: _INT64} if "i" in function.inputs else {32: _INT32}
    for bits, integer in integers.items():
        row = _row(_operand_types(function, dtype.num, integer), Loop(function, BFLOAT16, bits))
        capi.register_loop(made, dtype.num, row)
    if "i" not in function.inputs:
        _set_hook(Hook.BFLOAT16, id(type(dtype)))
        for mixture in product((type(dtype), *capi.python_number_dtypes()), repeat=made.nin):
            if 0 < mixture.count(type(dtype)) < made.nin:
                capi.add_promoter(made, (*mixture, None), linker.runtime()("promote"))


def _introduce(introduce: Callable[..., None], library: ModuleType) -> None:
    observe(lambda made, function, _: introduce(library, made, function, numpy_twin(made.__name__)))


def _docstring(function: Function, correctly_rounded: bool) -> str:
    if correctly_rounded:
        bound = "The result is the nearest float32, for every input. float64 is refused."
    elif function.bound == 0.5:
        bound = "The result is exact, or correctly rounded at each step that is named."
    else:
        bound = f"The error is below {function.bound:g} ULP for every input"
        bound += ", or 2 ULP of the terms where they cancel." if function.scale else "."
    return "\n\n".join(filter(None, (f"{function.summary}.", bound, sources.method(function))))


when_imported("ml_dtypes", lambda module: observe(partial(_add_bfloat16, module)))
when_imported("numpy.ma", partial(_introduce, containers.mask_like_numpy))
when_imported("astropy.units", partial(_introduce, containers.convert_units_like_numpy))
when_imported("numba.cuda", lambda module: import_module("mathkern.cuda.hook").register(module))
