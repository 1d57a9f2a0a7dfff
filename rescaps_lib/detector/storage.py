"""A detector's two files. They may be a stranger's, so nothing in them runs, and ``limits`` checks them."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np

from rescaps_lib.decoding import Decoding
from rescaps_lib.detector.limits import check_fit, check_settings, check_size, members_of
from rescaps_lib.detector.network import Network, Weights
from rescaps_lib.features import front_end_from
from rescaps_lib.layers.migrations import by_direction
from rescaps_lib.models import build_model
from rescaps_lib.models.custom import architecture_of, from_architecture
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import replacing, write_text
from rescaps_lib.support.formats import FORMAT_VERSION, check_version, read_arrays, read_json
from rescaps_lib.support.hardware import POLICIES, resolve_precision

PLAIN_FIELDS = (
    "model",
    "options",
    "classes",
    "band_means",
    "band_deviations",
    "tag_thresholds",
    "tag_floor",
    "edge_seconds",
)


def write(detector: Any, folder: Path) -> None:
    """Write ``detector.json`` and ``weights.npz``."""
    settings = {
        "format_version": FORMAT_VERSION,
        **{name: getattr(detector, name) for name in PLAIN_FIELDS},
        "front_end": asdict(detector.front_end),
        "decoding": asdict(detector.decoding),
    }
    if detector.options is None:
        settings["architecture"] = architecture_of(detector.network.model)
    with replacing(folder / "weights.npz") as scratch:
        np.savez_compressed(scratch, *map(np.stack, zip(*detector.members, strict=True)))
    write_text(folder / "detector.json", json.dumps(settings, indent=1))


def read_settings(folder: Path) -> dict[str, Any]:
    """The contents of ``detector.json``, with any field that its version lacks."""
    if not (folder / "detector.json").is_file():
        raise InputError(f"{folder} is not a finished run: it has no detector.json.")
    return {"tag_floor": 0.0, "edge_seconds": 0.0} | check_version(
        read_json(folder / "detector.json"), folder
    )


def read_fields(folder: Path, settings: dict[str, Any], precision: str) -> dict[str, Any]:
    """The fields of the ``Detector`` in a folder."""
    check_settings(settings)
    fields = {name: _frozen(settings[name]) for name in PLAIN_FIELDS}
    fields |= {
        "front_end": front_end_from(settings["front_end"]),
        "decoding": Decoding(**settings["decoding"]),
    }
    members = members_of(read_arrays(folder / "weights.npz"))
    if settings["options"] is None:
        model = _custom_model(settings["architecture"], members, precision)
    else:
        model = build_model(fields["model"], len(fields["classes"]), precision=precision, **fields["options"])
        check_size(model)
        if settings["format_version"] == 1:
            members = [from_version_1(weights, model) for weights in members]
        check_fit(model, members[0])
    model.set_weights(members[0])
    return fields | {"network": Network(model, members[1:])}


def _custom_model(architecture: dict[str, Any], members: list[Weights], precision: str) -> keras.Model:
    def check_without_weights() -> None:
        with keras.StatelessScope(initialize_variables=False):
            model = from_architecture(architecture)
            check_size(model)
            check_fit(model, members[0])

    # Keras would fill in those weights later, but it keeps its list of them by thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(check_without_weights).result()
    policy = json.dumps(POLICIES[resolve_precision(precision)])
    return from_architecture(json.loads(re.sub('"mixed_b?float16"', policy, json.dumps(architecture))))


def from_version_1(arrays: Weights, model: keras.Model, kind: str = "weights") -> Weights:
    """Arrays for one ``kind`` of a model's variables. Version 1 stacked each BiGRU's two directions."""
    rest, found = iter(arrays), []
    for layer in model.layers:
        if isinstance(layer, keras.layers.Bidirectional):
            found += by_direction(*islice(rest, 3))
        else:
            found += islice(rest, len(getattr(layer, kind)))
    return [*found, *rest]


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
