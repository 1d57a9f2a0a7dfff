"""A data set as the batches that ``keras.Model.fit`` takes."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np

from rescaps_lib.datasets.base import SPLITS, Dataset, Supervision
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.recipes import COMPACT, RECIPES, Recipe
from rescaps_lib.support.errors import InputError, choose
from rescaps_lib.training.augmentation import augment
from rescaps_lib.training.examples import CHUNK, Examples, band_statistics, draw_batches, make_examples
from rescaps_lib.training.losses import targets_and_weights


def recipe_of(model: Any) -> Recipe:
    """The recipe of a model or of its name. One that the library does not know gets that of ``compact``."""
    return RECIPES.get(getattr(model, "name", model), COMPACT)


def usable_labels(dataset: Dataset, labels: Supervision | None) -> Supervision:
    """The kind of labels that was asked for, or else the data set's own. Strong ones need some times."""
    labels = labels or dataset.supervision
    choose("kind of labels", labels, dict.fromkeys(("weak", "strong")))
    return labels if dataset.train.strong.any() else "weak"


class Batches(keras.utils.PyDataset):
    """Standardised windows of a data set, with a target and a weight for each of a model's outputs.

    A window whose events' times may be used counts towards the loss of the frame scores, and any other
    towards that of the clip scores.

    Parameters
    ----------
    dataset
        From ``load_dataset``.
    model
        A Keras model of ``(batch, frames, bands)``. It gives frame scores, clip scores, or a dictionary
        with both, as "frames" and "clip".
    split
        "train" is drawn and augmented anew in each epoch. "validation" and "test" are taken in order.
    recipe
        For the batch size, the balancing and the augmentation. By default, the one that ``train`` would use.
    labels, seed
        As for ``train``.

    Examples
    --------
    >>> model.compile("adam", "binary_crossentropy")  # doctest: +SKIP
    >>> model.fit(Batches(data, model), validation_data=Batches(data, model, "validation"))  # doctest: +SKIP
    """

    def __init__(
        self,
        dataset: Dataset,
        model: keras.Model,
        split: str = "train",
        *,
        recipe: Recipe | None = None,
        labels: Supervision | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.front_end, self.seed = dataset.front_end, seed
        self.is_training = choose("split", split, {name: name == "train" for name in SPLITS})
        self.recipe = recipe or recipe_of(model)
        if not self.is_training:
            self.recipe = replace(self.recipe, augmentation=None)

        outputs = model.outputs[0] if isinstance(model, keras.Sequential) else model.output
        self.has_one_output = not isinstance(outputs, dict)
        if self.has_one_output:
            outputs = {"frames" if len(outputs.shape) == 3 else "clip": outputs}
        self.output_names = list(outputs)
        _, length, bands = model.input_shape
        scored_frames = outputs["frames"].shape[1] if "frames" in outputs else 1
        if length % scored_frames:
            raise InputError(f"The pooling of {model.name} does not divide a window of {length} frames.")
        if bands != self.front_end.bands:
            raise InputError(
                f"The model takes {bands} bands, but the data set's front end gives {self.front_end.bands}."
            )

        labels = usable_labels(dataset, labels)
        dataset = in_clips(dataset, length) if labels == "weak" else dataset
        self.examples = make_examples(dataset, length, length // scored_frames, labels)
        self.band_means, self.band_deviations = band_statistics(self.examples.log_mels, self.front_end)
        if not self.is_training:
            self.examples = make_examples(dataset, length, length // scored_frames, labels, split)
        if "clip" not in outputs and not self.examples.strong.all():
            raise InputError(
                "Some windows have tags alone, so the model needs clip scores: add a ClipPooling."
            )
        if not self.recipe.augmentation:  # once for all epochs, and in place
            for first in range(0, len(self.examples.log_mels), CHUNK):
                chunk = self.examples.log_mels[first : first + CHUNK]
                chunk[:] = self._standardise(chunk)
        # A real recording is mostly nothing, so for real use nothing is more than one class among many.
        self.empty = min(float(np.mean(~self.examples.tags.any(axis=1))), 1 / 3) * dataset.train.practical
        self.start_epoch(1)

    def start_epoch(self, epoch: int) -> None:
        """Draw an epoch's batches. They depend on nothing before it, which is what makes resuming exact."""
        self.epoch, count, size = epoch, len(self.examples.tags), self.recipe.batch_size
        if self.is_training:
            rng = np.random.default_rng([self.seed, epoch])
            self.rows = list(draw_batches(self.examples.tags, self.recipe, rng, empty=self.empty))
        else:
            self.rows = np.split(np.arange(count, dtype=np.int32), range(size, count, size))

    def on_epoch_end(self) -> None:
        self.start_epoch(self.epoch + 1)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, step: int) -> tuple[Any, ...]:
        batch = Examples._make(field[self.rows[step]] for field in self.examples)
        if how := self.recipe.augmentation:
            batch = augment(
                batch, how, self.front_end, np.random.default_rng([self.seed, self.epoch, step + 1])
            )
            batch = batch._replace(log_mels=self._standardise(batch.log_mels))
        targets, weights = targets_and_weights(batch, self.output_names)
        if self.has_one_output:
            return batch.log_mels, *targets.values(), *weights.values()
        return batch.log_mels, targets, weights

    def _standardise(self, log_mels: Any) -> Any:
        return self.front_end.standardise(log_mels, self.band_means, self.band_deviations)
