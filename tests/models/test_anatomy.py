import keras
import numpy as np
import pytest

from rescaps_lib.layers import EventCapsules, Squash
from rescaps_lib.models import MODELS, build_model
from rescaps_lib.models.anatomy import flops, gradient, layer_table, layers_of, look_inside


@pytest.fixture(scope="module")
def rescapsnet():
    return build_model("rescapsnet", n_classes=10)


@pytest.mark.parametrize("name", MODELS)
def test_the_table_holds_every_parameter_of_every_model(name):
    model = build_model(name, n_classes=3, frames=200)
    table = layer_table(model)
    assert table["parameters"].sum() == model.count_params()
    assert table["trainable"].sum() == sum(np.prod(weight.shape) for weight in model.trainable_weights)
    costly = table["flops"] > 0
    assert (costly == (table["parameters"] > 0) & ~table["layer"].str.contains("Norm")).all()


def test_rescapsnets_flops_equal_a_count_by_hand(rescapsnet):
    totals = layer_table(rescapsnet).groupby("layer")["flops"].sum()
    wide = 3 * 3 * 64 * 64
    blocks = 240 * 64 * 2 * (3 * 3 * 64 + wide) + 120 * 32 * 4 * wide + 60 * 16 * 4 * wide
    assert totals["Conv2D"] == 2 * (blocks + 30 * 4 * wide) == pytest.approx(3.7e9, rel=0.01)
    assert totals["EventCapsules"] == 2 * 30 * (20_480 + (3 + 2) * 64 * 10 * 8)
    assert totals["Bidirectional"] == 2 * 30 * 2 * 3 * (80 + 64) * 64
    assert totals["Dense"] == 2 * 30 * 128 * 10


def test_attention_also_pays_for_each_pair_of_frames():
    x = keras.Input((5, 12))
    layer = keras.layers.MultiHeadAttention(num_heads=3, key_dim=2)
    layer(x, x)
    assert flops(layer) == 2 * (4 * 5 * 12 * 6 + 2 * 5 * 5 * 6)


def test_the_table_gives_shapes_in_the_order_of_the_data(rescapsnet):
    shapes = layer_table(rescapsnet).query("layer in ['MaxPooling2D', 'Squash', 'EventCapsules']")["shape"]
    assert list(shapes) == [(120, 32, 64), (60, 16, 64), (30, 8, 64), (30, 64, 4), (30, 10, 8)]
    assert [layer.forward_layer.units for layer in layers_of(rescapsnet, keras.layers.Bidirectional)] == [64]


def test_inner_values_are_those_that_the_model_uses():
    model = build_model("capsnet", n_classes=3, frames=4, bands=8, precision="bfloat16")
    (squash,), (routing,) = layers_of(model, Squash), layers_of(model, EventCapsules)
    windows = np.random.default_rng(0).standard_normal((2, 4, 8)).astype(np.float32)
    found = look_inside(model, {"s": squash.input, "u": squash.output, "v": routing.output}, windows)
    assert {value.dtype for value in found.values()} == {np.dtype("float32")}
    squared = np.square(found["s"]).sum(axis=-1)
    np.testing.assert_allclose(np.linalg.norm(found["u"], axis=-1), squared / (1 + squared), atol=1e-4)
    lengths = np.linalg.norm(found["v"], axis=-1)[..., :3]
    np.testing.assert_allclose(lengths, model(windows)["frames"], atol=1e-3)
    np.testing.assert_array_equal(look_inside(model, squash.output, windows), found["u"])


def test_gradient_equals_the_derivative():
    x = np.linspace(-2, 2, 6).reshape(2, 3)
    np.testing.assert_allclose(gradient(keras.ops.sin, x), np.cos(x), atol=1e-6)
