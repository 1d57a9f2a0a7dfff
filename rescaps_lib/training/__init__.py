"""From a model and a data set to a finished run."""

from rescaps_lib.training.augmentation import augment
from rescaps_lib.training.batches import Batches
from rescaps_lib.training.comparing import compare
from rescaps_lib.training.examples import Examples, draw_batches, make_examples
from rescaps_lib.training.fitting import compile_by, fit, rate_schedule
from rescaps_lib.training.losses import crossentropy, margin_loss, targets_and_weights
from rescaps_lib.training.runs import train
from rescaps_lib.training.self_training import self_labelled

__all__ = [
    "Batches",
    "Examples",
    "augment",
    "compare",
    "compile_by",
    "crossentropy",
    "draw_batches",
    "fit",
    "make_examples",
    "margin_loss",
    "rate_schedule",
    "self_labelled",
    "targets_and_weights",
    "train",
]
