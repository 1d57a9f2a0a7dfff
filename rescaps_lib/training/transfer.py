"""Starting a run from another run's weights."""

from pathlib import Path

import keras

from rescaps_lib.detector import SHIPPED, Detector
from rescaps_lib.support.errors import InputError

SHIPPED_BY_MODEL = {"compact": "default", "rescapsnet": "rescapsnet-esc10"}


def load_pretrained(start_from: str | Path, model: str | None) -> Detector:
    """The detector of a run, which must be of any ``model`` that is named. "shipped" has learned ESC-10."""
    is_shipped = start_from == "shipped"
    pretrained = Detector.load(
        SHIPPED / SHIPPED_BY_MODEL.get(str(model), "default") if is_shipped else start_from
    )
    if model and pretrained.model != model:
        raise InputError(f"The weights of {start_from} are those of {pretrained.model}, not of {model}.")
    return pretrained


def copy_weights(pretrained: Detector, model: keras.Model, classes: tuple[str, ...]) -> None:
    """Copy every layer that fits. With other classes, even just as many, the output layer stays fresh."""
    sources, targets = (
        [one for one in each.layers if one.weights] for each in (pretrained.network.model, model)
    )
    if list(map(type, sources)) != list(map(type, targets)):
        raise InputError("The run to start from has other layers: leave the model's options as they were.")
    for source, layer in zip(sources, targets, strict=True):
        fits = [weight.shape for weight in source.weights] == [weight.shape for weight in layer.weights]
        if fits and (classes == pretrained.classes or layer.output is not model.output["frames"]):
            layer.set_weights(source.get_weights())
