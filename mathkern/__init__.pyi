from numpy import ufunc

from mathkern import correctly_rounded as correctly_rounded
from mathkern import cuda as cuda
from mathkern import remez as remez
from mathkern.ufuncs.patch import patch_numpy as patch_numpy
from mathkern.ufuncs.patch import unpatch_numpy as unpatch_numpy
from mathkern.ufuncs.threads import get_num_threads as get_num_threads
from mathkern.ufuncs.threads import set_num_threads as set_num_threads

__version__: str
_IMPORT_TIME: float

exp: ufunc
exp2: ufunc
exp10: ufunc
expm1: ufunc
log: ufunc
log2: ufunc
log10: ufunc
log1p: ufunc
sin: ufunc
cos: ufunc
tan: ufunc
sincos: ufunc
sinpi: ufunc
cospi: ufunc
tanpi: ufunc
arcsin: ufunc
arccos: ufunc
arctan: ufunc
arctan2: ufunc
sinh: ufunc
cosh: ufunc
tanh: ufunc
arcsinh: ufunc
arccosh: ufunc
arctanh: ufunc
power: ufunc
cbrt: ufunc
hypot: ufunc
rsqrt: ufunc
degrees: ufunc
radians: ufunc
erf: ufunc
erfc: ufunc
erfinv: ufunc
ndtr: ufunc
gamma: ufunc
lgamma: ufunc
logaddexp: ufunc
logaddexp2: ufunc
softplus: ufunc
expit: ufunc
logit: ufunc
fma: ufunc
fmod: ufunc
frexp: ufunc
ldexp: ufunc
modf: ufunc
round_away: ufunc
isnormal: ufunc
clamp: ufunc
saturate: ufunc
step: ufunc
mix: ufunc
frac: ufunc
rad2deg: ufunc
deg2rad: ufunc
ln: ufunc
asin: ufunc
acos: ufunc
atan: ufunc
atan2: ufunc
asinh: ufunc
acosh: ufunc
atanh: ufunc
pow: ufunc
tgamma: ufunc
sqrt: ufunc
reciprocal: ufunc
fabs: ufunc
copysign: ufunc
sign: ufunc
floor: ufunc
ceil: ufunc
trunc: ufunc
rint: ufunc
fmin: ufunc
fmax: ufunc
nextafter: ufunc
isnan: ufunc
isinf: ufunc
isfinite: ufunc
