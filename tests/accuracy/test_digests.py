"""The same bits as the release. `.ci/systems` runs this with the wheel alone, and no scripts."""

import json
from pathlib import Path

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy import digests
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT32


def test_every_loop_has_a_digest():
    assert sorted(json.loads(digests.FILE.read_text())) == sorted(map(str, digests.loops()))


def test_the_published_errors_were_measured_on_these_bits():
    certified = {
        loop: record["digest"]
        for path in Path(__file__).with_name("certified").glob("*.json")
        for loop, record in json.loads(path.read_text()).items()
    }
    assert certified == json.loads(digests.FILE.read_text()), "run scripts/update_accuracy.py"


@pytest.mark.parametrize("loop", digests.loops(), ids=str)
def test_this_machine_gives_the_committed_bits(loop):
    assert digests.verify(only=[loop]) == [], "if a kernel changed, run scripts/update_accuracy.py"


def test_one_changed_bit_is_noticed_but_not_in_a_nan():
    loop = Loop.of(FUNCTIONS["log"], FLOAT32)

    def flipping(choose):
        def call(x):
            y = mk.log(x)
            y.view(np.uint32)[np.argmax(choose(y))] ^= 1
            return y

        return digests.digest(loop, call)

    assert flipping(np.isfinite) != flipping(np.isnan) == digests.digest(loop, mk.log)
