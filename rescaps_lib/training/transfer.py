"""Starting a run from another run's weights."""

from pathlib import Path

import keras

from rescaps_lib.detector import Detector
from rescaps_lib.support.errors import InputError


def load_donor(start_from: str | Path, model: str) -> Detector:
    """The detector of a run of ``model``. "shipped" is the one that learned ESC-10's sounds."""
    if start_from == "shipped":
        donor = Detector.rescapsnet("esc10") if model == "rescapsnet" else Detector.load()
    else:
        donor = Detector.load(start_from)
    if donor.model != model:
        raise InputError(f"The weights of {start_from} are those of {donor.model}, not of {model}.")
    return donor


def copy_weights(donor: Detector, model: keras.Model, classes: tuple[str, ...]) -> None:
    """Copy every layer that fits. With other classes, even just as many, the output layer stays fresh."""
    if len(model.weights) != len(donor.members[0]):
        raise InputError("The run to start from has other layers: leave the model's options as they were.")
    values = iter(donor.members[0])
    for layer in model.layers:
        stored = [next(values) for _ in layer.weights]
        fits = [array.shape for array in stored] == [tuple(weight.shape) for weight in layer.weights]
        if fits and (classes == donor.classes or layer.output is not model.output["frames"]):
            layer.set_weights(stored)
