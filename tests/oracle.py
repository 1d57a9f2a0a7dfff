"""The papers' equations in float64 NumPy: slow, obvious, and sharing nothing with the library.

Equation numbers are those of the ResCapsnet paper.
"""

from itertools import islice, pairwise

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def relu(x):
    return np.maximum(x, 0)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)


def length(v):
    return np.linalg.norm(v, axis=-1)


def squash(s):
    """Eq. 1 as Sabour et al. print it, with one ‖s‖ cancelled so that it holds at zero too."""
    norm = length(s)[..., None]
    return norm / (1 + norm**2) * s


def route(u, weights, iterations, step_size=None):
    """Eqs. 2–5 on ``(..., inputs, size)``. Returns each iteration's couplings and output capsules."""
    votes = np.einsum("ijdk,...ik->...ijd", weights, u)
    b = np.zeros(votes.shape[:-1])
    steps = []
    for _ in range(iterations):
        c = softmax(b)
        v = squash(np.einsum("...ij,...ijd->...jd", c, votes))
        agreement = np.einsum("...ijd,...jd->...ij", votes, v)
        b = b + agreement if step_size is None else (1 - step_size) * b + step_size * agreement
        steps.append((c, v))
    return steps


def event_capsules(u, weights, iterations, step_size=None):
    return route(u, weights, iterations, step_size)[-1][1]


def primary_capsules(maps, size):
    return squash(maps.reshape(*maps.shape[:2], -1, size))


def conv(x, kernel, bias, band_stride=1):
    """A convolution of ``(batch, frames, bands, maps)`` with "same" padding, any odd zero coming last."""
    _, frames, bands, _ = x.shape
    height, width = kernel.shape[:2]
    kept = -(-bands // band_stride)
    spare = (kept - 1) * band_stride + width - bands
    x = np.pad(x, [(0, 0), (height // 2, height // 2), (spare // 2, spare - spare // 2), (0, 0)])
    return bias + sum(
        x[:, t : t + frames, f::band_stride][:, :, :kept] @ kernel[t, f] for t, f in np.ndindex(height, width)
    )


def pool(x, frames, bands, reduce=np.max):
    return reduce(x.reshape(len(x), x.shape[1] // frames, frames, -1, bands, x.shape[3]), axis=(2, 4))


def batch_norm(x, gamma, beta, mean, variance, training=False):
    if training:
        rows = x.reshape(-1, x.shape[-1])
        mean, variance = rows.mean(axis=0), rows.var(axis=0)
    return gamma * (x - mean) / np.sqrt(variance + 0.001) + beta


def gate(content, attention):
    return content * sigmoid(attention)


def gru(x, kernel, recurrent_kernel, bias, activation):
    """Cho et al. 2014, with the reset gate applied before the recurrent product."""
    (w_z, w_r, w_h), (u_z, u_r, u_h), (b_z, b_r, b_h) = (
        np.split(weights, 3, axis=-1) for weights in (kernel, recurrent_kernel, bias)
    )
    states = [np.zeros((len(x), len(u_z)))]
    for x_t in x.swapaxes(0, 1):
        h = states[-1]
        z = sigmoid(x_t @ w_z + h @ u_z + b_z)
        r = sigmoid(x_t @ w_r + h @ u_r + b_r)
        states.append(z * h + (1 - z) * activation(x_t @ w_h + (r * h) @ u_h + b_h))
    return np.stack(states[1:], axis=1)


def bigru(x, *weights, activation=np.tanh, merge="concat"):
    """Eqs. 9–11, with the three weights of the forward direction first."""
    forward = gru(x, *weights[:3], activation)
    backward = gru(x[:, ::-1], *weights[3:], activation)[:, ::-1]
    return forward * backward if merge == "mul" else np.concatenate([forward, backward], axis=-1)


def softmax_pooling(y):
    """Eq. 12."""
    return (y * np.exp(y)).sum(axis=1) / np.exp(y).sum(axis=1)


def crossentropy(target, score):
    return -np.log(np.where(target, score, 1 - score)).mean(axis=-1)


def margin_loss(target, score):
    return np.where(target, relu(0.9 - score) ** 2, 0.5 * relu(score - 0.1) ** 2).sum(axis=-1)


def blur(x, half):
    return np.array([x[max(i - half, 0) : i + half + 1].mean(axis=0) for i in range(len(x))])


def split(x, halves):
    blurred = [x, *(blur(x, half) for half in halves)]
    return [*-np.diff(blurred, axis=0), blurred[-1]]


def patches(x, frames, edges):
    rows = np.split(x, len(x) // frames)
    return np.array([[row[:, low:high].mean() for low, high in pairwise(edges)] for row in rows])


def textures(x, frames):
    """Of one window."""
    edges = range(0, x.shape[1] + 4, 4)
    parts = [part.T for at_rate in split(x, (1, 4, 13, 40)) for part in split(at_rate.T, (1, 4))]
    energies = [np.log(patches(part**2, frames, edges) + 1e-4) for part in parts[:-1]]
    levels = patches(x, frames, edges)
    return np.hstack([*energies, levels - levels.mean(axis=1, keepdims=True)])


def swells(x, frames):
    """Of one window with 40 bands."""
    levels = patches(x, frames, [0, 1, 2, 3, 5, 7, 10, 14, 18, 23, 28, 34, 40])
    energies = [np.log(part**2 + 0.01) for part in split(levels, (1, 4, 13))[:-1]]
    backgrounds = [band[band <= band.mean()].mean() for band in levels.T]
    return np.hstack([*energies, levels - levels.mean(axis=1, keepdims=True), levels - backgrounds])


# The rest draw their weights from an iterator, in the order in which a saved detector holds them.


def gated_conv(x, weights, training=False):
    content, attention = conv(x, *islice(weights, 2)), conv(x, *islice(weights, 2))
    return batch_norm(gate(content, attention), *islice(weights, 4), training)


def gated_block(x, weights, training=False):
    return pool(gated_conv(gated_conv(x, weights, training), weights, training), 2, 2)


def cram_block(x, weights, training=False):
    y = relu(gated_conv(x, weights, training))  # Eq. 6
    z = gated_conv(y, weights, training)  # Eq. 7, where the released code has no ReLU
    return relu(pool(x + z, 2, 2))  # Eq. 8


def trunk(log_mels, weights, block, training=False):
    x = log_mels[..., None]
    for _ in range(3):
        x = block(x, weights, training)
    u = primary_capsules(relu(conv(x, *islice(weights, 2), band_stride=2)), size=4)
    return batch_norm(u, *islice(weights, 4), training)


def flatten(x):
    return x.reshape(*x.shape[:2], -1)


def rescapsnet(log_mels, weights, training=False):
    v = event_capsules(trunk(log_mels, weights, cram_block, training), next(weights), iterations=3)
    y = bigru(batch_norm(flatten(v), *islice(weights, 4), training), *islice(weights, 6))
    frames = sigmoid(y @ next(weights) + next(weights))
    return {"frames": frames, "clip": softmax_pooling(frames)}


def gccaps(log_mels, weights):
    u = trunk(log_mels, weights, gated_block)
    frames = length(event_capsules(u, next(weights), iterations=3))
    attention = sigmoid(flatten(u) @ next(weights) + next(weights))
    return {"frames": frames, "clip": (frames * attention).sum(axis=1) / attention.sum(axis=1)}


def capsnet_late(log_mels, weights):
    """The best row of the second paper's Table V. The three branches advance a layer at a time."""
    branches = [log_mels[..., None]] * 3
    for _ in range(2):
        branches = [relu(conv(x, *islice(weights, 2))) for x in branches]
        branches = [batch_norm(x, *islice(weights, 4)) for x in branches]
        branches = [pool(x, 1, 2, how) for x, how in zip(branches, (np.mean, np.max, np.max), strict=True)]
    branches = [primary_capsules(conv(x, *islice(weights, 2)), size=16) for x in branches]
    u = np.concatenate([batch_norm(x, *islice(weights, 4)) for x in branches], axis=2)
    lengths = length(event_capsules(u, next(weights), iterations=2, step_size=0.1))
    return {"frames": lengths[..., :-1], "clip": softmax_pooling(lengths[..., :-1])}


def texture(log_mels, weights, capsules=False):
    statistics = [np.hstack([textures(x, 50), swells(x, 50)]) for x in log_mels]
    x = batch_norm(np.array([np.hstack([x, blur(x, 3)]) for x in statistics]), *islice(weights, 4))
    x = x @ next(weights) + next(weights)
    if capsules:
        v = event_capsules(primary_capsules(x, size=8), next(weights), iterations=3)
        x = batch_norm(flatten(v), *islice(weights, 4))
    frames = sigmoid((x if capsules else np.tanh(x)) @ next(weights) + next(weights))
    return {"frames": frames, "clip": (frames**2).sum(axis=1) / frames.sum(axis=1)}
