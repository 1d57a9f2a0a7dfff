"""Capsule networks for sound event detection."""

import sys
from importlib import import_module
from typing import Any

from rescaps_lib.support.logs import hide_tensorflow_logs

__version__ = "0.5.7"

if "ipykernel" in sys.modules:
    hide_tensorflow_logs()

# Imported on first use: Keras takes seconds to load, and reading labels or scoring never needs it.
_MODULE_OF = {
    "Batches": "training",
    "Decoding": "decoding",
    "Detector": "detector",
    "InputError": "support.errors",
    "build_model": "models",
    "compare": "training",
    "load_dataset": "datasets",
    "read_events": "annotations",
    "score": "metrics",
    "self_labelled": "training",
    "train": "training",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
