# Written by scripts/generate_reference.py.
from mathkern import correctly_rounded as correctly_rounded
from mathkern import cuda as cuda
from mathkern import export as export
from mathkern import remez as remez
from mathkern._ufunc import OneResult, TwoResults
from mathkern.approximation.request import approximate as approximate
from mathkern.axes.functions import log_softmax as log_softmax
from mathkern.axes.functions import logsumexp as logsumexp
from mathkern.axes.functions import softmax as softmax
from mathkern.fusion.calls import fuse as fuse
from mathkern.jit.report import vectorization as vectorization
from mathkern.patches.numba import patch_numba as patch_numba
from mathkern.patches.numba import unpatch_numba as unpatch_numba
from mathkern.patches.numpy import patch_numpy as patch_numpy
from mathkern.patches.numpy import unpatch_numpy as unpatch_numpy
from mathkern.patches.scipy import patch_scipy as patch_scipy
from mathkern.patches.scipy import unpatch_scipy as unpatch_scipy
from mathkern.ufuncs.threads import get_num_threads as get_num_threads
from mathkern.ufuncs.threads import set_num_threads as set_num_threads
from numpy import ceil as ceil
from numpy import copysign as copysign
from numpy import fabs as fabs
from numpy import floor as floor
from numpy import fmax as fmax
from numpy import fmin as fmin
from numpy import isfinite as isfinite
from numpy import isinf as isinf
from numpy import isnan as isnan
from numpy import nextafter as nextafter
from numpy import reciprocal as reciprocal
from numpy import rint as rint
from numpy import sign as sign
from numpy import trunc as trunc

exp: OneResult
"""e to the power x. The error is below 1 ULP."""
exp2: OneResult
"""2 to the power x. The error is below 1 ULP."""
exp10: OneResult
"""10 to the power x. The error is below 1 ULP."""
expm1: OneResult
"""exp(x) - 1. The error is below 1 ULP."""
exp2m1: OneResult
"""2**x - 1. The error is below 1 ULP."""
exp10m1: OneResult
"""10**x - 1. The error is below 1 ULP."""
log: OneResult
"""Natural logarithm. The error is below 1 ULP."""
log2: OneResult
"""Base-2 logarithm. The error is below 1 ULP."""
log10: OneResult
"""Base-10 logarithm. The error is below 1 ULP."""
log1p: OneResult
"""log(1 + x). The error is below 1 ULP."""
log2p1: OneResult
"""log2(1 + x). The error is below 1 ULP."""
log10p1: OneResult
"""log10(1 + x). The error is below 1 ULP."""
sin: OneResult
"""Sine. The error is below 1 ULP."""
cos: OneResult
"""Cosine. The error is below 1 ULP."""
tan: OneResult
"""Tangent. The error is below 1 ULP."""
sincos: TwoResults
"""Sine and cosine. The error is below 1 ULP."""
sinpi: OneResult
"""sin(πx). The error is below 1 ULP."""
cospi: OneResult
"""cos(πx). The error is below 1 ULP."""
tanpi: OneResult
"""tan(πx). The error is below 1 ULP."""
arcsin: OneResult
"""Inverse sine. The error is below 1 ULP."""
arccos: OneResult
"""Inverse cosine. The error is below 1 ULP."""
arctan: OneResult
"""Inverse tangent. The error is below 1 ULP."""
arctan2: OneResult
"""The angle of the point (x, y), given y first. The error is below 1 ULP."""
asinpi: OneResult
"""arcsin(x)/π. The error is below 1 ULP."""
acospi: OneResult
"""arccos(x)/π. The error is below 1 ULP."""
atanpi: OneResult
"""arctan(x)/π. The error is below 1 ULP."""
atan2pi: OneResult
"""arctan2(y, x)/π. The error is below 1 ULP."""
sinh: OneResult
"""Hyperbolic sine. The error is below 1 ULP."""
cosh: OneResult
"""Hyperbolic cosine. The error is below 1 ULP."""
tanh: OneResult
"""Hyperbolic tangent. The error is below 1 ULP."""
arcsinh: OneResult
"""Inverse hyperbolic sine. The error is below 1 ULP."""
arccosh: OneResult
"""Inverse hyperbolic cosine. The error is below 1 ULP."""
arctanh: OneResult
"""Inverse hyperbolic tangent. The error is below 1 ULP."""
power: OneResult
"""x to the power y. The error is below 1 ULP."""
powr: OneResult
"""exp(y*log(x)). The error is below 1 ULP."""
pown: OneResult
"""x to the power n, an integer. The error is below 1 ULP."""
rootn: OneResult
"""The real nth root of x. The error is below 1 ULP."""
compoundn: OneResult
"""(1 + x)**n, for an integer n. The error is below 1 ULP."""
cbrt: OneResult
"""Cube root. The error is below 1 ULP."""
hypot: OneResult
"""sqrt(x² + y²). The error is below 1 ULP."""
rsqrt: OneResult
"""1/sqrt(x). The error is below 1 ULP."""
degrees: OneResult
"""Radians to degrees. The error is below 1 ULP."""
radians: OneResult
"""Degrees to radians. The error is below 1 ULP."""
sindg: OneResult
"""Sine of an angle in degrees. The error is below 1 ULP."""
cosdg: OneResult
"""Cosine of an angle in degrees. The error is below 1 ULP."""
tandg: OneResult
"""Tangent of an angle in degrees. The error is below 1 ULP."""
erf: OneResult
"""Error function. The error is below 1 ULP."""
erfc: OneResult
"""1 - erf(x). The error is below 1 ULP."""
erfcx: OneResult
"""exp(x²) * erfc(x). The error is below 1 ULP."""
ndtr: OneResult
"""Cumulative distribution of the standard normal. The error is below 1 ULP."""
log_ndtr: OneResult
"""log(ndtr(x)). The error is below 1 ULP."""
erfinv: OneResult
"""Inverse of erf. The error is below 1 ULP."""
erfcinv: OneResult
"""Inverse of erfc. The error is below 1 ULP."""
ndtri: OneResult
"""Inverse of ndtr: the standard normal's quantile. The error is below 1 ULP."""
ndtri_exp: OneResult
"""ndtri(exp(x)), the inverse of log_ndtr. The error is below 1 ULP."""
gamma: OneResult
"""Gamma function. The error is below 1 ULP."""
lgamma: OneResult
"""log|gamma(x)|. The error is below 1 ULP."""
digamma: OneResult
"""The derivative of lgamma. The error is below 1 ULP, or 2 ULP of the terms where they cancel."""
logaddexp: OneResult
"""log(exp(x) + exp(y)). The error is below 1 ULP, or 2 ULP of the terms where they cancel."""
logaddexp2: OneResult
"""log2(2**x + 2**y). The error is below 1 ULP, or 2 ULP of the terms where they cancel."""
softplus: OneResult
"""log(1 + exp(x)). The error is below 1 ULP."""
expit: OneResult
"""The logistic function, 1/(1 + exp(-x)). The error is below 1 ULP."""
log_expit: OneResult
"""log(expit(x)). The error is below 1 ULP."""
exprel: OneResult
"""(exp(x) - 1)/x, and 1 at 0. The error is below 1 ULP."""
logit: OneResult
"""log(x/(1 - x)). The error is below 1 ULP."""
xlogy: OneResult
"""x*log(y), and 0 where x is 0. The error is below 1 ULP."""
xlog1py: OneResult
"""x*log(1 + y), and 0 where x is 0. The error is below 1 ULP."""
entr: OneResult
"""-x*log(x), 0 at 0, and -inf where x is negative. The error is below 1 ULP."""
rel_entr: OneResult
"""x*log(x/y), 0 where x is 0, and inf where either is negative. The error is below 1 ULP."""
fma: OneResult
"""x*y + z, rounded once. The result is exact, or correctly rounded at each step that is named."""
fmod: OneResult
"""The remainder of x/y, with the sign of x. The result is exact, or correctly rounded at each step
that is named."""
remainder: OneResult
"""The remainder of x/y, with the sign of y, as in x % y. The result is exact, or correctly rounded
at each step that is named."""
floor_divide: OneResult
"""x/y rounded down, as in x // y. The result is exact, or correctly rounded at each step that is
named."""
frexp: TwoResults
"""Mantissa in [1/2, 1) and exponent. The result is exact, or correctly rounded at each step that is
named."""
ldexp: OneResult
"""x * 2**n. The result is exact, or correctly rounded at each step that is named."""
modf: TwoResults
"""Fractional and integral parts. The result is exact, or correctly rounded at each step that is
named."""
round_away: OneResult
"""The nearest integer, halves away from zero. The result is exact, or correctly rounded at each
step that is named."""
isnormal: OneResult
"""Whether x is finite, and neither zero nor subnormal. The result is exact, or correctly rounded at
each step that is named."""
clamp: OneResult
"""x held between lo and hi. The result is exact, or correctly rounded at each step that is
named."""
saturate: OneResult
"""x held between 0 and 1. The result is exact, or correctly rounded at each step that is named."""
step: OneResult
"""0 where x < edge, else 1; the edge comes first. The result is exact, or correctly rounded at each
step that is named."""
mix: OneResult
"""The blend fma(a, y, fma(-a, x, x)). The result is exact, or correctly rounded at each step that
is named."""
frac: OneResult
"""x - floor(x), always below 1. The error is below 1 ULP."""
betainc: OneResult
"""Regularized incomplete beta function I_x(a, b). The error is below 1 ULP in float32 and 8 ULP in
float64."""
betaincc: OneResult
"""1 - betainc(a, b, x). The error is below 1 ULP in float32 and 8 ULP in float64."""
log_betainc: OneResult
"""log(betainc(a, b, x)). The error is below 1 ULP in float32 and 8 ULP in float64."""
log_betaincc: OneResult
"""log(betaincc(a, b, x)). The error is below 1 ULP in float32 and 8 ULP in float64."""
stdtr: OneResult
"""Student's t distribution up to t, for (df, t). The error is below 1 ULP in float32 and 8 ULP in
float64."""
fdtr: OneResult
"""The F distribution up to f, for (dfn, dfd, f). The error is below 1 ULP in float32 and 8 ULP in
float64."""
fdtrc: OneResult
"""1 - fdtr(dfn, dfd, f). The error is below 1 ULP in float32 and 8 ULP in float64."""
betaincinv: OneResult
"""Inverse of betainc in x: the beta quantile. The error is below 1 ULP in float32 and 8 ULP in
float64, where a ULP is the result's, or what half an ULP of the smaller tail moves it by if that is
more."""
betainccinv: OneResult
"""Inverse of betaincc in x. The error is below 1 ULP in float32 and 8 ULP in float64, where a ULP
is the result's, or what half an ULP of the smaller tail moves it by if that is more."""
stdtrit: OneResult
"""Inverse of stdtr in t: Student's quantile. The error is below 1 ULP in float32 and 8 ULP in
float64, where a ULP is the result's, or what half an ULP of the smaller tail moves it by if that is
more."""
fdtri: OneResult
"""Inverse of fdtr in f: the F quantile. The error is below 1 ULP in float32 and 8 ULP in float64,
where a ULP is the result's, or what half an ULP of the smaller tail moves it by if that is more."""
gammainc: OneResult
"""P(a, x), the regularized lower incomplete gamma function. The error is below 1 ULP in float32 and
8 ULP in float64."""
gammaincc: OneResult
"""Q(a, x) = 1 - P(a, x), the upper one. The error is below 1 ULP in float32 and 8 ULP in
float64."""
log_gammainc: OneResult
"""log(gammainc(a, x)). The error is below 1 ULP in float32 and 8 ULP in float64."""
log_gammaincc: OneResult
"""log(gammaincc(a, x)). The error is below 1 ULP in float32 and 8 ULP in float64."""
chdtr: OneResult
"""The chi-squared distribution with df degrees of freedom, up to x. The error is below 1 ULP in
float32 and 8 ULP in float64."""
chdtrc: OneResult
"""1 - chdtr(df, x). The error is below 1 ULP in float32 and 8 ULP in float64."""
pdtr: OneResult
"""The probability that a Poisson count is at most k, given its mean. The error is below 1 ULP in
float32 and 8 ULP in float64."""
pdtrc: OneResult
"""1 - pdtr(k, mean). The error is below 1 ULP in float32 and 8 ULP in float64."""
gammaincinv: OneResult
"""The x with gammainc(a, x) = p. The error is below 1 ULP in float32 and 8 ULP in float64, where a
ULP is the result's, or what half an ULP of the smaller tail moves it by if that is more."""
gammainccinv: OneResult
"""The x with gammaincc(a, x) = q. The error is below 1 ULP in float32 and 8 ULP in float64, where a
ULP is the result's, or what half an ULP of the smaller tail moves it by if that is more."""
chdtri: OneResult
"""The x with chdtrc(df, x) = q. The error is below 1 ULP in float32 and 8 ULP in float64, where a
ULP is the result's, or what half an ULP of the smaller tail moves it by if that is more."""
jv: OneResult
"""Bessel function J of a real order. The error is below 1 ULP in float32 and 8 ULP in float64,
where a ULP is that of hypot(J, Y) where they oscillate, and of the terms that cancel for a negative
order; beyond order 1000 it grows in proportion to the order."""
yv: OneResult
"""Bessel function Y of a real order. The error is below 1 ULP in float32 and 8 ULP in float64,
where a ULP is that of hypot(J, Y) where they oscillate, and of the terms that cancel for a negative
order; beyond order 1000 it grows in proportion to the order."""
iv: OneResult
"""Modified Bessel function I of a real order. The error is below 1 ULP in float32 and 8 ULP in
float64, where a ULP is that of the terms that cancel for a negative order; beyond order 1000 it
grows in proportion to the order."""
ive: OneResult
"""iv(v, x) * exp(-|x|). The error is below 1 ULP in float32 and 8 ULP in float64, where a ULP is
that of the terms that cancel for a negative order; beyond order 1000 it grows in proportion to the
order."""
kv: OneResult
"""Modified Bessel function K of a real order. The error is below 1 ULP in float32 and 8 ULP in
float64, where a ULP is that of the result; beyond order 1000 it grows in proportion to the
order."""
kve: OneResult
"""kv(v, x) * exp(x). The error is below 1 ULP in float32 and 8 ULP in float64, where a ULP is that
of the result; beyond order 1000 it grows in proportion to the order."""
hankel1: OneResult
"""Hankel function J + iY, of a real order and a real x. The error is below 1 ULP in float32 and 8
ULP in float64, where a ULP is that of hypot(J, Y) where they oscillate, and of the terms that
cancel for a negative order; beyond order 1000 it grows in proportion to the order."""
hankel2: OneResult
"""Hankel function J - iY, of a real order and a real x. The error is below 1 ULP in float32 and 8
ULP in float64, where a ULP is that of hypot(J, Y) where they oscillate, and of the terms that
cancel for a negative order; beyond order 1000 it grows in proportion to the order."""
j0: OneResult
"""Bessel function of the first kind, J₀. The error is below 1 ULP in float32 and 2 ULP in float64,
where a ULP is that of the amplitude, hypot(J, Y), once |x| reaches 1."""
j1: OneResult
"""Bessel function of the first kind, J₁. The error is below 1 ULP in float32 and 2 ULP in float64,
where a ULP is that of the amplitude, hypot(J, Y), once |x| reaches 1."""
y0: OneResult
"""Bessel function of the second kind, Y₀. The error is below 1 ULP in float32 and 2 ULP in float64,
where a ULP is that of the amplitude, hypot(J, Y)."""
y1: OneResult
"""Bessel function of the second kind, Y₁. The error is below 1 ULP in float32 and 2 ULP in float64,
where a ULP is that of the amplitude, hypot(J, Y)."""
i0: OneResult
"""Modified Bessel function of the first kind, I₀. The error is below 1 ULP."""
i1: OneResult
"""Modified Bessel function of the first kind, I₁. The error is below 1 ULP."""
i0e: OneResult
"""exp(-|x|) * i0(x). The error is below 1 ULP."""
i1e: OneResult
"""exp(-|x|) * i1(x). The error is below 1 ULP."""
k0: OneResult
"""Modified Bessel function of the second kind, K₀. The error is below 1 ULP."""
k1: OneResult
"""Modified Bessel function of the second kind, K₁. The error is below 1 ULP."""
k0e: OneResult
"""exp(x) * k0(x). The error is below 1 ULP."""
k1e: OneResult
"""exp(x) * k1(x). The error is below 1 ULP."""
dawsn: OneResult
"""Dawson's integral, exp(-x²) * ∫ exp(t²) dt from 0 to x. The error is below 1 ULP."""
wofz: OneResult
"""Faddeeva's function of a complex z, exp(-z²) * erfc(-iz). The error is below 1 ULP in float32 and
8 ULP in float64, where a ULP is that of each part, and below the real axis at least that of
2*|exp(-z²)|."""
voigt_profile: OneResult
"""At x, a normal density of width sigma convolved with Cauchy's of half-width gamma. The error is
below 1 ULP in float32 and 8 ULP in float64."""
exp1: OneResult
"""E₁(x), the integral of exp(-t)/t from x on. The error is below 1 ULP."""
expi: OneResult
"""Ei(x), the integral of exp(t)/t up to x. The error is below 1 ULP."""
beta: OneResult
"""gamma(a)*gamma(b)/gamma(a + b). The error is below 1 ULP in float32 and 8 ULP in float64."""
betaln: OneResult
"""log|beta(a, b)|. The error is below 1 ULP in float32 and 8 ULP in float64, where a ULP is at
least that of 1."""
binom: OneResult
"""The binomial coefficient of any real n and k. The error is below 1 ULP in float32 and 8 ULP in
float64."""
poch: OneResult
"""The rising factorial gamma(x + m)/gamma(x). The error is below 1 ULP in float32 and 8 ULP in
float64."""
zeta: OneResult
"""Hurwitz's zeta(s, q), the sum of (q + k)**-s over k >= 0, for s > 1. The error is below 1 ULP in
float32 and 8 ULP in float64, where a ULP is that of the largest term, where the terms of a negative
argument alternate."""
polygamma: OneResult
"""The derivative of digamma of order n, at x. The error is below 1 ULP in float32 and 8 ULP in
float64, where a ULP is that of the largest term, where the terms of a negative argument
alternate."""
sqrt: OneResult
"""Square root. The result is exact, or correctly rounded at each step that is named."""
ln: OneResult
"""Natural logarithm. The error is below 1 ULP."""
asin: OneResult
"""Inverse sine. The error is below 1 ULP."""
acos: OneResult
"""Inverse cosine. The error is below 1 ULP."""
atan: OneResult
"""Inverse tangent. The error is below 1 ULP."""
atan2: OneResult
"""The angle of the point (x, y), given y first. The error is below 1 ULP."""
asinh: OneResult
"""Inverse hyperbolic sine. The error is below 1 ULP."""
acosh: OneResult
"""Inverse hyperbolic cosine. The error is below 1 ULP."""
atanh: OneResult
"""Inverse hyperbolic tangent. The error is below 1 ULP."""
pow: OneResult
"""x to the power y. The error is below 1 ULP."""
tgamma: OneResult
"""Gamma function. The error is below 1 ULP."""
gammaln: OneResult
"""log|gamma(x)|. The error is below 1 ULP."""
psi: OneResult
"""The derivative of lgamma. The error is below 1 ULP, or 2 ULP of the terms where they cancel."""
mod: OneResult
"""The remainder of x/y, with the sign of y, as in x % y. The result is exact, or correctly rounded
at each step that is named."""
jn: OneResult
"""Bessel function J of a real order. The error is below 1 ULP in float32 and 8 ULP in float64,
where a ULP is that of hypot(J, Y) where they oscillate, and of the terms that cancel for a negative
order; beyond order 1000 it grows in proportion to the order."""
yn: OneResult
"""Bessel function Y of a real order. The error is below 1 ULP in float32 and 8 ULP in float64,
where a ULP is that of hypot(J, Y) where they oscillate, and of the terms that cancel for a negative
order; beyond order 1000 it grows in proportion to the order."""
kn: OneResult
"""Modified Bessel function K of a real order. The error is below 1 ULP in float32 and 8 ULP in
float64, where a ULP is that of the result; beyond order 1000 it grows in proportion to the
order."""
rad2deg: OneResult
"""Radians to degrees. The error is below 1 ULP."""
deg2rad: OneResult
"""Degrees to radians. The error is below 1 ULP."""

__version__: str
_IMPORT_TIME: float
