import keras
import numpy as np
import pytest

from rescaps_lib.detector.network import CPU_BATCH_SIZES, WINDOWS_AT_ONCE, Network, plan_batches
from rescaps_lib.models.parts import sigmoid_head
from tests import oracle
from tests.gradients import normal


@pytest.mark.parametrize("batch_sizes", [(8, 1), (4,)], ids=["as on a CPU", "padded, as on a GPU"])
def test_any_number_of_windows_gets_the_mean_of_the_members_scores(batch_sizes, monkeypatch):
    log_mels = keras.Input((6, 4))
    model = keras.Model(log_mels, sigmoid_head(log_mels, 2, "softmax"))
    monkeypatch.setattr("rescaps_lib.detector.network.CPU_BATCH_SIZES", batch_sizes)
    windows, kernels, biases = (array.astype(np.float32) for array in normal((19, 6, 4), (5, 4, 2), (5, 2)))
    members = list(zip(kernels, biases, strict=True))
    model.set_weights(before := members[0])
    network = Network(model, members[1:])
    each = np.array([oracle.sigmoid(windows @ kernel + bias) for kernel, bias in members])
    for count in (1, 8, 19):
        frames, clips = network(windows[:count])
        np.testing.assert_allclose(frames, each.mean(axis=0)[:count], atol=1e-5)
        np.testing.assert_allclose(clips, np.mean([*map(oracle.softmax_pooling, each)], 0)[:count], atol=1e-5)
    assert all(map(np.array_equal, network.model.get_weights(), before))


def test_any_number_of_windows_needs_at_most_two_sizes_and_little_padding():
    for count in range(1, WINDOWS_AT_ONCE + 1):
        plan = plan_batches(count, CPU_BATCH_SIZES)
        assert len(set(plan)) <= 2 and 0 <= sum(plan) - count <= min(9, plan[-1] // 2)
        assert plan_batches(count, (WINDOWS_AT_ONCE,)) == [WINDOWS_AT_ONCE]
