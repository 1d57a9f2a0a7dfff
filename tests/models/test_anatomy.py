import keras
import numpy as np
import pytest

from rescaps_lib.models import MODELS, build_model
from rescaps_lib.models.anatomy import flops, gradient, layer_table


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


def test_gradient_equals_the_derivative():
    x = np.linspace(-2, 2, 6).reshape(2, 3)
    np.testing.assert_allclose(gradient(keras.ops.sin, x), np.cos(x), atol=1e-6)
