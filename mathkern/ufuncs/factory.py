"""Making the ufuncs. Each loop is compiled, or read from the cache, on its first call."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, product
from time import perf_counter
from types import ModuleType
from typing import Any

import numpy as np

from mathkern.catalogue import COMPLEX_VALUED, TWINS, UFUNCS, Function
from mathkern.compiler import loader, native, sources, tuning
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Rules, announce, numpy_twin, observe
from mathkern.formats import FLOAT16, FLOAT32, FLOAT64, Format
from mathkern.imports import when_imported
from mathkern.operation import Operation
from mathkern.startup import first_use
from mathkern.ufuncs import capi, containers, threads
from mathkern.ufuncs.records import Hook, Slot

waits: defaultdict[int, float] = defaultdict(float)
"""For each slot, the seconds that its calls have waited for machine code."""


def ufunc(name: str, correctly_rounded: bool = False) -> np.ufunc:
    """The one ufunc for a name in `UFUNCS` or `TWINS`.

    The correctly rounded form pickles as `mathkern.correctly_rounded.<name>`.
    """
    return first_use(_make_once, name, correctly_rounded)


@cache
def _make_once(name: str, correctly_rounded: bool) -> np.ufunc:
    function = UFUNCS[TWINS.get(name, name)]
    made = (_make_rounded if correctly_rounded else _make)(name, function)
    module = "mathkern.correctly_rounded" if correctly_rounded else "mathkern"
    vars(made).update(__module__=module, __qualname__=name)
    announce(Rules(made, function, correctly_rounded))
    return made


def defined_ufunc(function: Operation, doc: str, formats: Iterable[Format]) -> np.ufunc:
    """The ufunc for a function that has `define`. Call this once for it, within `first_use`."""
    made = new_ufunc(function.name, doc, [Loop.of(function, format) for format in formats])
    _promote_whole_numbers(made, function)
    announce(Rules(made, function))
    return made


@cache
def entry() -> loader.Symbols:
    capi.check_layout()
    symbols = loader.link("entry", "ufuncs.codegen.entry.entry_module", quickly=True)
    native.write_word(symbols("hooks"), Hook.VECTORCALL, capi.numpy_call())
    return symbols


@cache
def start_runtime() -> None:
    """This must come before any slot has a tuned loop."""
    symbols = loader.link("runtime", "ufuncs.codegen.runtime.runtime_module")
    for hook, value in capi.direct_hooks().items():
        native.write_word(symbols("hooks"), hook, value)
    _set_hook(Hook.RUN, symbols("run"))
    _set_hook(Hook.VECTORCALL, symbols("vectorcall"))


@cache
def slot(loop: Loop) -> int:
    """The address of the record through which the entry finds a loop."""
    threads.get_num_threads()  # fills in the pool, or names a bad setting before any call

    def build() -> None:
        if record[Slot.QUICK] and sys.is_finalizing():  # the compiler may be gone
            return
        began = perf_counter()
        first_use(_fill, record, loop)
        waits[address] += perf_counter() - began

    counts = len(loop.inputs), len(loop.dtypes)
    shared = tuning.QUICK_ELEMENTS, id(native.immortal(build)), threads.pool_address
    record, address = native.words([0, 0, *shared, *counts, *loop.sizes])
    return address


def _fill(record: Any, loop: Loop) -> None:
    if record[Slot.PATIENCE] > 0 and not loader.is_compiled(loop):
        record[Slot.QUICK] = loader.quick_loop_address(loop)
    else:
        start_runtime()
        record[Slot.LOOP] = loader.loop_address(loop)


def row(loop: Loop) -> capi.Row:
    return capi.Row(tuple(dtype.num for dtype in loop.dtypes), entry()("entry"), slot(loop))


def call_directly(made: np.ufunc, table: Iterable[capi.Row]) -> None:
    """Let short, plain calls go straight to those of our rows that have one type throughout."""
    slots = {
        id(each.dtypes[0]): each.data or 0
        for each in table
        if made.nout == 1 and each.function == entry()("entry") and len(set(each.types)) == 1
    }
    if slots:
        capi.set_vectorcall(made, entry()("vectorcall"), _direct_rows(*chain(*slots.items())))


@cache
def _direct_rows(*dtypes_and_slots: int) -> int:
    """The cache also keeps the integer alive, for a thread that reads it as a patch ends."""
    return native.words([*dtypes_and_slots, 0])[1]


def new_ufunc(name: str, doc: str, loops: Sequence[Loop], like: np.ufunc | None = None) -> np.ufunc:
    """Every ufunc is made here, within `first_use`.

    One that is `like` NumPy's has its rows in its order, which gives its result types, and its
    loops where we have none. A row of bfloat16 can be reached only by a `signature`.
    """
    ours = {each.types: each for each in map(row, loops)}
    table = [ours.get(each.types, each) for each in capi.rows(like)] if like else [*ours.values()]
    made = capi.new_ufunc(name, doc, len(loops[0].inputs), table, like)
    call_directly(made, filter(capi.Row.is_built_in, table))
    return made


def loops_of(name: str) -> list[Loop]:
    """Those in the table of the ordinary ufunc that has this name."""
    capi.check_layout()
    function = UFUNCS[TWINS.get(name, name)]
    if twin := numpy_twin(name):
        served = (Loop.serving(function, theirs.dtypes) for theirs in capi.rows(twin))
        return [loop for loop in served if loop]
    formats = (FLOAT32, FLOAT64) if function.is_complex else (FLOAT16, FLOAT32, FLOAT64)
    return [Loop(function, function.stored_dtypes(format)) for format in formats]


def _make(name: str, function: Function) -> np.ufunc:
    twin = numpy_twin(name)
    made = new_ufunc(name, docstring(function), loops_of(name), twin)
    if not twin and function.outputs != "?":
        _promote_whole_numbers(made, function)
    return made


def _promote_whole_numbers(made: np.ufunc, function: Operation) -> None:
    """With no float array or NumPy float among the arguments, compute in float64 as SciPy does."""
    _set_hook(Hook.FLOAT64, id(np.dtypes.Float64DType))
    _set_hook(Hook.INT64, id(np.dtypes.Int64DType))
    python_int, python_float = capi.python_number_dtypes()
    kinds = np.dtypes.BoolDType, capi.any_integer_dtype(), python_float
    choices: list[Iterable[type]] = [kinds] * made.nin
    if function.takes_integer:
        fitting = (
            np.dtype(c) for c in "?" + np.typecodes["AllInteger"] if np.can_cast(c, np.int64)
        )
        choices[1] = {python_int, *map(type, fitting)}
    _add_promoters(made, product(*choices), Hook.FLOAT64)


def _add_promoters(made: np.ufunc, mixtures: Iterable[tuple[type, ...]], common: Hook) -> None:
    promoter = entry()(f"promote_to_{common.name.lower()}")
    for mixture in mixtures:
        capi.add_promoter(made, (*mixture, *[None] * made.nout), promoter)


def _make_rounded(name: str, function: Function) -> np.ufunc:
    formats = function.rounded_formats
    loops = [Loop.of(function, format, correctly_rounded=True) for format in formats]
    made = new_ufunc(name, docstring(function, True), loops)
    if FLOAT64 in formats:
        return made
    _set_hook(Hook.CHECK_ARGUMENT, id(native.immortal(_refuse_narrowing)))
    _set_hook(Hook.DEFAULT_RESOLVER, capi.default_type_resolver())
    capi.set_type_resolver(made, entry()("resolve"))
    return made


def _refuse_narrowing(argument: Any) -> None:
    if not np.can_cast(argument.dtype, np.float32):
        raise TypeError(
            f"this function is correctly rounded in float32, not {argument.dtype}: convert with "
            "np.float32(x) if that loses nothing you need, or call mathkern's ordinary function"
        )


def _set_hook(hook: Hook, value: int) -> None:
    native.write_word(entry()("hooks"), hook, value)


def _add_bfloat16(ml_dtypes: ModuleType, rules: Rules) -> None:
    """This must come before the ufunc's first bfloat16 call, whose outcome NumPy remembers."""
    if rules.correctly_rounded or rules.function.define or rules.function.name in COMPLEX_VALUED:
        return
    made, function, dtype = rules.ufunc, rules.function, np.dtype(ml_dtypes.bfloat16)
    rows = dict.fromkeys(function.dtypes(dtype, np.dtype(name)) for name in ("int32", "int64"))
    for dtypes in rows:
        capi.register_loop(made, dtype.num, row(Loop(function, dtypes)))
    if not function.takes_integer:
        _set_hook(Hook.BFLOAT16, id(type(dtype)))
        every = product((type(dtype), *capi.python_number_dtypes()), repeat=made.nin)
        mixed = (mixture for mixture in every if 0 < mixture.count(type(dtype)) < made.nin)
        _add_promoters(made, mixed, Hook.BFLOAT16)


def docstring(function: Function, correctly_rounded: bool = False) -> str:
    if correctly_rounded and FLOAT64 in function.rounded_formats:
        return f"{function.summary}.\n\nThe result is the nearest float32 or float64."
    if correctly_rounded:
        bound = "The result is the nearest float32, for every input. float64 is refused."
    elif function.bound == 0.5:
        bound = "The result is exact, or correctly rounded at each step that is named."
    else:
        bound = f"The error is {function.promise}."
    return "\n\n".join(filter(None, (f"{function.summary}.", bound, sources.method(function))))


def _introduce(library: str, introduce: Callable[[ModuleType, Rules], None]) -> None:
    """If a release of the library has other tables, it just does not know our ufuncs."""

    def try_to(module: ModuleType, rules: Rules) -> None:
        with suppress(AttributeError, ImportError):
            introduce(module, rules)

    when_imported(library, lambda module: observe(partial(try_to, module)))


_introduce("ml_dtypes", _add_bfloat16)
_introduce("numpy.ma", containers.mask_like_numpy)
_introduce("astropy.units", containers.convert_units_like_numpy)
