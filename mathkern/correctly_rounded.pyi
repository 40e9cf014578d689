# Written by scripts/generate_reference.py.
from mathkern._ufunc import OneResult, TwoResults

acos: OneResult
"""Inverse cosine. The result is the nearest float32 or float64."""
acosh: OneResult
"""Inverse hyperbolic cosine. The result is the nearest float32 or float64."""
acospi: OneResult
"""arccos(x)/π. The result is the nearest float32, for every input. float64 is refused."""
arccos: OneResult
"""Inverse cosine. The result is the nearest float32 or float64."""
arccosh: OneResult
"""Inverse hyperbolic cosine. The result is the nearest float32 or float64."""
arcsin: OneResult
"""Inverse sine. The result is the nearest float32 or float64."""
arcsinh: OneResult
"""Inverse hyperbolic sine. The result is the nearest float32 or float64."""
arctan: OneResult
"""Inverse tangent. The result is the nearest float32 or float64."""
arctan2: OneResult
"""The angle of the point (x, y), given y first. The result is the nearest float32 or float64."""
arctanh: OneResult
"""Inverse hyperbolic tangent. The result is the nearest float32 or float64."""
asin: OneResult
"""Inverse sine. The result is the nearest float32 or float64."""
asinh: OneResult
"""Inverse hyperbolic sine. The result is the nearest float32 or float64."""
asinpi: OneResult
"""arcsin(x)/π. The result is the nearest float32, for every input. float64 is refused."""
atan: OneResult
"""Inverse tangent. The result is the nearest float32 or float64."""
atan2: OneResult
"""The angle of the point (x, y), given y first. The result is the nearest float32 or float64."""
atanh: OneResult
"""Inverse hyperbolic tangent. The result is the nearest float32 or float64."""
atanpi: OneResult
"""arctan(x)/π. The result is the nearest float32, for every input. float64 is refused."""
cbrt: OneResult
"""Cube root. The result is the nearest float32 or float64."""
cos: OneResult
"""Cosine. The result is the nearest float32 or float64."""
cosdg: OneResult
"""Cosine of an angle in degrees. The result is the nearest float32, for every input. float64 is
refused."""
cosh: OneResult
"""Hyperbolic cosine. The result is the nearest float32 or float64."""
cospi: OneResult
"""cos(πx). The result is the nearest float32 or float64."""
deg2rad: OneResult
"""Degrees to radians. The result is the nearest float32, for every input. float64 is refused."""
degrees: OneResult
"""Radians to degrees. The result is the nearest float32, for every input. float64 is refused."""
digamma: OneResult
"""The derivative of lgamma. The result is the nearest float32, for every input. float64 is
refused."""
entr: OneResult
"""-x*log(x), 0 at 0, and -inf where x is negative. The result is the nearest float32, for every
input. float64 is refused."""
erf: OneResult
"""Error function. The result is the nearest float32 or float64."""
erfc: OneResult
"""1 - erf(x). The result is the nearest float32 or float64."""
erfcinv: OneResult
"""Inverse of erfc. The result is the nearest float32, for every input. float64 is refused."""
erfcx: OneResult
"""exp(x²) * erfc(x). The result is the nearest float32, for every input. float64 is refused."""
erfinv: OneResult
"""Inverse of erf. The result is the nearest float32, for every input. float64 is refused."""
exp: OneResult
"""e to the power x. The result is the nearest float32 or float64."""
exp10: OneResult
"""10 to the power x. The result is the nearest float32 or float64."""
exp10m1: OneResult
"""10**x - 1. The result is the nearest float32, for every input. float64 is refused."""
exp2: OneResult
"""2 to the power x. The result is the nearest float32 or float64."""
exp2m1: OneResult
"""2**x - 1. The result is the nearest float32, for every input. float64 is refused."""
expit: OneResult
"""The logistic function, 1/(1 + exp(-x)). The result is the nearest float32, for every input.
float64 is refused."""
expm1: OneResult
"""exp(x) - 1. The result is the nearest float32 or float64."""
exprel: OneResult
"""(exp(x) - 1)/x, and 1 at 0. The result is the nearest float32, for every input. float64 is
refused."""
gamma: OneResult
"""Gamma function. The result is the nearest float32, for every input. float64 is refused."""
gammaln: OneResult
"""log|gamma(x)|. The result is the nearest float32, for every input. float64 is refused."""
hypot: OneResult
"""sqrt(x² + y²). The result is the nearest float32 or float64."""
lgamma: OneResult
"""log|gamma(x)|. The result is the nearest float32, for every input. float64 is refused."""
ln: OneResult
"""Natural logarithm. The result is the nearest float32 or float64."""
log: OneResult
"""Natural logarithm. The result is the nearest float32 or float64."""
log10: OneResult
"""Base-10 logarithm. The result is the nearest float32 or float64."""
log10p1: OneResult
"""log10(1 + x). The result is the nearest float32, for every input. float64 is refused."""
log1p: OneResult
"""log(1 + x). The result is the nearest float32 or float64."""
log2: OneResult
"""Base-2 logarithm. The result is the nearest float32 or float64."""
log2p1: OneResult
"""log2(1 + x). The result is the nearest float32, for every input. float64 is refused."""
log_expit: OneResult
"""log(expit(x)). The result is the nearest float32, for every input. float64 is refused."""
log_ndtr: OneResult
"""log(ndtr(x)). The result is the nearest float32, for every input. float64 is refused."""
logit: OneResult
"""log(x/(1 - x)). The result is the nearest float32, for every input. float64 is refused."""
ndtr: OneResult
"""Cumulative distribution of the standard normal. The result is the nearest float32, for every
input. float64 is refused."""
ndtri: OneResult
"""Inverse of ndtr: the standard normal's quantile. The result is the nearest float32, for every
input. float64 is refused."""
pow: OneResult
"""x to the power y. The result is the nearest float32 or float64."""
power: OneResult
"""x to the power y. The result is the nearest float32 or float64."""
psi: OneResult
"""The derivative of lgamma. The result is the nearest float32, for every input. float64 is
refused."""
rad2deg: OneResult
"""Radians to degrees. The result is the nearest float32, for every input. float64 is refused."""
radians: OneResult
"""Degrees to radians. The result is the nearest float32, for every input. float64 is refused."""
rsqrt: OneResult
"""1/sqrt(x). The result is the nearest float32 or float64."""
sin: OneResult
"""Sine. The result is the nearest float32 or float64."""
sincos: TwoResults
"""Sine and cosine. The result is the nearest float32 or float64."""
sindg: OneResult
"""Sine of an angle in degrees. The result is the nearest float32, for every input. float64 is
refused."""
sinh: OneResult
"""Hyperbolic sine. The result is the nearest float32 or float64."""
sinpi: OneResult
"""sin(πx). The result is the nearest float32 or float64."""
softplus: OneResult
"""log(1 + exp(x)). The result is the nearest float32, for every input. float64 is refused."""
tan: OneResult
"""Tangent. The result is the nearest float32 or float64."""
tandg: OneResult
"""Tangent of an angle in degrees. The result is the nearest float32, for every input. float64 is
refused."""
tanh: OneResult
"""Hyperbolic tangent. The result is the nearest float32 or float64."""
tanpi: OneResult
"""tan(πx). The result is the nearest float32 or float64."""
tgamma: OneResult
"""Gamma function. The result is the nearest float32, for every input. float64 is refused."""
