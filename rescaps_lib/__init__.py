"""Capsule networks for sound event detection."""

from importlib import import_module
from typing import Any

__version__ = "0.2.1"

# Imported on first use: Keras takes seconds to load, and reading labels or scoring never needs it.
_MODULE_OF = {
    "Decoding": "decoding",
    "Detector": "detector",
    "InputError": "support.errors",
    "build_model": "models",
    "load_dataset": "datasets",
    "read_events": "annotations",
    "score": "metrics",
    "train": "training",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
