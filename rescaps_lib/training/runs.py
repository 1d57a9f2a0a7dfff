"""``train``: settle a run's settings, fit the model, and write the results."""

import atexit
import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import keras

from rescaps_lib.datasets import DATASETS, load_dataset, with_scenes
from rescaps_lib.datasets.base import SPLITS, Dataset, Supervision
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.decoding import Decoding
from rescaps_lib.detector import Detector
from rescaps_lib.detector.network import Network
from rescaps_lib.features import FrontEnd, WhisperFrontEnd, front_end_from
from rescaps_lib.models import MODELS, build_model, full_options
from rescaps_lib.models.custom import architecture_of, digest_of, trainable_copy
from rescaps_lib.models.parts import precision_of
from rescaps_lib.recipes import Recipe, for_own_recordings
from rescaps_lib.records import Run, read_identity
from rescaps_lib.support import hardware
from rescaps_lib.support.errors import InputError, Stopped, choose
from rescaps_lib.support.progress import inform
from rescaps_lib.training.batches import Batches, recipe_of, usable_labels
from rescaps_lib.training.callbacks import AfterEpoch, Checkpointing, Progress, Validation
from rescaps_lib.training.checkpoints import Checkpoint, resume
from rescaps_lib.training.fitting import compile_by, fit
from rescaps_lib.training.results import finish
from rescaps_lib.training.run_folder import finished_run, reserved
from rescaps_lib.training.self_training import self_labelled
from rescaps_lib.training.transfer import copy_weights, load_pretrained

type Model = str | keras.Model | Callable[[int], keras.Model]


def train(
    model: Model,
    data: str | Path | Dataset,
    *,
    out: str | Path | None = None,
    epochs: int | None = None,
    seed: int = 0,
    fold: int | None = None,
    label_column: str | None = None,
    labels: Supervision | None = None,
    options: dict[str, Any] | None = None,
    recipe: Recipe | None = None,
    start_from: str | Path | None = None,
    precision: str = "auto",
    progress: bool = True,
    after_epoch: AfterEpoch | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> Run:
    """Train a detector, and score it on the test split.

    Calling this again with the same arguments resumes an unfinished run, or returns the finished one.

    Parameters
    ----------
    model
        The name of one of our models; a Keras model of your own, of which a copy is trained; or a function
        from the number of classes to such a model, which is called once the seed is set.
    data
        The name of a data set, a folder of your own, or a data set that is already loaded.
    fold, label_column
        As for ``load_dataset``.
    out
        The run's folder. Without one, the run lasts until Python exits.
    epochs
        In place of the recipe's.
    recipe
        In place of the model's own in ``RECIPES``. A model of your own has the recipe of ``compact``.
    seed
        Of the first weights, the batches and the dropout. The same seed gives the same run on the same CPU.
    labels
        "weak" trains from clip labels only, and "strong" uses events' times wherever they are known.
        By default, the data set decides. A folder's tagged clips are mixed into scenes unless it is "weak".
    options, precision
        As for ``build_model``. They are for our models only.
    start_from
        A run of the same model whose weights to start from, or "shipped" (compact or rescapsnet).
    progress
        Whether to describe the data and the device, and to show each epoch's scores.
    after_epoch
        Is called with each epoch's number and a detector with that epoch's weights and thresholds.
    callbacks
        Keras callbacks. Each epoch's logs hold the columns of ``history.csv``.

    Returns
    -------
    Run
        The finished run, with its ``detector``, its ``history`` and the scores in its ``record``.

    Examples
    --------
    >>> run = train("rescapsnet", "synthetic", epochs=2)  # doctest: +SKIP
    >>> run.record["metrics"]["segment_f"]  # doctest: +SKIP
    """
    if isinstance(model, str):
        choose("model", model, MODELS)
    elif options or precision != "auto":
        raise InputError("options and precision are for our models. Build your own as you want it.")
    if not 0 <= seed < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed}.")
    folder = _temporary_folder() if out is None else Path(out).expanduser()
    try:
        pretrained = (
            None
            if start_from is None
            else load_pretrained(start_from, model if isinstance(model, str) else None)
        )
        front_end = _front_end(model, recipe, pretrained, folder)
        if not isinstance(data, Dataset):
            data = load_dataset(data, front_end=front_end, fold=fold, label_column=label_column)
        dataset = data if labels == "weak" else with_scenes(data)
        if recipe is None:
            recipe = recipe_of(model) if dataset.name in DATASETS else for_own_recordings(recipe_of(model))
        if recipe.front_end == "whisper" and not isinstance(dataset.front_end, WhisperFrontEnd):
            raise InputError("This recipe needs audio that is loaded with front_end='whisper'.")
        if recipe.teacher:
            choose("teacher", recipe.teacher, MODELS)
        recipe = recipe if epochs is None else replace(recipe, epochs=epochs)
        labels = usable_labels(dataset, labels)
        if progress:
            inform("\n".join([_describe(data), *dataset.notes]))

        keras.utils.set_random_seed(seed)
        options = ((pretrained.options if pretrained else None) or {}) | (options or {})
        network, options = _build(model, dataset, options, precision)
        if pretrained:
            copy_weights(pretrained, network, dataset.classes)
        settings = {
            "model": network.name,
            "options": options or {"architecture": digest_of(architecture_of(network))},
            "data": dataset.name,
            "fold": fold,
            "labels": labels,
            "start_from": start_from and str(start_from),
            "precision": precision,
            **asdict(recipe),
            "front_end": asdict(dataset.front_end),
        }
        identity = json.loads(json.dumps({"settings": settings, "seed": seed, "data_digest": dataset.digest}))
        if finished := finished_run(folder, identity):
            if progress:
                inform("This run has already finished.")
            return finished

        dataset = in_clips(dataset, network.input_shape[1]) if labels == "weak" else dataset
        batches = Batches(dataset, network, recipe=recipe, labels=labels, seed=seed)
        detector = _untuned_detector(network, options, dataset.classes, batches)
        compile_by(recipe, network)
        hardware.warn_of_unused_gpu()
        validation = Validation(detector, dataset.validation, recipe, labels, after_epoch)
        with reserved(folder, identity):
            if recipe.teacher and labels == "weak":
                taught = _taught(recipe, dataset, folder / "teacher", seed, progress)
                batches = Batches(taught, network, recipe=recipe, seed=seed)
            done = _fit_from_checkpoint(network, batches, folder, [validation, *callbacks], progress)
            facts = {"data_folder": dataset.folder and str(dataset.folder.resolve())}
            return finish(folder, detector, dataset, recipe, done, identity | facts)
    except KeyboardInterrupt:
        how = "the same call" if out else f"the same call with out={str(folder)!r}"
        raise Stopped(f"Stopped. To go on from the last finished epoch, make {how}.") from None


def _front_end(
    model: Model, recipe: Recipe | None, pretrained: Detector | None, folder: Path
) -> str | FrontEnd:
    """Weights that exist already need the features that they learned from."""
    if pretrained:
        return pretrained.front_end
    if recipe is None and (earlier := read_identity(folder)) and "front_end" in earlier.get("settings", ()):
        return front_end_from(earlier["settings"]["front_end"])
    return (recipe or recipe_of(model)).front_end


def _build(
    model: Model, dataset: Dataset, options: dict[str, Any], precision: str
) -> tuple[keras.Model, dict[str, Any] | None]:
    """The model to train and, if it is one of ours, all of its options."""
    n_classes = len(dataset.classes)
    if not isinstance(model, str):
        return trainable_copy(model if isinstance(model, keras.Model) else model(n_classes), n_classes), None
    options = full_options(model, dataset.front_end.bands) | options
    return build_model(model, n_classes, precision=precision, **options), options


def _untuned_detector(
    model: keras.Model, options: dict[str, Any] | None, classes: tuple[str, ...], batches: Batches
) -> Detector:
    features = batches.front_end, batches.band_means, batches.band_deviations
    edge_seconds = batches.recipe.edge_seconds
    return Detector(model.name, options, classes, *features, (), Decoding(), Network(model), 0, edge_seconds)


def _taught(recipe: Recipe, dataset: Dataset, out: Path, seed: int, progress: bool) -> Dataset:
    """Train a recipe's teacher from the tags, for no longer than its student, and have it give the times."""
    if progress:
        inform(f"First the teacher, {recipe.teacher}, learns from the tags.")
    epochs = min(recipe.epochs, recipe_of(recipe.teacher).epochs)
    run = train(
        str(recipe.teacher), dataset, out=out, epochs=epochs, seed=seed, labels="weak", progress=progress
    )
    if progress:
        inform("Now the student learns from the teacher's events.")
    return self_labelled(dataset, run.detector)


def _fit_from_checkpoint(
    model: keras.Model,
    batches: Batches,
    folder: Path,
    callbacks: list[keras.callbacks.Callback],
    progress: bool,
) -> Checkpoint:
    done = resume(folder, model)
    if progress:
        inform(f"Training on {hardware.device_name()} in {precision_of(model)}.")
        if done.history:
            inform(f"Resuming after epoch {len(done.history)}.")
    if not done.has_stalled(batches.recipe.patience):
        with closing(Progress()) as bar:
            callbacks = [*callbacks, Checkpointing(done, batches.recipe, folder), *[bar] * progress]
            fit(model, batches, callbacks, finished=len(done.history))
    return done


def _describe(dataset: Dataset) -> str:
    train, validation, test = (len(getattr(dataset, split).filenames) for split in SPLITS)
    sizes = f"{train:,} recordings to train, {validation:,} to validate, {test:,} to test"
    return f"{len(dataset.classes)} classes; {sizes}."


def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="rescaps-run-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
