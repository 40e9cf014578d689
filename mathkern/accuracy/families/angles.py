from collections.abc import Iterator

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import COUNTING, POWERS_OF_TWO, Guide, pi
from mathkern.formats import Format


def _round_angles(format: Format) -> Iterator[Array]:
    yield np.concatenate([COUNTING * 15, COUNTING * (np.pi / 12)])


def _sindg(x: Array) -> Array:
    turn = _within_half_a_turn(x)
    sine = np.sin(np.minimum(np.abs(turn), 180 - np.abs(turn)) * (pi(x) / 180))
    return np.copysign(sine, np.where(np.abs(turn) == 180, -x, np.where(turn == 0, x, turn)))


def _cosdg(x: Array) -> Array:
    turn = _within_half_a_turn(np.abs(x))
    return np.where(turn == 90, -0.0, np.sin((90 - np.abs(turn)) * (pi(x) / 180)))


def _tandg(x: Array) -> Array:
    """Zeros and poles have the sign of x."""
    ratio = _sindg(x) / _cosdg(x)
    return np.where((ratio == 0) | np.isinf(ratio), np.copysign(ratio, x), ratio)


def _within_half_a_turn(x: Array) -> Array:
    turn = np.fmod(x, 360)
    return turn - 360 * np.rint(turn / 360)


def _sector_edges(format: Format) -> Iterator[Array]:
    yield COUNTING * 3.75
    yield np.add.outer(np.ldexp(360.0, np.arange(format.precision)), np.arange(32) * 11.25).ravel()
    yield np.degrees(np.concatenate([np.arcsin(POWERS_OF_TWO[:13]), np.arctan(POWERS_OF_TWO)]))


GUIDES = {
    "sindg": Guide(_sindg, _sector_edges),
    "cosdg": Guide(_cosdg, _sector_edges),
    "tandg": Guide(_tandg, _sector_edges),
    "degrees": Guide(lambda x: x * (180 / pi(x)), _round_angles),
    "radians": Guide(lambda x: x * (pi(x) / 180), _round_angles),
}
