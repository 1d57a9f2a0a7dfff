import numpy as np
import pytest
from keras import ops

from rescaps_lib.training.losses import LOSSES, batch_loss
from tests import oracle
from tests.gradients import assert_matches, normal

ORACLES = {"crossentropy": oracle.crossentropy, "margin": oracle.margin_loss}
FRAMES, CLIP, BACKGROUND = map(oracle.sigmoid, normal((4, 5, 3), (4, 3), (4, 5, 1), scale=2))
ACTIVE = np.random.default_rng(0).random((4, 5, 3)) < 0.2
TAGS, STRONG = ACTIVE.any(axis=1), np.array([True, False, False, True])


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("has_background", [False, True])
def test_a_mixed_batch_is_judged_by_frames_where_times_are_known(name, has_background):
    def ours(frames, clip, background):
        outputs = {"frames": frames, "clip": clip} | ({"background": background} if has_background else {})
        return batch_loss(name, outputs, TAGS, ACTIVE, STRONG)

    def expected(frames, clip, background):
        active, loss = ACTIVE, ORACLES[name]
        if has_background:
            active, frames = np.dstack([ACTIVE, ~ACTIVE.any(axis=2)]), np.dstack([frames, background])
        return np.mean(
            [loss(active[i], frames[i]).mean() if STRONG[i] else loss(TAGS[i], clip[i]) for i in range(4)]
        )

    assert_matches(ours, expected, FRAMES, CLIP, BACKGROUND, probes=60)


def test_margin_loss_by_hand():
    loss = LOSSES["margin"](ops.array([1.0, 1, 0, 0]), ops.array([0.95, 0.5, 0.05, 0.5]))
    assert float(loss) == pytest.approx(0.4**2 + 0.5 * 0.4**2)


def test_a_certain_mistake_costs_a_finite_amount():
    assert 10 < float(LOSSES["crossentropy"](ops.array([1.0, 0]), ops.array([0.0, 1]))) < 20
