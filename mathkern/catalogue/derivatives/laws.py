"""The gamma, beta, F and t laws at a point: the density, and how a tail moves with each shape.

The derivative in a shape has no closed form. It is a difference of order 8, of the logarithm of a
tail, whose values are good to a few ULP however large the shapes are.

    gamma, beta    central, in the shape, of log(-log(tail)), which is smooth in both tails
    the same, far  the tail is the density over its rate of decay, and that is differentiated
    F, t           forward, in 1/df, since the law has a limit and hardly moves with a large df
"""

from abc import ABC, abstractmethod
from functools import cached_property
from math import comb, inf, log, pi
from typing import Any

from mathkern.catalogue.derivatives.special import digamma_rise
from mathkern.catalogue.derivatives.tools import piecewise, polynomial

_CENTRAL = {k: (-1) ** (k + 1) * 2 * comb(8, 4 + k) / comb(8, 4) for k in range(1, 5)}
_FORWARD = {k: (-1) ** (k + 1) * comb(8, k) for k in range(1, 9)}
"""Richardson's weights, for the quotients of differences over k steps."""

_CENTRAL_STEP, _FORWARD_STEP = 1 / 32, 1 / 80
"""As shares of the distance to a pole or a branch point, they leave errors below 1e-10."""

_FAR_IN_SHAPE, _FAR_IN_X = -6e4, -3e3
"""A tail's logarithm L, beyond which the far forms are the better. They err by L**-2 and L**-3."""

_STIRLING_FROM = 30.0
"""From here, three terms of Stirling's series leave 3e-14."""

_TINY = 2.0**-1022

_POWER_LAW = 1e100
"""Student's tail is a power of t beyond this, and linear below its reciprocal."""


class Law(ABC):
    """One tail of a distribution at x. At an end of its range, the tail is a constant."""

    def __init__(self, f: Any, shapes: tuple[Any, ...], x: Any, upper: bool, is_end: Any) -> None:
        self.f, self.shapes, self.upper, self.is_end = f, shapes, upper, is_end
        self.given, self.x = x, f.where(is_end, 0.5, x)

    @property
    @abstractmethod
    def log_density(self) -> Any: ...

    @abstractmethod
    def shift(self, index: int) -> tuple[Any, Any]:
        """(L, s), where the tail's derivative in this shape is exp(L)*s. L alone can be huge."""

    def _with_ends(self, log_density: Any, power: Any, log_factor: Any = 0) -> Any:
        """For a density on (0, inf) that starts as factor * x**power."""
        f, is_start = self.f, self.given == 0
        start = f.xlogy(power, f.where(is_start, self.given, 1.0)) + log_factor
        return f.where(is_start, start, f.where(self.is_end, -inf, log_density))


class LoggedLaw(Law):
    """A law whose tails have logarithmic forms.

    Its far form is in a variable u that covers the whole line, whose density is exp(g(u)).
    """

    @abstractmethod
    def _log_tail(self, *arguments: Any) -> Any: ...

    @abstractmethod
    def _variance(self) -> Any:
        """Of u, for large shapes."""

    @abstractmethod
    def _decay(self) -> tuple[Any, Any, Any, Any]:
        """g', g'', the third derivative over the second, and dx/du."""

    @abstractmethod
    def _far_shift(self, index: int) -> tuple[Any, Any]:
        """The derivatives of g and of g' in a shape."""

    @cached_property
    def log_tail(self) -> Any:
        return self._log_tail(*self.shapes, self.x)

    def shift(self, index: int) -> tuple[Any, Any]:
        f, shape = self.f, self.shapes[index]

        def depth(moved: Any) -> Any:
            shapes = (*self.shapes[:index], moved, *self.shapes[index + 1 :])
            return f.clip(self._log_tail(*shapes, self.x), None, -_TINY)

        # Where the tail is 0 or 1 any step will do, and a huge shape must not swallow it.
        is_flat = (self.log_tail == 0) | (self.log_tail < _FAR_IN_SHAPE)
        width = shape * f.where(is_flat, 1.0, f.sqrt(f.clip(self._variance(), None, 1.0)))
        total = 0
        for k, weight in _CENTRAL.items():
            step = f.detach(shape + k * _CENTRAL_STEP * width - shape)  # so both points are exact
            total += f.log(depth(shape + step) / depth(shape - step)) * (weight / 2 / step)
        return self.log_tail, self.log_tail * total

    def log_shift(self, index: int) -> Any:
        """The derivative of the tail's logarithm in a shape, also where the tail underflows."""
        f, is_far = self.f, self.log_tail < _FAR_IN_SHAPE
        of_height, of_rate = self._far_shift(index)
        far = of_height - of_rate / f.where(is_far, self._decay()[0], 1.0)
        return f.where(is_far, far, self.shift(index)[1])

    def log_slope(self) -> Any:
        """The derivative of the tail's logarithm in x."""
        f, is_far = self.f, (self.log_tail < _FAR_IN_X) & ~self.is_end
        rate, bend, skew, stretch = self._decay()
        rate = f.where(is_far, rate, 1.0)
        log_tail = self._log_tail(*self.shapes, self.given)
        log_ratio = f.where(log_tail == -inf, inf, self.log_density - log_tail)
        near = f.exp(f.where(is_far, 0.0, log_ratio))
        # The derivative in u solves r = g' - r'/r. These are two steps from r = g'.
        far = rate - bend / rate * (1 - (skew - 2 * bend / rate) / rate)
        return f.where(is_far, far / stretch, -near if self.upper else near)


class Gamma(LoggedLaw):
    """u is log(x)."""

    def __init__(self, f: Any, a: Any, x: Any, upper: bool) -> None:
        super().__init__(f, (a,), x, upper, (x == 0) | (x == inf))
        self.a = a

    @cached_property
    def log_density(self) -> Any:
        f, a, x = self.f, self.a, self.x
        deviance = f.rel_entr(a, x) + (x - a)
        return self._with_ends(_log_peak(f, a) - deviance - f.log(x), a - 1)

    def _log_tail(self, *arguments: Any) -> Any:
        return (self.f.log_gammaincc if self.upper else self.f.log_gammainc)(*arguments)

    def _variance(self) -> Any:
        return 1 / self.a

    def _decay(self) -> tuple[Any, Any, Any, Any]:
        return self.a - self.x, -self.x, 1, self.x

    def _far_shift(self, index: int) -> tuple[Any, Any]:
        return self.f.log(self.x) - self.f.digamma(self.a), 1


class Beta(LoggedLaw):
    """u is log(x/y), with y = 1 - x."""

    def __init__(self, f: Any, a: Any, b: Any, x: Any, upper: bool) -> None:
        super().__init__(f, (a, b), x, upper, (x == 0) | (x == 1))
        self.a, self.b, self.y = a, b, 1 - self.x

    @cached_property
    def log_density(self) -> Any:
        f, a, b, is_one = self.f, self.a, self.b, self.given == 1
        log_x, log_y = f.log(self.x), f.log1p(-self.x)
        inside = _log_odds_density(f, a, b, a * self.y - b * self.x, log_x, log_y) - log_x - log_y
        end = f.xlogy(b - 1, f.where(is_one, 1 - self.given, 1.0)) + f.log(a)
        return f.where(is_one, end, self._with_ends(inside, a - 1, f.log(b)))

    def _log_tail(self, *arguments: Any) -> Any:
        return (self.f.log_betaincc if self.upper else self.f.log_betainc)(*arguments)

    def _variance(self) -> Any:
        return 1 / self.a + 1 / self.b

    def _decay(self) -> tuple[Any, Any, Any, Any]:
        a, b, x, y = self.a, self.b, self.x, self.y
        return a * y - b * x, -(a + b) * x * y, y - x, x * y

    def _far_shift(self, index: int) -> tuple[Any, Any]:
        f, a, b, x = self.f, self.a, self.b, self.x
        if index == 0:
            return f.log(x) + digamma_rise(f, a, b), self.y
        return f.log1p(-x) + digamma_rise(f, b, a), -x


class Fisher(Law):
    def __init__(self, f: Any, dfn: Any, dfd: Any, x: Any, upper: bool) -> None:
        super().__init__(f, (dfn, dfd), x, upper, (x == 0) | (x == inf))

    @cached_property
    def log_density(self) -> Any:
        f, (dfn, dfd), log_x = self.f, self.shapes, self.f.log(self.x)
        log_odds = log_x + f.log(dfn / dfd)
        offset = (1 - self.x) / (1 / dfn + self.x / dfd) / 2
        logs = f.log_expit(log_odds), f.log_expit(-log_odds)
        inside = _log_odds_density(f, dfn / 2, dfd / 2, offset, *logs) - log_x
        return self._with_ends(inside, dfn / 2 - 1)

    def shift(self, index: int) -> tuple[Any, Any]:
        """The upper tail at x is the lower one at 1/x, with the two shapes exchanged."""
        f, (dfn, dfd), x = self.f, self.shapes, self.x
        is_upper = f.fdtr(dfn, dfd, x) > 0.5
        point = f.where(is_upper, 1 / x, x)

        def smaller_tail(moved: Any) -> Any:
            m, n = (moved, dfd) if index == 0 else (dfn, moved)
            tail = f.fdtr(f.where(is_upper, n, m), f.where(is_upper, m, n), point)
            return f.clip(tail, _TINY, None)

        # In s = 1/dfn, the tail's logarithm branches near -1/dfd and -x/dfd.
        df, other, ratio = (dfn, dfd, x) if index == 0 else (dfd, dfn, 1 / x)
        reach = 1 / (other / ratio + other + 4)  # the 4 keeps Stirling's series in 1/df accurate
        unit = _FORWARD_STEP * f.detach(1 / df + reach)
        tail, total = smaller_tail(df), 0
        for k, weight in _FORWARD.items():
            total += f.log(smaller_tail(1 / (1 / df + k * unit)) / tail) * (weight / k)
        slope = total / (unit * df) / df
        log_tail = f.where(tail == _TINY, -inf, f.log(tail))
        return log_tail, f.where(is_upper == self.upper, -slope, slope)


class Student(Law):
    """t**2 follows the F law with shapes 1 and df, and is held where it cannot overflow."""

    def __init__(self, f: Any, df: Any, t: Any) -> None:
        super().__init__(f, (f.clip(df, None, _POWER_LAW),), t, upper=False, is_end=abs(t) == inf)
        self.held = f.clip(self.x, -_POWER_LAW, _POWER_LAW)
        self.log_excess = f.log(f.clip(abs(self.x) / _POWER_LAW, 1.0, None))

    @cached_property
    def log_density(self) -> Any:
        f, (df,) = self.f, self.shapes
        log_base = f.log1p(self.held**2 / df) / 2 + self.log_excess
        log_peak = -f.log(df) / 2 - f.betaln(df / 2, 0.5)
        return f.where(self.is_end, -inf, log_peak - (df + 1) * log_base)

    def shift(self, index: int) -> tuple[Any, Any]:
        f, (df,) = self.f, self.shapes
        size = f.clip(abs(self.held), 1 / _POWER_LAW, None)
        log_tail, slope = Fisher(f, f.ones_like(df), df, size**2, upper=True).shift(1)
        # Beyond, the outer tail gains the factor excess**-df. A tiny df leaves it the larger one.
        outer = f.fdtrc(1, df, size**2)
        share = f.where(outer > 0.5, outer * f.exp(-f.clip(log_tail, log(_TINY), None)), 1.0)
        slope = slope - share * self.log_excess
        return log_tail - df * self.log_excess, slope * self.held / size / -2


def _log_peak(f: Any, a: Any) -> Any:
    """log(a**a * exp(-a) / gamma(a)), whose terms cancel for a large a."""
    return piecewise(
        f,
        a,
        a > _STIRLING_FROM,
        lambda a: f.log(a / (2 * pi)) / 2 - polynomial(a**-2, (1 / 12, -1 / 360, 1 / 1260)) / a,
        lambda a: a * (f.log(a) - 1) - f.lgamma(a),
        safe=1.0,
    )


def _log_odds_density(f: Any, a: Any, b: Any, offset: Any, log_x: Any, log_y: Any) -> Any:
    """log(x**a * y**b / beta(a, b)), from its peak, given the offset a*y - b*x."""

    def fall(shape: Any, gap: Any, log_share: Any) -> Any:
        is_near = abs(gap) < shape / 2
        near = f.log1p(f.where(is_near, gap / shape, 0.0))
        return shape * f.where(is_near, near, log_share + f.log((a + b) / shape))

    peak = _log_peak(f, a) + _log_peak(f, b) - _log_peak(f, a + b)
    return peak + fall(a, -offset, log_x) + fall(b, offset, log_y)
