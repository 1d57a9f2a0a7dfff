"""Routing with the frames on the last axis, along which the processor's vectors run."""

from collections.abc import Callable

import keras
from keras import ops

from rescaps_lib.layers import capsules
from rescaps_lib.layers.capsules import squash
from rescaps_lib.layers.fast.compiling import fused, on_cpu
from rescaps_lib.layers.types import Tensor

INPUTS, OUTPUTS, SIZE = range(3)  # the votes' axes i, j and d


@keras.saving.register_keras_serializable("rescaps.fast")
class EventCapsules(capsules.EventCapsules):
    """``layers.EventCapsules``, with its axes in another order while it works."""

    def call(self, u: Tensor, training: bool = False) -> Tensor:
        # A prediction that TensorFlow does not compile is just as quick with ordinary operations.
        by_terms = on_cpu() and (training or keras.backend.backend() == "jax")
        total, share = (sum_by_terms, fused_couplings) if by_terms else (sum_of_products, couplings)
        keep, add = (1, 1) if self.step_size is None else (1 - self.step_size, self.step_size)
        n_inputs, n_outputs, size, input_size = self.kernel.shape
        n_frames, u = u.shape[1], ops.transpose(ops.reshape(u, (-1, n_inputs, input_size)), (1, 2, 0))
        votes = ops.reshape(self.kernel, (n_inputs, -1, input_size)) @ u  # Eq. 3
        votes = ops.reshape(votes, (n_inputs, n_outputs, size, -1))

        # While b is 0 every coupling is equal, so Eqs. 3 and 2 together are a single matrix product.
        side_by_side = ops.reshape(ops.transpose(self.kernel, (1, 2, 0, 3)), (n_outputs * size, -1))
        s = side_by_side / n_outputs @ ops.reshape(u, (n_inputs * input_size, -1))
        b, v = 0.0, squash(ops.reshape(s, (1, n_outputs, size, -1)), axis=SIZE)  # Eq. 1
        for _ in range(self.iterations - 1):
            b = keep * b + add * total(votes, v, over=SIZE, shared_along=INPUTS)  # Eq. 5
            s = total(votes, share(b), over=INPUTS, shared_along=SIZE)  # Eqs. 4 and 2
            v = squash(s, axis=SIZE)  # Eq. 1
        return ops.reshape(ops.transpose(v[0], (2, 0, 1)), (-1, n_frames, n_outputs, size))


def couplings(b: Tensor) -> Tensor:
    odds = ops.exp(b - ops.stop_gradient(ops.max(b, axis=OUTPUTS, keepdims=True)))
    return odds / ops.sum(odds, axis=OUTPUTS, keepdims=True)


fused_couplings = fused(couplings)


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
    """The sum along ``over``, where ``shared`` has length 1 along one other axis."""
    return ops.sum(full * shared, axis=over, keepdims=True)


def sum_by_terms(full: Tensor, shared: Tensor, *, over: int, shared_along: int) -> Tensor:
    """:func:`sum_of_products` for a CPU, where XLA is ten times as quick if it adds one term at a time.

    The gradient needs the same care: it is the same sum with the two axes swapped.
    """

    def along(axis: int, a: Tensor, b: Tensor) -> Tensor:
        return (add_up_term_by_term if a.shape[axis] <= 16 else add_up_in_a_loop)(a, b, axis=axis)

    @ops.custom_gradient
    def total(full: Tensor, shared: Tensor) -> tuple[Tensor, Callable[..., tuple[Tensor, Tensor]]]:
        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
            return multiply(upstream, shared), along(shared_along, full, upstream)

        return along(over, full, shared), gradient

    return total(full, shared)
