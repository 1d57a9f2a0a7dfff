"""Compiling a function by itself, where the whole step is not compiled.

JAX, and TensorFlow on a GPU, compile a whole step with XLA. On a CPU that would lose oneDNN's
convolutions, which are much faster than XLA's, so there only the arithmetic between them is compiled.
"""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.types import Tensor
from rescaps_lib.support.hardware import gpus


def on_cpu() -> bool:
    """Whether to take the paths that suit a CPU. TensorFlow under XLA takes a GPU's, wherever it runs."""
    if keras.backend.backend() != "tensorflow":
        return not gpus()
    import tensorflow as tf

    return not gpus() and tf.__internal__.get_enclosing_xla_context() is None


def tracing_for_cpu() -> bool:
    """Whether TensorFlow is building a graph for the CPU. A one-off call is over before it could compile."""
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return tf.inside_function() and on_cpu()


def eagerly_on_cpu() -> bool:
    """Whether TensorFlow is running each operation on the CPU as it comes."""
    return keras.backend.backend() == "tensorflow" and on_cpu() and not tracing_for_cpu()


def fused(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Run a function of tensors, and its gradient, each in one pass over memory.

    Positional arguments are tensors and keyword arguments are constants. The gradient computes the
    function again, which is cheaper than keeping everything that it made along the way.
    """

    @cache
    def compile_with(**constants: Any) -> Callable[..., Tensor]:
        import tensorflow as tf

        plain = partial(function, **constants)
        compiled = tf.function(jit_compile=True, autograph=False)

        @compiled
        def forward(*tensors: Tensor) -> Tensor:
            return plain(*tensors)

        @compiled
        def backward(upstream: Tensor, *tensors: Tensor) -> list[Tensor]:
            with tf.GradientTape() as tape:
                tape.watch([tensor for tensor in tensors if tensor.dtype.is_floating])
                result = plain(*tensors)
            return tape.gradient(result, list(tensors), upstream)

        return tf.custom_gradient(lambda *tensors: (forward(*tensors), lambda up: backward(up, *tensors)))

    @wraps(function)
    def call(*arrays: Tensor, **constants: Any) -> Tensor:
        tensors = [ops.convert_to_tensor(array) for array in arrays]
        if tracing_for_cpu():
            return compile_with(**constants)(*tensors)
        return function(*tensors, **constants)

    return call
