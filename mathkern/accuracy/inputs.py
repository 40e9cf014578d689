"""Inputs for a search: those that are always tried, and seeded draws."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mathkern.accuracy.arguments import Arguments, as_arguments, join, special_inputs
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, from_bits, step
from mathkern.accuracy.guide import Draw
from mathkern.accuracy.weak_points import weak_points
from mathkern.catalogue import Function
from mathkern.formats import Format


def fixed_inputs(function: Function, format: Format) -> Arguments:
    """The special values, the exact cases, and each weak point between its two neighbours."""
    batches = [special_inputs(function, format)]
    if function.inputs == "f":
        points = np.concatenate(weak_points(function, format))
        batches.append([step(points[:, None], np.arange(-1, 2), format).ravel()])
    elif len(function.inputs) == 2:
        small = np.arange(-40.0, 41)
        pairs = list(itertools.product([*small, *small / 8, *small**2, *small**4], small))
        pairs += [(x, y / 4) for x, y in pairs]
        pairs += [(2.0**k, n // k) for k in (1, -1, 2, 3) for n in range(-1080, 1030)]
        pairs += [(m * m - n * n, 2 * m * n) for m in range(2, 4000, 37) for n in range(1, m, 91)]
        batches.append(as_arguments(function, format, list(np.array(pairs).T)))
    specials, *others = batches
    return join([specials, *([x[:: guide(function).cost] for x in each] for each in others)])


class Sampler:
    def __init__(self, function: Function, format: Format, seed: int = 0) -> None:
        self.function, self.format = function, format
        self.random = np.random.default_rng(seed)

    def draw(self, count: int) -> Arguments:
        """So many inputs of all kinds. Some are followed by their first argument's neighbour."""
        kinds = [self.ordinary, self.bit_patterns, self.moderate, self.near_weak_points]
        if len(self.function.inputs) > 1:
            kinds += [self.shuffled, self.related, self.related]
        if len(self.function.inputs) > 2:  # by chance, three arguments seldom suit each other
            kinds += [self.related] * 5
        share = -(-count * 4 // (5 * len(kinds)))
        drawn = join([kind(share) for kind in kinds])
        twins = [np.repeat(x[::8], 2) for x in drawn]
        twins[0][1::2] = step(twins[0][1::2], 1, self.format)
        return join([drawn, twins])

    def ordinary(self, count: int) -> Arguments:
        indices = range(len(self.function.ordinary))
        return self._cast(
            [self.function.ordinary_at(k, self.random.random(count)) for k in indices]
        )

    def bit_patterns(self, count: int) -> Arguments:
        return self._each(lambda: self._bits(count), count)

    def moderate(self, count: int) -> Arguments:
        """Spread evenly over the binades where a function is neither trivial nor saturated."""
        reach = self.format.precision + 2
        return self._each(lambda: self._spread(-reach, reach, count), count)

    def near_weak_points(self, count: int) -> Arguments:
        groups = weak_points(self.function, self.format)

        def column() -> Array:
            points = np.concatenate([self.random.choice(group, count) for group in groups])
            return self.nudge(self.random.choice(points, count, replace=False))

        return self._each(column, count)

    def shuffled(self, count: int) -> Arguments:
        """Each argument of a kind of its own, special values among them."""
        kinds = [self.ordinary, self.bit_patterns, self.moderate, self.near_weak_points]
        specials = special_inputs(self.function, self.format)
        pool = join([kind(count // 4 + 1) for kind in kinds])
        return [
            self.random.choice(np.concatenate([x, self.random.choice(special, count // 8)]), count)
            for x, special in zip(pool, specials, strict=True)
        ]

    def related(self, count: int) -> Arguments:
        """A last argument chosen to suit the others: the hard cases that chance would miss."""
        format, random = self.format, self.random
        with np.errstate(all="ignore"):
            arguments = [x.astype(np.float64) for x in self.shuffled(count)]
            coin, lowest = random.random(count) < 0.5, format.min_exponent - format.precision
            limits = random.choice([lowest, format.min_exponent, format.max_exponent + 1], count)
            exponent = np.where(coin, random.uniform(lowest, format.max_exponent, count), limits)
            spread = partial(self._spread, count=count)
            draw = Draw(arguments, format, random, coin, exponent, self.nudge, spread)
            *first, last = self._cast(guide(self.function).related(draw))
        return [*first, np.where(random.random(count) < 0.75, self.nudge(last), last)]

    def confine(self, arguments: Arguments) -> Arguments:
        """Leave out the inputs that the guide does not judge, or replace them by ordinary ones."""
        if judges := guide(self.function).judges:
            with np.errstate(all="ignore"):
                kept = judges(self.format, *(x.astype(np.float64) for x in arguments))
            return [x[kept] for x in arguments]
        if not (interval := guide(self.function).interval):
            return arguments
        x, (low, high) = arguments[0], map(np.float64, interval)
        return [np.where((x >= low) & (x <= high), x, self.ordinary(len(x))[0])]

    def nudge(self, x: Array) -> Array:
        """Move each float by anything from no place to a good part of a binade."""
        if x.dtype.kind == "i":
            return x
        places = self._spread(-1, self.format.fraction_bits - 2, len(x)).astype(np.int64)
        return step(x, places, self.format)

    def _bits(self, count: int) -> Array:
        return from_bits(self.random.integers(1 << 64, size=count, dtype=np.uint64), self.format)

    def _spread(self, lowest: int, highest: int, count: int) -> Array:
        sizes = np.ldexp(
            self.random.uniform(1, 2, count), self.random.integers(lowest, highest, count)
        )
        return np.copysign(sizes, self.random.random(count) - 0.5)

    def _each(self, column: Callable[[], Array], count: int) -> Arguments:
        reach = 2 * self.format.max_exponent + self.format.precision
        return self._cast(
            [
                column() if kind == "f" else self.random.integers(-reach, reach, count)
                for kind in self.function.inputs
            ]
        )

    def _cast(self, columns: Sequence[Array]) -> Arguments:
        return as_arguments(self.function, self.format, columns)
