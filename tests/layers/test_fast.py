from functools import partial

import keras
import numpy as np
import pytest
from keras import ops

from rescaps_lib.layers.fast import BatchNorm, Dropout, Gate, without_substitutes
from rescaps_lib.layers.fast.dropout import scramble
from rescaps_lib.models import build_model
from tests import oracle
from tests.gradients import assert_matches, normal, random_weights, value_and_gradients, with_weights

SHAPES = [(2, 3, 2, 16), (2, 3, 2, 4), (2, 3, 4)]  # images of many maps have a fast path of their own


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("training", [False, True])
def test_batch_norm(shape, training, xla):
    layer = BatchNorm()
    layer.build(shape)
    assert_matches(
        with_weights(layer, training=training),
        partial(oracle.batch_norm, training=training),
        2 + normal(shape)[0],
        *random_weights(layer),
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_running_statistics_move_as_those_of_keras_do_and_only_in_training(shape):
    ours, theirs = BatchNorm(), keras.layers.BatchNormalization(momentum=0.9)
    for x, training in zip(normal(shape, shape, shape), (True, True, False), strict=True):
        np.testing.assert_allclose(
            ours(3 + x, training=training), theirs(3 + x, training=training), atol=1e-4
        )
    np.testing.assert_allclose(ours.get_weights(), theirs.get_weights(), atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES[:2])
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_reduced_precision_keeps_the_statistics_in_float32(precision, shape):
    x = 300 * normal(shape)[0]  # whose squares float16 cannot hold
    layer = BatchNorm(dtype=f"mixed_{precision}")
    y = layer(x, training=True)
    assert keras.backend.standardize_dtype(y.dtype) == precision
    np.testing.assert_allclose(ops.cast(y, "float32"), oracle.batch_norm(x, 1, 0, 0, 1, True), atol=0.03)
    np.testing.assert_allclose(layer.moving_variance, 0.9 + 0.1 * x.var(axis=(0, 1, 2)), rtol=0.02)


def test_scramble_gives_murmurhash3s_known_values():
    # The hash of no bytes is the last step alone, applied to the seed.
    seeds, hashes = np.uint32([[0, 1, 0xFFFFFFFF], [0, 0x514E28B7, 0x81F16F39]]).view(np.int32)
    np.testing.assert_array_equal(scramble(ops.convert_to_tensor(seeds)), hashes)


def masks(layer):
    """Which of 16 channels are kept at each of 4,096 positions."""
    return np.asarray(layer(np.ones((4, 32, 32, 16), np.float32), training=True)).reshape(-1, 16) > 0


@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_dropout_drops_each_element_independently_at_its_rate(rate):
    layer = Dropout(rate, seed=1)
    first, second = masks(layer), masks(layer)
    assert first.mean() == pytest.approx(1 - rate, abs=0.006)
    np.testing.assert_allclose(first.mean(axis=0), 1 - rate, atol=0.03)
    # Whole positions or channels dropping together would widen this count's spread.
    assert first.sum(axis=1).var() == pytest.approx(16 * rate * (1 - rate), rel=0.1)
    others = [second, *(np.roll(first, shift, axis=0) for shift in (1, 32, 1024))]
    correlations = np.corrcoef(np.hstack([first, *others]), rowvar=False)[:16]
    assert abs(correlations - np.eye(*correlations.shape)).max() < 4.5 / np.sqrt(len(first))


def test_dropout_scales_what_it_keeps_and_its_gradient_has_the_same_mask():
    x, upstream = normal((5, 6, 7), (5, 6, 7))
    layer = Dropout(0.2, seed=1)
    layer.build(x.shape)
    y, (gradient,) = value_and_gradients(with_weights(layer, training=True), [x], upstream)
    kept = y != 0
    assert 0.7 < kept.mean() < 0.9
    np.testing.assert_allclose(y, kept * x / 0.8, rtol=1e-6)
    np.testing.assert_allclose(gradient, kept * upstream / 0.8, rtol=1e-6)


def test_layers_with_neighbouring_seeds_share_no_mask_at_any_step():
    layers = [Dropout(0.5, seed=seed) for seed in range(4)]
    drawn = np.array([masks(layer).ravel() for layer in layers for _ in range(4)])
    assert abs(np.corrcoef(drawn) - np.eye(16)).max() < 4.5 / np.sqrt(drawn.shape[1])


def test_dropout_follows_its_seed_and_rests_outside_training():
    assert np.array_equal(masks(Dropout(0.5, seed=1)), masks(Dropout(0.5, seed=1)))
    assert np.mean(masks(Dropout(0.5, seed=1)) == masks(Dropout(0.5, seed=2))) == pytest.approx(0.5, abs=0.01)
    assert masks(Dropout(0.0)).all()
    assert np.array_equal(Dropout(0.5)(np.ones((3, 4))), np.ones((3, 4)))


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
@pytest.mark.parametrize(
    "options",
    [{}, {"trainable": False}, {"scale": False}, {"center": False}, {"axis": 1}, {"epsilon": 0.5}],
    ids=str,
)
def test_batch_norm_takes_the_options_of_keras(options, dtype, training):
    shape, results = (2, 3, 2, 16), []
    for kind in (BatchNorm, partial(keras.layers.BatchNormalization, momentum=0.9)):
        layer = kind(dtype=dtype, **options)
        layer.build(shape)
        layer.set_weights(random_weights(layer))
        y = ops.cast(layer(1 + normal(shape)[0], training=training), "float32")
        results.append([y, *layer.get_weights()])
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5 if dtype == "float32" else 0.04)


def test_batch_norm_leaves_masked_frames_out_of_its_statistics():
    (x,), mask = normal((2, 5, 3)), np.arange(10).reshape(2, 5) % 2 == 0
    ours, theirs = (
        kind()(x, training=True, mask=ops.array(mask))
        for kind in (BatchNorm, keras.layers.BatchNormalization)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_dropout_shares_its_mask_along_the_axes_that_noise_shape_names():
    kept = masks(Dropout(0.5, noise_shape=(1, 1, 1, 16), seed=1))
    assert (kept == kept[0]).all() and 0 < kept[0].sum() < 16


def test_the_gate_in_bfloat16_follows_equation_6():
    arrays = [np.round(8 * array) / 8 for array in normal((3, 4), (3, 4))]  # which bfloat16 holds exactly
    layer = Gate(dtype="mixed_bfloat16")
    assert_matches(lambda *maps: ops.cast(layer(list(maps)), "float32"), oracle.gate, *arrays, tolerance=0.02)


def test_without_its_substitutes_a_model_gives_the_same_scores():
    model = build_model("rescapsnet", 2, frames=16, bands=16, filters=4, precision="float32")
    model.set_weights(random_weights(model))
    plain, (x,) = without_substitutes(model), normal((2, 16, 16))
    assert not [layer for layer in plain.layers if ".fast" in type(layer).__module__]
    np.testing.assert_allclose(plain(x)["frames"], model(x)["frames"], atol=1e-5)
