"""A reader's own Keras model: giving it the outputs that ours have, and storing it as plain data."""

import hashlib
import json
import re
import sys
from typing import Any

import keras
import numpy as np

from rescaps_lib.layers import ClipPooling
from rescaps_lib.models.parts import with_loss_scaling
from rescaps_lib.support.errors import InputError

PLAIN_DATA = {"__keras_tensor__", "__tuple__", "__slice__", "__ellipsis__", "__numpy__", "__tensor__"}
KERAS_MODULES = r"keras(\.(layers|initializers|regularizers|constraints|src\.(ops\.\w+|models\.functional)))?"
KERAS_KINDS = (
    keras.Operation,
    keras.Initializer,
    keras.Regularizer,
    keras.constraints.Constraint,
    keras.DTypePolicy,
)
RUN_CODE_OR_READ_FILES = r"Lambda|TFSMLayer|TorchModuleWrapper|JaxLayer|FlaxLayer|\w+Lookup|TextVectorization"


def trainable_copy(model: keras.Model, n_classes: int) -> keras.Model:
    """A copy of a reader's model, with its weights, whose outputs are "frames" and "clip".

    The copy is made as a saved detector is loaded, so what could not be loaded is refused before it trains.
    """
    if not getattr(model, "inputs", None) or len(model.inputs) != 1:
        raise InputError("The model must be built on one keras.Input((frames, bands)).")
    (log_mels,) = model.inputs
    if len(log_mels.shape) != 3 or None in log_mels.shape[1:]:
        raise InputError(f"The model's input must be (batch, frames, bands), not {log_mels.shape}.")
    name = re.sub(r"(functional|sequential)(_\d+)?$", "custom", model.name)
    whole = keras.Model(log_mels, _named_outputs(model, n_classes), name=name)
    copy = from_architecture(architecture_of(whole))
    copy.set_weights(whole.get_weights())
    noise = np.random.default_rng(0).normal(0, 3, (2, *log_mels.shape[1:]))
    if not all(np.all((scores >= 0) & (scores <= 1.001)) for scores in copy.predict_on_batch(noise).values()):
        raise InputError("The model's scores must lie between 0 and 1. End it with a sigmoid.")
    return with_loss_scaling(copy)


def _named_outputs(model: keras.Model, n_classes: int) -> dict[str, Any]:
    outputs = model.outputs[0] if isinstance(model, keras.Sequential) else model.output
    if isinstance(outputs, keras.KerasTensor) and len(outputs.shape) == 2:  # a tagger: a window is one frame
        outputs = {"clip": outputs, "frames": keras.ops.expand_dims(outputs, 1)}
    outputs = dict(outputs) if isinstance(outputs, dict) else {"frames": outputs}
    shape: Any = getattr(outputs.get("frames"), "shape", ())
    if (
        len(shape) != 3
        or not shape[1]
        or shape[2] != n_classes
        or outputs.keys() - {"frames", "clip", "background"}
    ):
        raise InputError(
            f"The data has {n_classes} classes, so the model must give (batch, frames, {n_classes}) scores, "
            f'alone or as "frames" in a dictionary with "clip". It gives {model.output_shape}.'
        )
    if "clip" not in outputs:
        outputs["clip"] = ClipPooling("linear", dtype="float32")(outputs["frames"])
    return outputs


def architecture_of(model: keras.Model) -> dict[str, Any]:
    """A model's layers and their connections, as JSON data."""
    text = json.dumps(keras.saving.serialize_keras_object(model))
    return json.loads(
        text, object_hook=lambda entry: {k: v for k, v in entry.items() if k != "compile_config"}
    )


def digest_of(architecture: dict[str, Any]) -> str:
    """A hash that ignores the names that Keras makes up, which depend on what else a process has built."""
    names: dict[str, int] = {}

    def without_identity(entry: dict[str, Any]) -> dict[str, Any]:
        names.setdefault(json.dumps(entry.get("name")), len(names))
        return {key: value for key, value in entry.items() if key != "shared_object_id"}

    text = json.dumps(json.loads(json.dumps(architecture), object_hook=without_identity))
    numbered = re.sub(r'"[^"]*":?', lambda found: str(names.get(found[0], found[0])), text)
    return hashlib.sha256(numbered.encode()).hexdigest()[:16]


def from_architecture(architecture: dict[str, Any]) -> keras.Model:
    """Build a model, with fresh weights. It may be a stranger's, so every part must be known to be safe."""
    return keras.saving.deserialize_keras_object(json.loads(json.dumps(architecture), object_hook=_checked))


def _checked(entry: dict[str, Any]) -> dict[str, Any]:
    name, module = entry.get("class_name"), str(entry.get("module"))
    if name is None or name in PLAIN_DATA:
        return entry
    registered = keras.saving.get_custom_objects()  # code that this process has imported already
    if name == "function":
        name = str(entry.get("config"))
        is_activation = module in ("builtins", "keras.activations") and hasattr(keras.activations, name)
        is_safe = name in registered or (is_activation and name not in ("get", "serialize", "deserialize"))
    elif re.fullmatch(KERAS_MODULES, module):
        kind = getattr(sys.modules.get(module), name, None)
        is_safe = isinstance(kind, type) and issubclass(kind, KERAS_KINDS)
    else:
        is_safe = (
            "module" in entry
            and getattr(registered.get(entry.get("registered_name")), "__name__", "") == name
        )
    if not is_safe or re.fullmatch(RUN_CODE_OR_READ_FILES, name):
        raise InputError(
            f"{name!r} is neither one of Keras's plain layers nor a registered one. Put the code in a layer "
            "under @keras.saving.register_keras_serializable(), and import it before training or loading."
        )
    return entry
