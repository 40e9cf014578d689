"""power(x, y) = exp(y * log|x|)."""

from dataclasses import replace

from mathkern.lanes import Lanes, clamp, is_positive_normal, minimum, scale
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import Exponential
from mathkern.precision.methods.exponential import SATURATED, exp_excess, exp_of
from mathkern.precision.methods.logarithm import LOG_ABSOLUTE_ERROR, LOG_ERROR, log_of
from mathkern.precision.nearest import Estimate, Midpoint, Tamed, as_they_are, method


def _tame(x: Lanes, y: Lanes) -> Tamed:
    limit = minimum(SATURATED / abs(log_of(abs(x)).hi), 2.0**64)
    return as_they_are(abs(x), clamp(y, -limit, limit))


def _excess(midpoint: Midpoint, x: Lanes, y: Lanes) -> Multiword:
    """The first stage's logarithm is off by log1p(d), for a d below 2**-75.

    The error is about 2**-234 * (|y| + |y*log(x)|). A tie has |y| <= 1075, so there it is below
    2**-222. A larger y needs an x near 1, of which there are fewer in proportion.
    """
    rough = Multiword.of(log_of(x))
    power = Exponential.of(rough)
    d = power.falling * scale(x, -power.n) - x.like(1.0)
    logarithm = rough + d + d * d * (Multiword.of(d.pair().hi * (1 / 3)) - x.like(0.5))
    shift = 2.0**24  # y itself may be too large for a multiword number
    return exp_excess(midpoint, logarithm * x.like(shift) * (y * (1 / shift)))


@method(_excess, tame=_tame, has_ties=True)
def power(x: Lanes, y: Lanes) -> Estimate:
    """An absolute error in y*log(x) is a relative one in the result.

    That adds y times the lesser of the logarithm's two bounds, and 2**-85 * 800, which is within
    the exponential's margin.
    """
    t = log_of(x) * y
    estimate = exp_of(t)
    inherited = minimum(abs(t.hi) * LOG_ERROR, abs(y) * LOG_ABSOLUTE_ERROR)
    assert estimate.unusual is not None
    unusual = estimate.unusual | ~is_positive_normal(x)
    return replace(estimate, error=inherited + estimate.error, unusual=unusual)
