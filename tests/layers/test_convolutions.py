import keras
import numpy as np
import pytest
from keras import ops

from rescaps_lib.layers.fast import Conv1D, Conv2D
from rescaps_lib.models import MODELS, build_model
from tests.gradients import normal, random_weights, value_and_gradients, with_weights

KINDS = [(Conv1D, keras.layers.Conv1D, (8, 1024, 2)), (Conv2D, keras.layers.Conv2D, (8, 32, 32, 2))]


@pytest.mark.parametrize(("kind", "stock", "shape"), KINDS)
@pytest.mark.parametrize(("use_bias", "batch"), [(True, 8), (False, 8), (True, 1)])
def test_convolutions_equal_those_of_keras(kind, stock, shape, use_bias, batch):
    shape = (batch, *shape[1:])
    ours, theirs = (make(3, 3, strides=2, activation="relu", use_bias=use_bias) for make in (kind, stock))
    for layer in (ours, theirs):
        layer.build(shape)
    x, upstream = normal(shape, ours.compute_output_shape(shape))
    found, expected = (
        keras.tree.flatten(value_and_gradients(with_weights(layer), [x, *random_weights(ours)], upstream))
        for layer in (ours, theirs)
    )
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("kind", "stock", "shape"), KINDS)
@pytest.mark.parametrize("order", ["channels_last", "channels_first"])
def test_in_bfloat16_where_we_add_the_bias_ourselves_the_maps_are_those_of_keras(kind, stock, shape, order):
    shape = shape if order == "channels_last" else (shape[0], shape[-1], *shape[1:-1])
    (x,), maps = normal(shape), []
    for make in (kind, stock):
        layer = make(3, 3, strides=2, activation="relu", data_format=order, dtype="mixed_bfloat16")
        layer.build(shape)
        layer.set_weights(random_weights(layer))
        maps.append(np.asarray(ops.cast(layer(x), "float32")))
    assert maps[0].any()
    np.testing.assert_array_equal(*maps)


@pytest.mark.parametrize(("kind", "shape"), [(kind, shape) for kind, _, shape in KINDS])
def test_a_bias_gradient_in_bfloat16_keeps_the_small_terms_that_cancel_the_large(kind, shape, xla):
    layer = kind(4, 1, dtype="mixed_bfloat16")
    layer.build(shape)
    upstream = np.full((8192, 4), -(2.0**-9))
    upstream[::512] = 1
    convolve = with_weights(layer)
    _, (*_, gradient) = value_and_gradients(
        lambda *tensors: ops.cast(convolve(*tensors), "float32"),
        [*normal(shape), *random_weights(layer)],
        upstream.reshape(*shape[:-1], 4),
    )
    np.testing.assert_allclose(gradient, upstream.sum(axis=0), rtol=0.01)


@pytest.mark.skipif(keras.backend.backend() != "jax", reason="reads JAX's program")
@pytest.mark.parametrize("name", MODELS)
def test_no_gradient_of_any_model_is_summed_in_reduced_precision(name):
    import jax

    model = build_model(name, 2, precision="bfloat16")
    x, others = np.zeros((2, *model.input_shape[1:]), np.float32), model.non_trainable_variables

    def total(weights):
        return model.stateless_call(weights, others, x, training=True)[0]["clip"].sum()

    program = jax.jit(jax.grad(total)).lower([weight.value for weight in model.trainable_variables]).as_text()
    sums = [line for line in program.splitlines() if "applies stablehlo.add" in line]
    assert sums and not [line for line in sums if "bf16" in line]
