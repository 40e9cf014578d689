"""The operations on floats that printed kernels call, each rounded once whatever the compiler."""

from collections.abc import Iterator
from typing import NamedTuple

from mathkern.export.interface import FLOATS, UNSIGNED
from mathkern.formats import FLOAT32, FLOAT64

_SETTINGS = """\
#if !defined(__CUDA_ARCH__) && (defined(__FAST_MATH__) || defined(__FAST_RELAXED_MATH__) \\
    || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(_M_FP_FAST) \\
    || defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__))
#error "mathkern needs IEEE arithmetic: compile this file without fast math, or export an object"
#endif
#if defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ != 0 && __FLT_EVAL_METHOD__ != 16
#error "mathkern needs each result rounded to its own type: on x86, use -msse2 -mfpmath=sse"
#endif

#if defined(__CUDA_ARCH__)
#define MATHKERN_TABLE static __device__ const
#elif defined(__OPENCL_C_VERSION__)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define MATHKERN_TABLE static __constant
#else
#include <math.h>
#include <string.h>
#define MATHKERN_TABLE static const
#endif

/* No macro tells of -fsingle-precision-constant, which would round every float64 constant. */
typedef char mathkern_refuses_single_precision_constants[sizeof(1.0) == sizeof(double) ? 1 : -1];

#if defined(__CUDACC__)
#define MATHKERN_FUNCTION static inline __host__ __device__
#else
#define MATHKERN_FUNCTION static inline
#endif

#if defined(__GNUC__) && !defined(__OPENCL_C_VERSION__)
#define MATHKERN_RARELY(condition) __builtin_expect(condition, 0)
#else
#define MATHKERN_RARELY(condition) (condition)
#endif

/* Clang has parts of fast math, such as -funsafe-math-optimizations, that set no macro. */
#if defined(__OPENCL_C_VERSION__)
#define MATHKERN_STRICT _Pragma("OPENCL FP_CONTRACT OFF")
#elif defined(__clang__) && defined(__x86_64__) && !defined(__CUDACC__)
#define MATHKERN_STRICT _Pragma("float_control(precise, on)")
#else
#define MATHKERN_STRICT
#endif

/* GCC fuses a product with a sum even across statements, unless it loses sight of the product. */
#if defined(__CUDA_ARCH__) || defined(__OPENCL_C_VERSION__)
#define MATHKERN_HIDE(type, a) (void)0
#elif defined(__GNUC__) && defined(__SSE2__)
#define MATHKERN_HIDE(type, a) __asm__("" : "+x"(a))
#elif defined(__GNUC__) && defined(__aarch64__)
#define MATHKERN_HIDE(type, a) __asm__("" : "+w"(a))
#else
#define MATHKERN_HIDE(type, a) do { volatile type hidden = a; a = hidden; } while (0)
#endif

/* Clang's pragma does not reach fma or a negation. With GCC, hiding would only cost time. */
#if defined(__clang__)
#define MATHKERN_SHIELD MATHKERN_HIDE
#else
#define MATHKERN_SHIELD(type, a) (void)0
#endif

/* Where Clang ignores that pragma, it must know nothing of any operand, nor of what a NaN does. */
#if !defined(__clang__) || (defined(__x86_64__) && !defined(__CUDACC__))
#define MATHKERN_VEIL(type, a) (void)0
#define MATHKERN_IS_NUMBER(test) 1
#else
#if defined(__aarch64__)
#define MATHKERN_VEIL(type, a) __asm__ __volatile__("" : "+w"(a))
#else
#define MATHKERN_VEIL(type, a) do { volatile type veiled = a; a = veiled; } while (0)
#endif
#define MATHKERN_IS_NUMBER(test) (test)
#endif

/* Without the instruction, only glibc's fma is trusted. Others have been reported to misround. */
#if (defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86)) \\
    && !defined(__FMA__) && !(defined(_MSC_VER) && defined(__AVX2__)) && !defined(__GLIBC__)
#define MATHKERN_EMULATE_FMA 1
#endif
#if defined(__CUDA_ARCH__) || defined(__OPENCL_C_VERSION__)
#undef MATHKERN_EMULATE_FMA
#elif defined(MATHKERN_EMULATE_FMA)
MATHKERN_FUNCTION float mathkern_emulated_fmaf(float, float, float);
MATHKERN_FUNCTION double mathkern_emulated_fma(double, double, double);
#define MATHKERN_FMA(name) mathkern_emulated_##name
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define MATHKERN_FMA(name) __builtin_##name
#else
#define MATHKERN_FMA(name) name
#endif
"""

_REGISTERS = {"float": "f", "double": "d", "int": "r", "unsigned": "r", "mathkern_u64": "l"}
"""The letter for each type in inline PTX."""


class _Operation(NamedTuple):
    name: str
    returns: str
    takes: list[str]
    """The types of `a`, `b` and `c`."""
    c: str | None
    """An expression, or None to keep the bits."""
    ptx: str


def operation(name: str, bits: int) -> str:
    """The C function for an LLVM operation on floats of this size."""
    return f"mathkern_f{bits}_{name}"


def text() -> str:
    languages = {
        "#if defined(__CUDA_ARCH__)": _in_cuda,
        "#elif defined(__OPENCL_C_VERSION__)": _in_opencl,
        "#else": _in_c,
    }
    lines = [_SETTINGS]
    for test, body in languages.items():
        lines.append(test)
        for bits in FLOATS:
            for each in _operations(bits):
                parameters = ", ".join(map("{} {}".format, each.takes, "abc"))
                head = f"{each.returns} {operation(each.name, bits)}({parameters})"
                lines.append(f"MATHKERN_FUNCTION {head} {{ MATHKERN_STRICT {body(each)} }}")
    # Clang's pragma does not reach `?:`, which may then lose the sign of a zero.
    choices = [
        f"MATHKERN_FUNCTION {real} {operation('select', bits)}(int test, {real} a, {real} b)"
        " { if (test) return a; return b; }"
        for bits, real in FLOATS.items()
    ]
    return "\n".join([*lines, "#endif", *choices, ""])


def _operations(bits: int) -> Iterator[_Operation]:
    real, word, kind, sign = FLOATS[bits], UNSIGNED[bits], f"f{bits}", f"{1 << bits - 1:#x}"
    yield _Operation("bits", word, [real], None, f"mov.b{bits} %0, %1")
    yield _Operation("from_bits", real, [word], None, f"mov.b{bits} %0, %1")
    for name, count, c, ptx in (
        ("fadd", 2, "a + b", f"add.rn.{kind} %0, %1, %2"),
        ("fsub", 2, "a - b", f"sub.rn.{kind} %0, %1, %2"),
        ("fmul", 2, "a * b", f"mul.rn.{kind} %0, %1, %2"),
        ("fdiv", 2, "a / b", f"div.rn.{kind} %0, %1, %2"),
        ("fma", 3, "fma(a, b, c)", f"fma.rn.{kind} %0, %1, %2, %3"),
        ("sqrt", 1, "sqrt(a)", f"sqrt.rn.{kind} %0, %1"),
        ("rint", 1, "rint(a)", f"cvt.rni.{kind}.{kind} %0, %1"),
        ("floor", 1, "floor(a)", f"cvt.rmi.{kind}.{kind} %0, %1"),
        ("ceil", 1, "ceil(a)", f"cvt.rpi.{kind}.{kind} %0, %1"),
        ("trunc", 1, "trunc(a)", f"cvt.rzi.{kind}.{kind} %0, %1"),
        ("fneg", 1, "-a", f"xor.b{bits} %0, %1, {sign}"),  # PTX's neg may lose a NaN's sign
        ("fabs", 1, "fabs(a)", f"and.b{bits} %0, %1, ~{sign}"),
        ("copysign", 2, "copysign(a, b)", f"copysign.{kind} %0, %2, %1"),
    ):
        yield _Operation(name, real, [real] * count, c, ptx)
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        ptx = f"{{ .reg .pred p; setp.{name}.{kind} p, %1, %2; selp.s32 %0, 1, 0, p; }}"
        yield _Operation(f"o{name}", "int", [real, real], f"a {symbol} b", ptx)
    if bits == 32:
        yield _Operation("fpext", "double", [real], "(double)a", "cvt.f64.f32 %0, %1")
    else:
        yield _Operation("fptrunc", "float", [real], "(float)a", "cvt.rn.f32.f64 %0, %1")


def _in_c(each: _Operation) -> str:
    if each.c is None:
        return f"{each.returns} r; memcpy(&r, &a, sizeof r); return r;"
    real, names = each.takes[0], "abc"[: len(each.takes)]
    veils = "".join(f"MATHKERN_VEIL({real}, {name}); " for name in names)
    if each.returns == "int":
        are_numbers = " && ".join(_is_number(real, name) for name in names)
        return f"{veils}return MATHKERN_IS_NUMBER({are_numbers}) && {each.c};"
    is_single_call = each.returns == "float" and each.c.startswith(f"{each.name}(")
    value, hide = each.c.replace("(", "f(") if is_single_call else each.c, "MATHKERN_VEIL"
    if each.name in ("fma", "fneg"):  # else -(a - b), say, would become b - a
        veils = "".join(f"MATHKERN_SHIELD({real}, {name}); " for name in names)
        hide = "MATHKERN_SHIELD"
    if each.name == "fma":
        value = f"MATHKERN_FMA({value.replace('(', ')(')}"
    if each.name in ("fmul", "fdiv"):  # a quotient may be compiled as a product
        hide = "MATHKERN_HIDE"
    return f"{veils}{{ {each.returns} r = {value}; {hide}({each.returns}, r); return r; }}"


def _is_number(real: str, name: str) -> str:
    """Told from the bits: without its sign, a NaN is above infinity."""
    format = FLOAT32 if real == "float" else FLOAT64
    return f"{operation('bits', format.bits)}({name}) << 1 <= {format.exponent_mask << 1:#x}u"


def _in_opencl(each: _Operation) -> str:
    if each.c is None:
        short = {UNSIGNED[32]: "uint", UNSIGNED[64]: "ulong"}.get(each.returns, each.returns)
        return f"return as_{short}(a);"
    if each.returns == "float" and each.name in ("fdiv", "sqrt"):
        # OpenCL need not round these correctly. Rounding float64's result again is right.
        return f"volatile double wide = a; return (float)({each.c.replace('a', 'wide')});"
    return f"return {each.c};"


def _in_cuda(each: _Operation) -> str:
    """nvcc's `--use_fast_math` sets no macro that could be tested, but it leaves PTX alone."""
    pairs = zip(each.takes, "abc", strict=False)
    inputs = ", ".join(f'"{_REGISTERS[kind]}"({name})' for kind, name in pairs)
    instruction = each.ptx if each.ptx.endswith("}") else f"{each.ptx};"
    output = f'"={_REGISTERS[each.returns]}"(r)'
    return f'{each.returns} r; asm("{instruction}" : {output} : {inputs}); return r;'
