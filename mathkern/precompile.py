"""`mathkern compile`: filling the cache ahead of time, so that no program waits for a loop."""

import argparse
import difflib
import multiprocessing
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from tqdm import tqdm

import mathkern
from mathkern.catalogue import OTHER_NAMES, REEXPORTS, UFUNCS
from mathkern.compiler import cache as disk
from mathkern.compiler import loader
from mathkern.compiler.operands import Loop
from mathkern.options import split_words, type_name
from mathkern.patches import counterparts, switch
from mathkern.ufuncs import factory, threads

_USUAL_TYPES = "float32", "float64", "complex64", "complex128"
_TYPES = "float16", *_USUAL_TYPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("functions", nargs="*", metavar="FUNCTION", help="by default, all")
    add("--dtype", action="append", metavar="TYPE", help=f"by default, {','.join(_USUAL_TYPES)}")
    add("--correctly-rounded", action="store_true", help="those loops, wherever they exist")


def run(options: argparse.Namespace) -> int:
    rounded, types = options.correctly_rounded, _types(options.dtype)
    chosen = [
        (name, index)
        for name in _names(options.functions, rounded)
        for index, loop in enumerate(_loops(rounded)[name])
        if {dtype.name for dtype in loop.dtypes} & types
    ]
    if options.functions and not chosen:
        raise ValueError(f"none of these functions has a loop for {' or '.join(sorted(types))}")
    _compile_shared_code()
    distinct = {str(_loops(rounded)[name][index]): (name, index) for name, index in chosen}
    missing = [place for name, place in distinct.items() if not loader.is_cached(name)]
    pool = ProcessPoolExecutor(threads.usable_cores(), multiprocessing.get_context("spawn"))
    try:
        futures = [pool.submit(_compile, rounded, *place) for place in missing]
        for done in tqdm(as_completed(futures), total=len(futures), disable=None, unit="loop"):
            done.result()
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"compiled {len(missing)} of {len(distinct)} loops; the cache is {disk.describe()}")
    return 0


def _types(typed: list[str] | None) -> set[str]:
    types = set(map(type_name, split_words(typed) or _USUAL_TYPES))
    if unknown := types - set(_TYPES):
        raise ValueError(f"cannot compile for {min(unknown)}: the types are {', '.join(_TYPES)}")
    return types


def _names(typed: list[str], rounded: bool) -> list[str]:
    known, names = _loops(rounded), split_words(typed)
    for name in names:
        if name not in known and name != "all":
            close = difflib.get_close_matches(name, known)
            hint = f"; did you mean {' or '.join(close)}?" * bool(close)
            raise ValueError(f"there is no ufunc {name!r} to compile{hint}")
    return list(known) if not names or "all" in names else names


@cache
def _loops(rounded: bool) -> dict[str, list[Loop]]:
    """For each name of a function, the loops of its ufunc and those that the patches use."""
    choose = switch.rounded if rounded else switch.ordinary
    loops = defaultdict(list, {name: [*map(choose, factory.loops_of(name))] for name in UFUNCS})
    if find_spec("scipy"):
        import_module("scipy.special")
    for (ufunc, dtypes), row in counterparts.served_rows().items():
        if loop := counterparts.scipy_loop(ufunc, dtypes, choose):
            for name in {row.name.lower(), row.service.operation.name}:
                loops[name].append(loop)
    others = {other: loops[name] for other, name in OTHER_NAMES.items()}
    return {name: [] for name in REEXPORTS} | dict(loops) | others


def _compile_shared_code() -> None:
    factory.start_runtime()
    if not loader.is_cached("runtime"):
        raise ValueError(f"nothing can be kept in the cache, which is {disk.describe()}")
    for patch in [mathkern.patch_numpy] + [mathkern.patch_scipy] * bool(find_spec("scipy")):
        with patch():
            pass


def _compile(rounded: bool, name: str, index: int) -> None:
    loader.loop_address(_loops(rounded)[name][index])
