"""Nothing ends or hangs the process, and other libraries keep their ways."""

import ctypes
import sys
from enum import IntEnum

import pytest


@pytest.mark.posix
def test_a_crowded_address_space(python):
    """Code and its constants must not be mapped more than 2 GB apart."""
    script = """
        import mmap
        mk.exp(1.0)
        keep = [mmap.mmap(-1, 4096) for _ in range(20000)]
        big = np.empty(400_000_000)
        keep.pop(100).close()
        print(mk.sin(0.0), mk.log(1.0), mk.tanh(0.0), mk.erf(0.0))
    """
    assert python(script) == "0.0 0.0 0.0 0.0"


PAUSE = """
    import os, signal, threading, time
    signal.alarm(200)
    reached = threading.Event()

    def pause(event, arguments):
        if event == "exec" and arguments[0].co_filename.endswith({module!r}):
            reached.set()
            {action}
            time.sleep(0.1)

    sys.addaudithook(pause)
"""
FIRST_IMPORTS = ["elementary.py", "factory.py", "loader.py", "binding/targets.py"]


@pytest.mark.parametrize("module", FIRST_IMPORTS)
@pytest.mark.posix
def test_a_fork_during_another_thread_s_first_look_up(python, module):
    script = """
    threading.Thread(target=lambda: mk.exp(0.0)).start()
    reached.wait()
    if not os.fork():
        signal.alarm(100)
        os._exit(int(mk.exp(0.0)) + 1)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert python(PAUSE.format(module=module, action="") + script) == "2"


@pytest.mark.parametrize("module", FIRST_IMPORTS[::3])
@pytest.mark.posix
def test_a_signal_handler_calls_during_the_first_look_up(python, module):
    script = """
    signal.signal(signal.SIGUSR1, lambda *_: print(mk.exp(0.0)))
    print(mk.exp(0.0))
    """
    action = "signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)"
    assert python(PAUSE.format(module=module, action=action) + script) == "1.0\n1.0"


def test_the_smallest_stack(python, tmp_path):
    script = """
        import threading
        size = {14: 65536, 15: 131072}.get(sys.version_info.minor, 32768)  # Python needs these
        size += 24576 * np.__version__.startswith("2.2.")  # which any of its own ufuncs takes
        threading.stack_size(size)
        x = np.zeros(1_000_000)
        print(mk.exp(0.0))
        thread = threading.Thread(target=lambda: print(mk.cos(x[::3]).min()))
        thread.start()
        thread.join()
        print(threading.stack_size() == size)
    """
    assert python(script, MATHKERN_CACHE_DIR=tmp_path).split() == ["1.0", "1.0", "True"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_thread_is_left_for_a_fork_to_warn_of(python):
    script = """
        import os, warnings
        counts = []
        os.register_at_fork(before=lambda: counts.append(len(os.listdir("/proc/self/task"))))
        x = np.zeros(1_000_000)
        with warnings.catch_warnings(record=True, action="always") as caught:
            for _ in range(30):
                mk.cos(x)
                os.fork() or os._exit(0)
                os.wait()
        print(max(counts), len(caught))
    """
    assert python(script, MATHKERN_NUM_THREADS=4) == "1 0"


def test_an_unknown_processor_is_named(python):
    script = """
        from llvmlite import binding
        binding.get_process_triple = lambda: "powerpc64le-unknown-linux-gnu"
        try:
            mk.exp(1.0)
        except RuntimeError as error:
            print(error)
    """
    assert python(script).endswith("processors, not on powerpc64le-unknown-linux-gnu")


def test_windows_for_arm_is_refused():
    from mathkern.lanes.targets import target_for

    with pytest.raises(RuntimeError, match="Windows for Arm"):
        target_for("aarch64-pc-windows-msvc", "generic", "")


def test_a_numpy_with_another_layout_is_refused(python):
    script = """
        import ctypes
        from mathkern.ufuncs import capi

        class Shifted(ctypes.Structure):
            _fields_ = (("new", ctypes.c_void_p), *capi._UfuncObject._fields_)

        capi._UfuncObject = Shifted
        for attempt in (lambda: mk.exp(1.0), mk.patch_numpy):
            try:
                attempt()
            except RuntimeError as error:
                print(error)
    """
    assert python(script).count("lays out its ufuncs in a way") == 2


@pytest.mark.parametrize("field", ["vectorcall", "SHAPE", "FLAGS"])
def test_every_field_of_the_direct_call_is_checked(field, monkeypatch):
    from mathkern.ufuncs import capi

    if field == "vectorcall":
        *others, last = capi._UfuncObject._fields_
        fields = {"_fields_": (*others, ("new", ctypes.c_void_p), last)}
        monkeypatch.setattr(capi, "_UfuncObject", type("Longer", (ctypes.Structure,), fields))
    else:
        places = {each.name: each.value for each in capi.Array}
        places[field], places["STRIDES"] = places["STRIDES"], places[field]
        monkeypatch.setattr(capi, "Array", IntEnum("Swapped", places))
    with pytest.raises(RuntimeError, match="lays out"):
        capi.check_layout.__wrapped__()


@pytest.mark.skipif(sys.platform != "linux", reason="only JITLink checks")
def test_a_missing_symbol_is_an_exception():
    from llvmlite import ir

    from mathkern.compiler import backend, loader, words
    from mathkern.compiler.host import host

    module = ir.Module()
    words.define(module, host(), lambda code: code.external("no_such_function"), "caller")
    with pytest.raises(RuntimeError, match="caller|no_such_function"):  # noqa: RUF043
        loader.load(backend.loadable_code(module, host()))("caller")


def test_a_call_that_the_linker_misses_is_an_exception(python):
    script = """
        import re, numba
        from mathkern.jit import linking
        linking._CALL = re.compile("never")
        try:
            numba.njit(lambda x: mk.exp(x))(1.0)
        except Exception as error:
            print(error)
    """
    assert "found no way to put mathkern.form.exp-float64" in python(script)


def test_installing_changes_no_other_program(python):
    program = "import numba, sys; numba.njit(lambda: 1)(); print('mathkern' in sys.modules)"
    script = f"import subprocess; subprocess.run([{sys.executable!r}, '-c', {program!r}])"
    assert python(script) == "False"
