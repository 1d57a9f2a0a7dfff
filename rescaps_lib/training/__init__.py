"""From a model's name and a data set to a finished run."""

import atexit
import json
import shutil
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd

from rescaps_lib.datasets import DATASETS, load_dataset
from rescaps_lib.datasets.base import Dataset, Supervision
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.decoding import Decoding
from rescaps_lib.detector import Detector
from rescaps_lib.detector.network import Network
from rescaps_lib.models import MODELS, build_model, default_options
from rescaps_lib.recipes import RECIPES, Recipe, for_own_recordings
from rescaps_lib.records import Run, code_version
from rescaps_lib.support import hardware
from rescaps_lib.support.errors import InputError, choose
from rescaps_lib.support.formats import FORMAT_VERSION
from rescaps_lib.support.progress import inform
from rescaps_lib.training.augmentation import augment
from rescaps_lib.training.checkpoints import claim, locked
from rescaps_lib.training.epochs import AfterEpoch, run_epochs
from rescaps_lib.training.examples import CHUNK, Examples, band_statistics, make_examples
from rescaps_lib.training.results import finish
from rescaps_lib.training.steps import Stepper
from rescaps_lib.training.transfer import copy_weights, load_donor

__all__ = ["RECIPES", "Recipe", "Run", "train"]


def train(
    model: str,
    data: str | Path | Dataset,
    *,
    out: str | Path | None = None,
    epochs: int | None = None,
    seed: int = 0,
    fold: int | None = None,
    labels: Supervision | None = None,
    options: dict[str, Any] | None = None,
    recipe: Recipe | None = None,
    start_from: str | Path | None = None,
    precision: str = "auto",
    progress: bool = True,
    after_epoch: AfterEpoch | None = None,
) -> Run:
    """Train a detector, and score it on the test split.

    Calling this again with the same arguments resumes an unfinished run, or returns the finished one.

    Parameters
    ----------
    model, options, precision
        As for ``build_model``.
    data, fold
        As for ``load_dataset``, or a data set that is already loaded.
    out
        The run's folder. Without one, the run lasts until Python exits.
    recipe, epochs
        In place of the model's own in ``RECIPES``.
    labels
        "weak" trains from clip labels only, and "strong" uses events' times wherever they are known.
        By default, the data set decides.
    start_from
        A run of the same model whose weights to start from, or "shipped" (compact or rescapsnet).
    after_epoch
        Is called with each epoch's number and detector.

    Examples
    --------
    >>> run = train("rescapsnet", "synthetic", epochs=2)  # doctest: +SKIP
    >>> run.record["metrics"]["segment_f"]  # doctest: +SKIP
    """
    paper = choose("model", model, RECIPES)
    if not 0 <= seed < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed}.")
    donor = None if start_from is None else load_donor(start_from, model)
    front_end = donor.front_end if donor else (recipe or paper).front_end
    dataset = data if isinstance(data, Dataset) else load_dataset(data, front_end=front_end, fold=fold)
    recipe = recipe or (paper if dataset.name in DATASETS else for_own_recordings(paper))
    recipe = recipe if epochs is None else replace(recipe, epochs=epochs)
    labels = labels or dataset.supervision
    choose("kind of labels", labels, dict.fromkeys(("weak", "strong")))
    if not dataset.train.strong.any():
        labels = "weak"  # there are no times to use
    window = {"frames": MODELS[model].frames, "bands": dataset.front_end.n_mels}
    options = window | default_options(model) | (donor.options if donor else {}) | (options or {})
    if progress:
        inform("\n".join([_describe(dataset), *dataset.notes]))

    keras.utils.set_random_seed(seed)
    network = Network(build_model(model, len(dataset.classes), precision=precision, **options))
    if donor:
        copy_weights(donor, network.model, dataset.classes)
    settings = {
        "model": model,
        "options": options,
        "data": dataset.name,
        "fold": fold,
        "labels": labels,
        "start_from": start_from and str(start_from),
        "precision": precision,
        **asdict(recipe),
        "front_end": asdict(dataset.front_end),
    }
    identity = json.loads(json.dumps({"settings": settings, "seed": seed, "data_digest": dataset.digest}))
    folder = _temporary_folder() if out is None else Path(out).expanduser()
    with locked(folder):
        if finished := claim(folder, identity):
            if progress:
                inform("This run has already finished.")
            return finished

        if labels == "weak":
            dataset = in_clips(dataset, network.frames)
        detector, stepper = prepare(model, options, network, dataset, recipe, labels)
        done = run_epochs(
            detector,
            stepper,
            dataset.validation,
            folder,
            labels=labels,
            seed=seed,
            progress=progress,
            after_epoch=after_epoch,
        )
        record = {
            "format_version": FORMAT_VERSION,
            **identity,
            "code_version": code_version(),
            "hardware": hardware.describe() | {"precision": hardware.resolve_precision(precision)},
            "classes": dataset.classes,
            "parameters": network.model.count_params(),
            "best_epochs": list(done.best),
        }
        detector = replace(detector, members=tuple(done.best.values()))
        return finish(folder, detector, dataset, recipe, pd.DataFrame(done.history), record)


def prepare(
    model: str,
    options: dict[str, Any],
    network: Network,
    dataset: Dataset,
    recipe: Recipe,
    labels: Supervision,
) -> tuple[Detector, Stepper]:
    """A detector that has its band statistics but no weights yet, and the stepper that will train them."""
    examples = make_examples(dataset, network.frames, network.stride, labels)
    means, deviations = band_statistics(examples.log_mels, dataset.front_end)
    detector = Detector(
        model, options, dataset.classes, dataset.front_end, means, deviations, (), Decoding(), (), network
    )
    if how := recipe.augmentation:

        def transform(batch: Examples, rng: np.random.Generator) -> Examples:
            batch = augment(batch, how, dataset.front_end, rng)
            return batch._replace(log_mels=detector.standardise(batch.log_mels))

        return detector, Stepper(network.model, recipe, examples, transform)
    for first in range(0, len(examples.log_mels), CHUNK):
        chunk = examples.log_mels[first : first + CHUNK]
        chunk[:] = detector.standardise(chunk)
    return detector, Stepper(network.model, recipe, examples)


def _describe(dataset: Dataset) -> str:
    train, validation, test = (
        len(split.filenames) for split in (dataset.train, dataset.validation, dataset.test)
    )
    sizes = f"{train:,} recordings to train, {validation:,} to validate, {test:,} to test"
    return f"{len(dataset.classes)} classes; {sizes}."


def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="rescaps-run-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
