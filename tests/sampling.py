"""A pytest plugin that saves time on tests with a case for each function.

Compiling a loop costs more than most tests of it. So a test of the machinery around the kernels is
marked `sampled(n)`, and keeps n cases from each family unless `--every-case` is given. `--sample`
is for runs on other systems and versions: every such test keeps only the functions in `SAMPLE`,
unless it is marked `versions`.
"""

import random
import re
from collections import defaultdict

import pytest

from mathkern.catalogue import MEASURED, UFUNCS

FAMILIES = {name: function.family for name, function in (UFUNCS | MEASURED).items()}

SAMPLE = {"exp", "sin", "arctan2", "erf", "frexp", "ldexp", "cexp", "gammainc"}
"""Each kind of operand, a table in memory, a long rare path, and a kernel that iterates."""

MANY = 10
"""A test that names more functions than this did not choose them one by one."""


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="test only a few of the functions")
    parser.addoption("--every-case", action="store_true", help="run `sampled` tests in full")


@pytest.hookimpl(trylast=True)  # so that `-k NAME` keeps every case of that function
def pytest_collection_modifyitems(config, items):
    tests = defaultdict(dict)
    for item in items:
        test, _, case = item.nodeid.partition("[")
        if names := [word for word in re.findall(r"\w+", case) if word in FAMILIES]:
            tests[test, bool(item.get_closest_marker("slow"))][item] = names[0]
    dropped = set()
    for cases in tests.values():
        if len(set(cases.values())) > MANY:
            dropped |= cases.keys() - kept(config, cases)
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def kept(config, cases):
    """Of the cases of one test, each with its function. Each test makes a choice of its own."""
    test = next(iter(cases))
    if config.option.sample and not test.get_closest_marker("versions"):
        return {case for case, name in cases.items() if name in SAMPLE}
    if config.option.every_case or not (marker := test.get_closest_marker("sampled")):
        return cases.keys()
    families = defaultdict(list)
    for case in sorted(cases, key=lambda case: random.Random(case.nodeid).random()):
        families[FAMILIES[cases[case]]].append(case)
    return {case for family in families.values() for case in family[: marker.args[0]]}
