"""The same bits as the release, in the code that other processors get."""

from functools import partial

import pytest

from mathkern.accuracy import digests
from scripts import check_same_bits


@pytest.mark.slow
@pytest.mark.sampled(10)
@pytest.mark.parametrize("target", check_same_bits.KIN)
@pytest.mark.parametrize("loop", digests.loops(), ids=str)
def test_every_target_gives_the_committed_bits(loop, target):
    if reason := check_same_bits.obstacle(target):
        pytest.skip(reason)
    run = partial(check_same_bits.run_natively, target)
    assert digests.verify(lambda loop: partial(run, loop), [loop]) == []


def test_a_target_that_is_not_checked_is_a_failure(monkeypatch, capsys):
    monkeypatch.setattr(check_same_bits, "obstacle", lambda name: "it cannot run")
    monkeypatch.setattr("sys.argv", ["check_same_bits"])
    assert check_same_bits.main() == 1
    assert "scalar: not checked" in capsys.readouterr().out
