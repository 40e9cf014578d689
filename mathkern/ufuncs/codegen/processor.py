"""The processor's floating-point state and its clock, on x86-64 and AArch64."""

from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite import ir

from mathkern.ufuncs.abi import Flag
from mathkern.ufuncs.codegen.words import INT64, Code, Variable, Word

_INT32, _VOID = ir.IntType(32), ir.VoidType()

_MXCSR_DEFAULT = 0x1F80
_MXCSR_MODE = 0xFFC0
_MXCSR_UNREAD = 0x22
"""The flags for inexact results and subnormal operands, which NumPy ignores."""

_FPSR_READ = 0xF

_X86_TICKS_PER_MICROSECOND = 3000
"""The time-stamp counter runs at the nominal frequency, and a rough figure will do."""


@contextmanager
def default_float_mode(code: Code) -> Iterator[Variable]:
    """Run a block in the default mode, then put back the mode and the flags that were found.

    Kernels raise flags that mean nothing. Those added to the variable are the only ones to last.
    A write to these registers stalls the pipeline, so none is made that would change nothing.
    """
    flags = code.variable(0)
    with (_x86_mode if code.target.is_x86 else _aarch64_mode)(code, flags):
        yield flags


@contextmanager
def _x86_mode(code: Code, flags: Variable) -> Iterator[None]:
    mxcsr = code.allocate(_INT32)

    def read() -> Word:
        code.intrinsic("llvm.x86.sse.stmxcsr", _VOID, mxcsr)
        return code.word(code.builder.load(mxcsr))

    def write(state: Word) -> None:
        code.builder.store(code.builder.trunc(state.value, _INT32), mxcsr)
        code.intrinsic("llvm.x86.sse.ldmxcsr", _VOID, mxcsr)

    found = read()
    with code.when(found & _MXCSR_MODE != _MXCSR_DEFAULT, likely=False):
        write(code.word(_MXCSR_DEFAULT))
    yield
    wanted = found | flags & Flag.INVALID | (flags & ~Flag.INVALID) << 1
    with code.when((read() ^ wanted) & ~_MXCSR_UNREAD, likely=False):
        write(wanted)


@contextmanager
def _aarch64_mode(code: Code, flags: Variable) -> Iterator[None]:
    mode, status = _read_register(code, "fpcr"), _read_register(code, "fpsr")
    with code.when(mode, likely=False):
        _write_register(code, "fpcr", code.word(0))
    yield
    with code.when(mode, likely=False):
        _write_register(code, "fpcr", mode)
    wanted = status | flags
    with code.when((_read_register(code, "fpsr") ^ wanted) & _FPSR_READ, likely=False):
        _write_register(code, "fpsr", wanted)


def _read_register(code: Code, name: str) -> Word:
    register = code.builder.module.add_metadata([name])
    return code.word(code.intrinsic("llvm.read_volatile_register.i64", INT64, register))


def _write_register(code: Code, name: str, value: Word) -> None:
    register = code.builder.module.add_metadata([name])
    code.intrinsic("llvm.write_register.i64", _VOID, register, value.value)


def ticks(code: Code) -> Word:
    if code.target.is_x86:
        return code.word(code.intrinsic("llvm.readcyclecounter", INT64))
    return _read_register(code, "cntvct_el0")


def ticks_per_microsecond(code: Code) -> Word:
    if code.target.is_x86:
        return code.word(_X86_TICKS_PER_MICROSECOND)
    return (_read_register(code, "cntfrq_el0") // 1_000_000).max(1)
