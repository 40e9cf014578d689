"""A pytest plugin that saves time on tests with a case for each function.

Compiling a loop costs more than most tests of it. So a test of the machinery around the kernels is
marked `sampled(n)`, and keeps n cases from each family unless `--every-case` is given. `--sample`
is for runs on other systems and versions: every such test keeps only the functions in `SAMPLE`,
unless it is marked `versions`. Of the tests that keep every function, the dearest types are `slow`.
"""

import random
import re
from collections import defaultdict

import pytest

from mathkern.catalogue import MEASURED, UFUNCS

FUNCTIONS = UFUNCS | MEASURED

SAMPLE = {"exp", "sin", "arctan2", "erf", "frexp", "ldexp", "cexp", "gammainc"}
"""Each kind of operand, a table in memory, a long rare path, and a kernel that iterates."""

MANY = 10
"""A test that names more functions than this did not choose them one by one."""


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="test only a few of the functions")
    parser.addoption("--every-case", action="store_true", help="run `sampled` tests in full")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for cases in tests_of_many(items):
        for case, name in cases.items():
            if is_dear(case, name) and not case.get_closest_marker("sampled"):
                case.add_marker("slow")
    yield  # `-m` and `-k` choose here, so `-k NAME` keeps every case of that function
    dropped = {
        case for cases in tests_of_many(items) for case in cases.keys() - kept(config, cases)
    }
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def words(case):
    return re.findall(r"\w+", case.nodeid.partition("[")[2])


def tests_of_many(items):
    """For each test, its cases and the function of each."""
    tests = defaultdict(dict)
    for item in items:
        if names := [word for word in words(item) if word in FUNCTIONS]:
            test = item.nodeid.partition("[")[0]
            tests[test, bool(item.get_closest_marker("slow"))][item] = names[0]
    return [cases for cases in tests.values() if len(set(cases.values())) > MANY]


def is_dear(case, name):
    """bfloat16 differs from float16 only in its rounding. A long kernel takes a second a type."""
    others = {"float16", "float32"} if FUNCTIONS[name].has_parameters else set()
    return name not in SAMPLE and bool({"bfloat16", *others} & {*words(case)})


def kept(config, cases):
    """Of the cases of one test, each with its function. Each test makes a choice of its own."""
    test = next(iter(cases))
    if config.option.sample and not test.get_closest_marker("versions"):
        return {case for case, name in cases.items() if name in SAMPLE}
    if config.option.every_case or not (marker := test.get_closest_marker("sampled")):
        return cases.keys()
    families = defaultdict(list)
    for case in sorted(cases, key=lambda case: random.Random(case.nodeid).random()):
        families[FUNCTIONS[cases[case]].family].append(case)
    return {case for family in families.values() for case in family[: marker.args[0]]}
