"""Looking inside a model: what each layer costs, and what an output responds to."""

from collections.abc import Callable
from math import prod

import keras
import numpy as np
import pandas as pd
from keras import ops
from numpy.typing import ArrayLike, NDArray

from rescaps_lib.layers import EventCapsules
from rescaps_lib.layers.types import Tensor


def layer_table(model: keras.Model) -> pd.DataFrame:
    """A row for each layer, from the input to the output.

    Returns
    -------
    DataFrame
        ``layer``, its class's name; ``shape``, of its output for one window; ``parameters``, with batch
        norm's running statistics; ``trainable``, without them; and ``flops``, two for each multiply-add.

    Examples
    --------
    >>> from rescaps_lib import build_model
    >>> int(layer_table(build_model("rescapsnet", n_classes=10))["parameters"].sum())
    486810
    """
    return pd.DataFrame(
        {
            "layer": type(layer).__name__,
            "shape": layer.output.shape[1:],
            "parameters": layer.count_params(),
            "trainable": sum(prod(weight.shape) for weight in layer.trainable_weights),
            "flops": flops(layer),
        }
        for layer in model.layers
    )


def flops(layer: keras.Layer) -> int:
    """The arithmetic of one window's forward pass, with a multiply-add as two operations.

    Only sums of products count. Biases, activations, normalising and pooling are left out, as is usual.
    """
    kernels = sum(prod(weight.shape) for weight in layer.weights if weight.name.endswith("kernel"))
    _, *positions, _ = layer.output.shape
    if isinstance(layer, EventCapsules):
        votes = prod(layer.kernel.shape[:3])
        # Each iteration adds up the votes, and each but the last measures their agreement.
        return 2 * positions[0] * (kernels + (2 * layer.iterations - 1) * votes)
    if isinstance(layer, keras.layers.MultiHeadAttention):
        # Each frame is compared with every frame, and then takes a weighted sum of them.
        return 2 * positions[0] * (kernels + 2 * positions[0] * layer.num_heads * layer.key_dim)
    return 2 * prod(positions) * kernels


def gradient(function: Callable[[Tensor], Tensor], at: ArrayLike) -> NDArray[np.float32]:
    """The gradient of the sum of ``function``'s result, by the back end's automatic differentiation.

    Parameters
    ----------
    function
        From a tensor to a tensor, in ``keras.ops`` or Keras layers.
    at
        The input at which the gradient is taken.

    Returns
    -------
    ndarray
        The slope along each number of ``at``, in its shape.

    Examples
    --------
    >>> gradient(lambda x: x**2, [1, 3]).tolist()
    [2.0, 6.0]
    """
    x = ops.convert_to_tensor(np.asarray(at, np.float32))
    if keras.backend.backend() == "jax":
        import jax

        return np.asarray(jax.grad(lambda x: ops.sum(function(x)))(x))
    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(x)
        total = ops.sum(function(x))
    return ops.convert_to_numpy(tape.gradient(total, x))
