"""New examples from old ones, so that a model cannot learn its few training sounds by heart."""

import numpy as np

from rescaps_lib.features import FrontEnd
from rescaps_lib.recipes import Augmentation
from rescaps_lib.training.examples import Examples


def augment(batch: Examples, how: Augmentation, front_end: FrontEnd, rng: np.random.Generator) -> Examples:
    """Change each window of a batch of raw log-mels, and its targets with it."""
    count, length, _ = batch.log_mels.shape
    stride = length // batch.frames.shape[1]

    # Start anywhere, play faster or slower, and loop round.
    speeds = np.exp(rng.uniform(-how.stretch, how.stretch, (count, 1)))
    times = (rng.integers(length, size=(count, 1)) + speeds * np.arange(length)).astype(int) % length
    windows = np.arange(count)[:, None]
    features = batch.log_mels[windows, times].astype(np.float32)
    log_mels, encoded = front_end.apart(features)
    bands = log_mels.shape[-1]
    frames, tags = batch.frames[windows, times[:, stride // 2 :: stride] // stride], batch.tags

    shifts = rng.integers(-how.band_shift, how.band_shift + 1, size=(count,))
    for window, shift in zip(log_mels, shifts, strict=True):
        window[:] = window[:, np.clip(np.arange(bands) + shift, 0, bands - 1)]

    # Another distance and another microphone: a gain, and a smooth curve over the bands.
    curves = np.cos(np.pi * np.arange(4)[:, None] * np.linspace(0, 1, bands))
    sizes = rng.uniform(-1, 1, (count, 4)) * [how.gain_db, how.tilt_db, how.tilt_db / 2, how.tilt_db / 3]
    log_mels += (front_end.decibel * sizes @ curves).astype(np.float32)[:, None]

    # On a log scale the sum of two sounds is close to the louder of them. It has the labels of both.
    partners = np.where(rng.random(count) < how.mixing, rng.permutation(count), np.arange(count))
    log_mels[:], tags, frames = (np.maximum(x, x[partners]) for x in (log_mels, tags, frames))
    encoded[:] = (encoded + encoded[partners]) / 2  # as in mixup: the encoder is not run again

    firsts, widths = rng.integers(bands, size=(count,)), rng.integers(how.masked_bands + 1, size=(count,))
    for window, first, width in zip(log_mels, firsts, widths, strict=True):
        window[:, first : first + width] = window[:, first : first + width].mean(axis=0)
    return Examples(features, tags, frames, batch.strong & batch.strong[partners])
