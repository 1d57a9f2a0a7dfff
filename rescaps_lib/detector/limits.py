"""What a saved detector may ask for. It may be a stranger's, so it is checked before memory is spent."""

import math
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.datasets.folder import MOST_CLASSES
from rescaps_lib.detector.network import Weights
from rescaps_lib.support.errors import InputError

MOST_MEMBERS = 100
MOST_ITEMS = 8  # in an option that is a list
LARGEST_OPTIONS = {"frames": 4096, "bands": 1024, "filters": 512, "iterations": 32, "kernels": 64}
LARGEST_OTHER_OPTION = 1024
LARGEST_MAPS = 2**25  # numbers that one layer makes of one window; the papers' models need 2**20


def check_settings(settings: dict[str, Any]) -> None:
    """Refuse a ``detector.json`` that makes no sense, or whose model is past the limits."""
    classes = settings["classes"]
    if not isinstance(classes, list) or not all(isinstance(name, str) and name for name in classes):
        raise InputError("its classes are not a list of names.")
    if not 1 <= len(set(classes)) == len(classes) <= MOST_CLASSES:
        raise InputError(f"it must have from 1 to {MOST_CLASSES:,} classes, all different.")
    thresholds = settings["tag_thresholds"]
    if len(thresholds) != len(classes) or not all(
        0 <= threshold <= 1 for threshold in [*thresholds, settings["tag_floor"]]
    ):
        raise InputError("it must have a tag threshold from 0 to 1 for each class.")
    means, deviations = settings["band_means"], settings["band_deviations"]
    if not all(map(math.isfinite, means + deviations)) or min(deviations) <= 0:
        raise InputError("its band statistics must be finite, with deviations above 0.")
    for name, value in (settings["options"] or {}).items():
        _check_option(name, value)


def _check_option(name: str, value: Any) -> None:
    largest = LARGEST_OPTIONS.get(name, LARGEST_OTHER_OPTION)
    if isinstance(value, int | float) and not 0 <= value <= largest:
        raise InputError(f"its option {name!r} must be from 0 to {largest}, not {value}.")
    if isinstance(value, list | dict):
        if isinstance(value, dict) or len(value) > MOST_ITEMS:
            raise InputError(f"its option {name!r} must be a list of at most {MOST_ITEMS} items.")
        for item in value:
            _check_option(name, item)


def members_of(stacks: list[NDArray[Any]]) -> list[Weights]:
    """Each set of weights, from arrays that have the sets on their first axis."""
    if not stacks or not all(1 <= len(stack) == len(stacks[0]) <= MOST_MEMBERS for stack in stacks):
        raise InputError(f"it must have from 1 to {MOST_MEMBERS} whole sets of weights.")
    if not all(stack.dtype.kind == "f" and np.isfinite(stack).all() for stack in stacks):
        raise InputError("its weights are not all numbers.")
    return [list(member) for member in zip(*(stack.astype(np.float32) for stack in stacks), strict=True)]


def check_size(model: keras.Model) -> None:
    """Refuse a model that needs too much memory."""
    if model.input_shape[1] > LARGEST_OPTIONS["frames"] or _largest_maps(model) > LARGEST_MAPS:
        raise InputError("its frames, bands and filters together need too much memory.")


def check_fit(model: keras.Model, weights: Weights) -> None:
    """Refuse a model that the weights do not fit."""
    if [array.shape for array in weights] != [tuple(weight.shape) for weight in model.weights]:
        raise InputError("its weights do not fit its model.")


def _largest_maps(step: keras.Operation) -> int:
    if isinstance(step, keras.Function):
        return max(map(_largest_maps, step.operations))
    outputs = keras.tree.flatten(step.outputs if isinstance(step, keras.Sequential) else step.output)
    return max(math.prod(filter(None, tensor.shape)) for tensor in outputs)
