"""Threads change no result, and keep to their limit."""

import os
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mathkern as mk
from mathkern.ufuncs import threads
from mathkern.ufuncs.records import Pool

PERIOD = np.linspace(1, 100, 1009)
LARGE = 2_000_003


def wait_until_idle():
    while threads.pool[Pool.BUSY]:
        time.sleep(0)


def started_by(call):
    wait_until_idle()
    before = threads.pool[Pool.STARTED]
    call()
    return threads.pool[Pool.STARTED] - before


@pytest.fixture(scope="module")
def x():
    return np.resize(PERIOD, LARGE)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_the_count_changes_no_bit(x, count, two_threads):
    mk.set_num_threads(count)
    expected = np.resize(mk.sin(PERIOD), LARGE)
    for step in (1, -1, 2):
        assert np.array_equal(mk.sin(x[::step]), expected[::step])
    assert min(1, count - 1) <= max(started_by(lambda: mk.sin(x)) for _ in range(3)) < count


def test_small_arrays_start_no_thread(two_threads):
    assert started_by(lambda: mk.sin(PERIOD)) == 0


def test_callers_count_toward_the_limit(x, two_threads):
    wait_until_idle()
    threads.pool[Pool.BUSY] = 1  # as while another thread is in a call
    before = threads.pool[Pool.STARTED]
    mk.sin(x)
    busy, threads.pool[Pool.BUSY] = threads.pool[Pool.BUSY], 0
    assert (busy, threads.pool[Pool.STARTED]) == (1, before)


def test_many_callers_at_once(x, two_threads):
    mk.set_num_threads(4)
    expected = mk.sin(x)
    with ThreadPoolExecutor(6) as callers:
        assert all(callers.map(lambda _: np.array_equal(mk.sin(x), expected), range(24)))


def test_warnings_arrive_from_any_part(x, two_threads):
    x, out = x.copy(), np.empty_like(x)
    for place in np.linspace(0, LARGE - 1, 12, dtype=int):
        x[place] = -1
        with np.errstate(all="raise"), pytest.raises(FloatingPointError, match="invalid"):
            mk.log(x, out=out)
        x[place] = 1


def test_no_memory_beyond_the_output(x, two_threads):
    out = mk.sin(x)
    tracemalloc.start()
    mk.sin(x[::-1], out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize("method", [pytest.param("fork", marks=pytest.mark.posix), "spawn"])
def test_child_processes(python, method):
    script = f"""
        import multiprocessing
        x = np.linspace(0, 9, 1_000_000)
        expected = mk.sin(x)
        with multiprocessing.get_context({method!r}).Pool(1) as pool:
            assert np.array_equal(pool.apply(mk.sin, [x]), expected)
            print(pool.apply(mk.log, [1.0]))
    """
    assert python(script, MATHKERN_NUM_THREADS=2) == "0.0"


@pytest.mark.parametrize("count", [0, -1, 10**30, 2.0, "2", None, True])
def test_a_bad_count_is_refused(count, two_threads):
    with pytest.raises((TypeError, ValueError), match="number of threads must be"):
        mk.set_num_threads(count)
    assert mk.get_num_threads() == 2


@pytest.mark.parametrize(
    ("own", "openmp", "expected"),
    [("3", "5", 3), (" 3 ", "", 3), ("", "5", 5), ("", "5,2", 5), ("", "x", None), ("", "0", None)],
)
def test_the_default_count(own, openmp, expected, monkeypatch, two_threads):
    monkeypatch.setenv("MATHKERN_NUM_THREADS", own)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    threads.pool[Pool.LIMIT] = 0
    assert mk.get_num_threads() == (expected or threads.usable_cores())


def test_a_bad_variable_is_named_on_first_use(python):
    script = """
        try:
            mk.sin(1.0)
        except ValueError as error:
            print(error)
        mk.set_num_threads(1)
        print(mk.sin(0.0))
    """
    message = "MATHKERN_NUM_THREADS must be a whole number from 1 to 1024, not 'many'"
    assert python(script, MATHKERN_NUM_THREADS="many") == f"{message}\n0.0"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "50000 100000"}, 1),
        ("4:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 16),
    ],
)
@pytest.mark.posix
def test_a_container_s_quota(groups, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert threads.usable_cores(tmp_path) == expected
