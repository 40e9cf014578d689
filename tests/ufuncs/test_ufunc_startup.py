"""Starting compiles as little as it can, and no state of the cache gives a wrong result."""

import argparse
import os
import shutil
import signal
from pathlib import Path

import pytest

import mathkern
from mathkern import info
from mathkern.compiler import cache, sources

FIRST_RESULT = """
    assert mk.saturate(np.array([-1, 0.25, 3])).tolist() == [0, 0.25, 1]
    assert "numba" not in sys.modules and "mpmath" not in sys.modules
    is_cold = any(name.startswith(("mathkern.lanes", "mathkern.kernels")) for name in sys.modules)
    print("cold" if is_cold else "warm")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_importing_loads_nothing(python):
    loaded = python(
        "print(*(m for m in sys.modules if m.startswith(('mathkern', 'llvm', 'numba'))))"
    )
    assert sorted(loaded.split()) == ["mathkern", "mathkern.imports", "mathkern.startup"]


def test_a_second_process_compiles_nothing_unless_the_source_changed(python, folder, package):
    copy = {"PYTHONPATH": package.parent, "PYTHONSAFEPATH": 1}
    assert python(FIRST_RESULT, **copy) == "cold"
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
    assert python(FIRST_RESULT, **copy) == "warm"

    # What a process compiles from modules that have since been replaced must not be kept.
    upgrade = f"""
        import mathkern.kernels.shader
        with open({str(package / "kernels" / "shader.py")!r}, "a") as file:
            file.write("saturate = kernel()(lambda x: x + 1)")
        import importlib
        print(importlib.reload(mk).saturate(3.0))
    """
    assert python(upgrade, **copy) == "1.0"
    assert python("print(mk.saturate(3.0))", **copy) == "4.0"


def test_a_zipped_package_runs_and_caches_nothing_that_could_go_stale(python, folder, package):
    archive = shutil.make_archive(str(package.parent), "zip", package.parent, "mathkern")
    assert python(FIRST_RESULT, PYTHONPATH=archive, PYTHONSAFEPATH=1) == "cold"
    assert not cache.contents()


def test_a_first_call_while_python_shuts_down(python):
    script = """
        import gc

        class Late:
            def __del__(self, saturate=mk.saturate):
                print(sys.is_finalizing(), saturate(3.0))

        gc.set_threshold(10**9)
        cycle = Late()
        cycle.itself = cycle
        del cycle
    """
    assert python(script) == "True 1.0"


def test_the_key_covers_the_code_and_the_coefficients():
    files = {Path(path).name for path in sources.files()}
    assert {"values.py", "formats.py", "gamma.py", "gamma.toml"} <= files


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"code", b"cove")),
        pytest.param(lambda path: path.chmod(0o666), marks=pytest.mark.posix),
    ],
)
def test_a_damaged_or_open_file_is_replaced(folder, damage):
    cache.store("sin", "key", b"machine code")
    damage(*folder.iterdir())
    assert cache.load("sin", "key") is None
    cache.store("sin", "key", b"machine code")
    assert cache.load("sin", "key") == b"machine code"


def test_a_file_under_another_s_name_is_ignored(folder):
    cache.store("sin", "old", b"machine code")
    next(folder.iterdir()).rename(cache._path("sin", "new"))
    assert cache.load("sin", "new") is None


@pytest.mark.posix
def test_another_user_s_file_is_ignored(folder, monkeypatch):
    monkeypatch.setattr(cache, "_USER", os.getuid() + 1)
    cache.store("sin", "key", b"machine code")
    assert cache.load("sin", "key") is None


def test_the_least_recently_used_go_first_and_strangers_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 3500)
    for age, key in enumerate("abc"):
        cache.store("sin", key, bytes(1000))
        os.utime(cache._path("sin", key), (age, age))
    (folder / "notes.loop").write_bytes(bytes(9000))
    cache.load("sin", "a")
    cache.store("sin", "d", bytes(1000))
    assert [key for key in "abcd" if cache.load("sin", key)] == ["a", "c", "d"]
    assert (folder / "notes.loop").exists()


def test_a_folder_that_cannot_be_made(python, folder):
    folder.write_text("a file is in the way")
    assert python(FIRST_RESULT) == "cold"


@pytest.mark.parametrize("name", ["/dev/null/cache", "~no-such-user/cache"])
@pytest.mark.posix
def test_a_folder_that_cannot_be_found(monkeypatch, name):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", name)
    cache.store("sin", "key", b"machine code")
    assert (cache.load("sin", "key"), cache.contents()) == (None, [])
    assert "0 files" in cache.describe() or "set MATHKERN_CACHE_DIR" in cache.describe()


def test_blanks_around_the_folder_s_name_are_dropped(folder, monkeypatch):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", f" {folder}\r")
    assert cache.folder() == folder


@pytest.mark.posix
def test_a_full_disk_leaves_nothing_behind(python, folder):
    limit = """
    import resource
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"""
    assert python(limit + FIRST_RESULT) == "cold"
    assert not list(folder.iterdir())


@pytest.mark.slow
def test_eight_processes_start_at_once(python, folder):
    processes = [python.start(FIRST_RESULT) for _ in range(8)]
    assert "cold" in [python.finish(process) for process in processes]
    assert python(FIRST_RESULT) == "warm"
    assert len(cache.contents()) == 2


@pytest.mark.parametrize("module", ["llvmlite.binding.targets", "mathkern.kernels.shader"])
@pytest.mark.posix
def test_ctrl_c_while_compiling(python, folder, module):
    script = f"""
        import os, signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupt(event, arguments):
            if event == "exec" and arguments[0].co_filename.endswith(
                {module.replace(".", os.sep) + ".py"!r}
            ):
                for _ in range(3):
                    os.kill(os.getpid(), {signal.SIGINT.value})
                    time.sleep(0.05)

        sys.addaudithook(interrupt)
        x = np.full(20_000, 3, ">f8")  # goes through NumPy's buffers
        try:
            mk.saturate(x, out=x)
        except KeyboardInterrupt:
            print(set(x.tolist()) <= {{1, 3}}, mk.saturate(x).min())
    """
    assert python(script) == "True 1.0"


def test_info(folder, capsys):
    assert info.run(argparse.Namespace(verify=False)) == 0
    facts = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert facts["cache"].startswith(f"{folder} (0 files")
    assert facts["threads"].startswith(str(mathkern.get_num_threads()))
    assert facts["vectors"] in ("128 bits", "256 bits", "512 bits")


@pytest.mark.posix
def test_a_fork_while_another_thread_compiles(python, folder):
    script = """
        import os, signal, threading, time
        saturate, compiling = mk.saturate, threading.Event()

        def pause(event, arguments):
            if event == "exec" and arguments[0].co_filename.endswith("shader.py"):
                compiling.set()
                time.sleep(0.1)

        sys.addaudithook(pause)
        threading.Thread(target=saturate, args=[3.0]).start()
        assert compiling.wait(60)
        if not os.fork():
            signal.alarm(60)
            os._exit(int(saturate(3.0) + mk.step(0.0, 1.0)))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert python(script) == "2"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs FIFOs")
def test_a_fifo_under_a_file_s_name_is_replaced(python, folder):
    cache.store("sin", "key", b"machine code")
    (path,) = folder.iterdir()
    path.unlink()
    os.mkfifo(path, 0o600)
    script = "from mathkern.compiler import cache; print(cache.load('sin', 'key'))"
    assert python(script) == "None"
    cache.store("sin", "key", b"machine code")
    assert cache.load("sin", "key") == b"machine code"


def test_no_finalizer_runs_in_the_middle_of_a_first_call(python, folder):
    script = """
        import gc
        saturate, step, thresholds = mk.saturate, mk.step, gc.get_threshold()

        class Litter:
            def __init__(self):
                self.itself = self

            def __del__(self):
                print(step(0.0, 1.5))

        def litter(event, arguments):
            if event == "exec" and arguments[0].co_filename.endswith("shader.py"):
                Litter()
                [[] for _ in range(50_000)]

        sys.addaudithook(litter)
        assert saturate(3.0) == 1 and gc.get_threshold() == thresholds
        gc.collect()
    """
    assert python(script) == "1.0"


def test_under_gevent_a_first_call_waits_for_no_thread_to_end(python):
    pytest.importorskip("gevent")
    script = """
        from gevent import monkey
        monkey.patch_all()
        import time
        time.sleep = None
        print(mk.saturate(3.0))
    """
    assert python(script) == "1.0"
