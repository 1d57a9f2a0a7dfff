"""The back-end-specific short cuts of the layers. Each gives the same numbers as the plain code.

JAX, and TensorFlow on a GPU, compile a whole step with XLA. On a CPU that would lose oneDNN's
convolutions, which are much faster than XLA's, so there only the arithmetic between them is compiled.
"""

import logging
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

import keras
from keras import ops

from rescaps_lib.support.hardware import gpus

Tensor = Any


def on_tensorflow_cpu() -> bool:
    return keras.backend.backend() == "tensorflow" and not gpus()


def tracing_for_cpu() -> bool:
    """Whether TensorFlow is building a graph for the CPU. A one-off call is over before it could compile."""
    if not on_tensorflow_cpu():
        return False
    import tensorflow as tf

    return tf.inside_function()


def trace(function: Callable[..., Any], *, jit_compile: bool) -> Callable[..., Any]:
    """``tf.function``, without its warning that several models or shapes have each been traced."""
    import tensorflow as tf

    tf.get_logger().addFilter(_is_not_about_retracing)
    return tf.function(function, jit_compile=jit_compile, autograph=False)


def _is_not_about_retracing(record: logging.LogRecord) -> bool:
    return "tf.function retracing" not in record.getMessage()


def fused(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Run a function of tensors, and its gradient, each in one pass over memory.

    Positional arguments are tensors and keyword arguments are constants. The gradient computes the
    function again, which is cheaper than keeping everything that it made along the way.
    """

    @cache
    def compile_with(**constants: Any) -> Callable[..., Tensor]:
        import tensorflow as tf

        plain = partial(function, **constants)
        compiled = partial(trace, jit_compile=True)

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


@fused
def multiply(a: Tensor, b: Tensor) -> Tensor:
    return a * b


@fused
def add_up_in_a_loop(a: Tensor, b: Tensor, *, axis: int) -> Tensor:
    a, b = ops.moveaxis(a, axis, 0), ops.moveaxis(b, axis, 0)
    total = ops.fori_loop(1, a.shape[0], lambda i, total: total + a[i] * b[i], a[0] * b[0])
    return ops.expand_dims(total, axis)


@fused
def add_up_term_by_term(a: Tensor, b: Tensor, *, axis: int) -> Tensor:
    terms = zip(ops.unstack(a, axis=axis), ops.unstack(b, axis=axis), strict=True)
    return ops.expand_dims(sum(x * y for x, y in terms), axis)


def sum_of_products(full: Tensor, shared: Tensor, *, over: int, shared_along: int) -> Tensor:
    """``sum(full * shared, over, keepdims=True)``, where ``shared`` has length 1 along one other axis.

    XLA's CPU code for a sum over a broadcast is ten times slower than adding its terms one at a time.
    The gradient needs the same care: it is the same sum with the two axes swapped.
    """
    if gpus():
        return ops.sum(full * shared, axis=over, keepdims=True)

    def along(axis: int, a: Tensor, b: Tensor) -> Tensor:
        return (add_up_term_by_term if a.shape[axis] <= 16 else add_up_in_a_loop)(a, b, axis=axis)

    @ops.custom_gradient
    def total(full: Tensor, shared: Tensor) -> tuple[Tensor, Callable[..., tuple[Tensor, Tensor]]]:
        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
            return multiply(upstream, shared), along(shared_along, full, upstream)

        return along(over, full, shared), gradient

    return total(full, shared)


def stored(x: Tensor) -> Tensor:
    """``x``, in memory in its own type. On JAX, XLA would otherwise keep it as float32: twice the traffic."""
    if keras.backend.backend() != "jax":
        return x
    import jax

    return jax.lax.optimization_barrier(x)
