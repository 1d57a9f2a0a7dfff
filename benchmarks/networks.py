"""Training steps and predictions, ours and plain Keras's. Each function returns seconds."""

from dataclasses import replace
from time import perf_counter

import keras
import numpy as np

from benchmarks.timing import seconds
from rescaps_lib.annotations.events import event_table
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.detector.network import Network
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.layers.fast import without_substitutes
from rescaps_lib.models import build_model
from rescaps_lib.recipes import RECIPES
from rescaps_lib.support.hardware import gpus
from rescaps_lib.training import Batches, Examples, compile_by, fit

CLASSES = {"rescapsnet": 17, "capsnet-late": 6, "compact": 10, "compact-caps": 10}
CPU_STEPS = {"rescapsnet": 3}
DCASE_CLIPS = 51_172
rng = np.random.default_rng(0)


def plain_model(name: str, n_classes: int) -> keras.Model:
    """The library's model with its substitutes off: Keras's layers and the plain equations, in float32."""
    return without_substitutes(build_model(name, n_classes, precision="float32"))


def plain_step(name: str) -> float:
    return step(plain_model(name, CLASSES[name]))


def our_step(name: str, precision: str = "auto", clips: int = 440, steps: int | None = None) -> float:
    return step(build_model(name, CLASSES[name], precision=precision), clips, steps)


def step(model: keras.Model, clips: int = 440, steps: int | None = None) -> float:
    """A step as ``rescaps train`` takes it, on generated clips: the median of some epochs of ``steps``."""
    steps = steps or (128 if gpus() else CPU_STEPS.get(model.name, 20))
    recipe = replace(RECIPES[model.name], epochs=4, fewest_steps=steps)
    dataset = generated(clips, model, recipe.front_end)
    batches = Batches(dataset, model, recipe=recipe, labels="weak" if recipe.balanced else "strong")
    batches.examples = Examples._make(field[: steps * recipe.batch_size] for field in batches.examples)
    batches.start_epoch(1)
    ends: list[float] = []
    compile_by(recipe, model)
    fit(model, batches, [keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(perf_counter()))])
    return float(np.median(np.diff(ends))) / steps  # which leaves out the first epoch, and its compiling


def our_thirty_epochs() -> float:
    """Thirty times one whole epoch at the size of DCASE 2017 Task 4."""
    steps = -(-DCASE_CLIPS // RECIPES["rescapsnet"].batch_size)
    return 30 * steps * our_step("rescapsnet", clips=DCASE_CLIPS, steps=steps)


def generated(clips: int, model: keras.Model, front_end: str) -> Dataset:
    """Noise in place of log-mels. Each clip has memory of its own, as a loaded one has."""
    n_classes = CLASSES[model.name]
    noise = rng.standard_normal((64, *model.input_shape[1:])).astype(np.float16)
    names, classes = tuple(map(str, range(clips))), tuple(map(str, range(n_classes)))
    labels = event_table((name, None, None, classes[i % n_classes]) for i, name in enumerate(names))
    features = [noise[i % len(noise)].copy() for i in range(clips)]
    split = Split(names, features, np.full(clips, 10.0), labels, np.ones(clips, bool))
    return Dataset("generated", classes, FRONT_ENDS[front_end], split, split, split, "", "weak")


def plain_prediction() -> float:
    model, x = plain_model("rescapsnet", 17), rng.standard_normal((44, 240, 64), np.float32)
    return seconds(lambda: model.predict_on_batch(x))


def our_prediction() -> float:
    network, x = Network(build_model("rescapsnet", 17)), rng.standard_normal((44, 240, 64), np.float32)
    return seconds(lambda: network(x))


def plain_detection(path: str, members: int) -> float:
    """``librosa.load``, its log-mels, and ``members`` plain networks on windows that do not overlap."""
    import librosa

    samples, rate = librosa.load(path, sr=16_000)
    mels = librosa.feature.melspectrogram(y=samples, sr=rate, n_fft=1024, hop_length=664, n_mels=64, power=1)
    windows = librosa.amplitude_to_db(mels).T[: mels.shape[1] // 240 * 240].reshape(-1, 240, 64)
    model = plain_model("rescapsnet", 10)
    for _ in range(members):
        model.predict(windows, batch_size=44, verbose=0)
    return 0.0  # the whole process is what is timed
