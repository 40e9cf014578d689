"""Every function's error, through its public name."""

import json
from pathlib import Path

import numpy as np
import pytest

from mathkern.accuracy.arguments import as_arguments
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.judge import judge
from mathkern.accuracy.search import search
from mathkern.accuracy.subject import Subject

WORST = json.loads(Path(__file__).with_name("worst_inputs.json").read_text())
"""What the full sweeps and searches have found, from scripts/update_accuracy.py."""


def test_a_search_finds_no_fault(subject):
    tally = search(subject, 100_000)
    assert tally.holds, str(tally)


def test_against_mpmath_alone(subject):
    arguments = Sampler(subject.function, subject.format, seed=1).draw(150)
    tally, _ = judge(subject, arguments, certain=True)
    assert tally.holds, str(tally)
    assert tally.measured > 20


@pytest.mark.parametrize("key", WORST)
def test_the_worst_inputs_known(key):
    subject = Subject.named(*key.split())
    points = np.array([list(map(float.fromhex, point.split())) for point in WORST[key]])
    arguments = as_arguments(subject.function, subject.format, points.T)
    tally, _ = judge(subject, arguments, certain=True)
    assert tally.holds, str(tally)
