"""Training steps and predictions, ours and plain Keras's. Each function returns seconds."""

from dataclasses import replace

import keras
import numpy as np

from benchmarks.plain import PLAIN
from benchmarks.timing import seconds
from rescaps_lib.annotations.events import event_table
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.detector.network import Network
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.models import build_model
from rescaps_lib.recipes import RECIPES
from rescaps_lib.support.hardware import gpus
from rescaps_lib.training import prepare
from rescaps_lib.training.examples import draw_batches

CLASSES = {"rescapsnet": 17, "capsnet-late": 6, "compact": 10, "compact-caps": 10}
DCASE_CLIPS = 51_172
rng = np.random.default_rng(0)


def plain_step(name: str) -> float:
    model, batch = PLAIN[name](CLASSES[name]), RECIPES[name].batch_size
    model.compile("adam", "binary_crossentropy")
    steps = 30 if gpus() else 1
    x = rng.standard_normal((steps * batch, *model.input_shape[1:]), np.float32)
    y = (rng.random((steps * batch, *model.output_shape[1:])) < 0.15).astype(np.float32)
    single = seconds(lambda: model.train_on_batch(x[:batch], y[:batch]), repeats=3)
    if not gpus():
        return single
    # On a GPU, ``fit`` can hide the time between steps. The baseline is whichever is faster.
    return min(single, seconds(lambda: model.fit(x, y, batch_size=batch, verbose=0), repeats=2) / steps)


def our_step(name: str, precision: str = "auto", clips: int = 440, steps: int | None = None) -> float:
    """A step as ``rescaps train`` takes it, on ``clips`` generated clips. ``steps=0`` is a whole epoch."""
    recipe = RECIPES[name]
    network = Network(build_model(name, CLASSES[name], precision=precision))
    dataset = generated(clips, network, CLASSES[name], recipe.front_end)
    _, stepper = prepare(name, {}, network, dataset, recipe, "weak" if recipe.balanced else "strong")
    epoch = draw_batches(np.asarray(stepper.examples.tags), replace(recipe, fewest_steps=128), rng)
    batches = epoch[: (128 if gpus() else 1) if steps is None else steps or None]
    list(stepper.run(batches[:1], recipe.learning_rate))
    repeats = 1 if len(batches) > 128 else 5
    return seconds(
        lambda: list(stepper.run(batches, recipe.learning_rate)), repeats=repeats, warm_up=False
    ) / len(batches)


def our_thirty_epochs() -> float:
    """Thirty times one whole epoch at the size of DCASE 2017 Task 4."""
    steps = -(-DCASE_CLIPS // RECIPES["rescapsnet"].batch_size)
    return 30 * steps * our_step("rescapsnet", clips=DCASE_CLIPS, steps=0)


def generated(clips: int, network: Network, n_classes: int, front_end: str) -> Dataset:
    """Noise in place of log-mels. Each clip has memory of its own, as a loaded one has."""
    noise = rng.standard_normal((64, network.frames, network.bands)).astype(np.float16)
    names, classes = tuple(map(str, range(clips))), tuple(map(str, range(n_classes)))
    labels = event_table((name, None, None, classes[i % n_classes]) for i, name in enumerate(names))
    features = [noise[i % len(noise)].copy() for i in range(clips)]
    split = Split(names, features, np.full(clips, 10.0), labels, np.ones(clips, bool))
    return Dataset("generated", classes, FRONT_ENDS[front_end], split, split, split, "", "weak")


def plain_prediction() -> float:
    model, x = PLAIN["rescapsnet"](17), rng.standard_normal((44, 240, 64), np.float32)
    return seconds(lambda: model.predict_on_batch(x))


def our_prediction() -> float:
    network, x = Network(build_model("rescapsnet", 17)), rng.standard_normal((44, 240, 64), np.float32)
    members = [network.model.get_weights()]
    return seconds(lambda: network(members, x))


def plain_detection(path: str, members: int) -> float:
    """``librosa.load``, its log-mels, and ``members`` plain networks on windows that do not overlap."""
    import librosa

    samples, rate = librosa.load(path, sr=16_000)
    mels = librosa.feature.melspectrogram(y=samples, sr=rate, n_fft=1024, hop_length=664, n_mels=64, power=1)
    windows = librosa.amplitude_to_db(mels).T[: mels.shape[1] // 240 * 240].reshape(-1, 240, 64)
    model: keras.Model = PLAIN["rescapsnet"](10)
    for _ in range(members):
        model.predict(windows, batch_size=44, verbose=0)
    return 0.0  # the whole process is what is timed
