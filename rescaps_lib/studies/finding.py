"""Which runs answer for a job. A folder's name says where to look, and its record's settings decide."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

from rescaps_lib.records import differences, read_identity
from rescaps_lib.studies.grid import Job, Study
from rescaps_lib.studies.views import read
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import STORED
from rescaps_lib.support.formats import read_json

SHIPPED, OUTDATED = STORED / "runs", STORED / "outdated"
KEPT = ("record.json", "history.csv", "counts.npz")  # all that a table needs; the last marks a job as done
DEFAULT_OPTIONS = read_json(STORED / "model_options.json")  # asking the models themselves would load Keras
BIAS_FAULT = "had wrong gradients for the convolutions' biases"
DEPARTURES = "depart from Parallel CapsNet's source, with no peak scaling and with dropout after the squash"
NO_EPOCHS = "kept no scores of each epoch"


def flaws(job: Job, folder: Path) -> list[str] | None:
    """Why a folder's run must be made again, if at all. ``None`` means that it is not this job's run."""
    if not (run := read_identity(folder)):
        return None
    variant, settings = job.variant, run["settings"]
    defaults = DEFAULT_OPTIONS.get(variant.model, {})
    is_unscaled = job.front_end.peak_scaled and not settings["front_end"]["peak_scaled"]
    declared = asdict(job.recipe) | {
        "front_end": asdict(replace(job.front_end, peak_scaled=False) if is_unscaled else job.front_end),
        "options": settings["options"] | defaults | dict(variant.options),
        "labels": variant.labels or settings["labels"],
        "model": variant.model,
        "data": job.data,
        "fold": job.fold,
        "precision": variant.precision,
        "start_from": None,
    }
    made = settings | {"options": defaults | settings["options"]}
    is_same_draw = run["seed"] == job.seed and run["data_digest"][64:] == job.resplit  # after the hash
    if not is_same_draw or differences(made, json.loads(json.dumps(declared))):
        return None
    found = [DEPARTURES] * is_unscaled
    if run.get("code_version", "").startswith(("0.1.", "0.2.0+")):
        hardware = run["hardware"]
        found += [BIAS_FAULT] * (hardware["backend"].startswith("jax") and hardware["precision"] != "float32")
    return found or [NO_EPOCHS] * (variant.every_epoch and _lost_its_epochs(folder))


def _lost_its_epochs(folder: Path) -> bool:
    if (folder / KEPT[-1]).exists():
        return read(folder, "test epoch") is None
    has_trained = (folder / "checkpoint.npz").exists() or (folder / "record.json").exists()
    return has_trained and not (folder / "epochs" / "1.npz").exists()


def _folders(job: Job, root: Path) -> list[Path]:
    first = root.expanduser() / job.folder
    return [first, *sorted(first.parent.glob(f"{first.name}.*"))]


def find(job: Job, *roots: Path, outdated: bool = False) -> Path | None:
    """A job's first finished run that is sound or, if asked for, the first that is not."""
    for folder in (folder for root in roots for folder in _folders(job, root)):
        found = flaws(job, folder) if (folder / KEPT[-1]).exists() else None
        if found is not None and bool(found) == outdated:
            return folder
    return None


def place_for(job: Job, runs: Path) -> Path:
    """Where a job resumes, or else a new folder. A run with other settings is left as it is."""
    first, *others = _folders(job, runs)
    begun = (folder for folder in (first, *others) if flaws(job, folder) == [])
    names = (Path(f"{first}.{number}") if number > 1 else first for number in count(1))
    return next(begun, None) or next(folder for folder in names if not any(folder.glob("[!.]*")))


def runs_for(study: Study, budget: str, runs: Path) -> dict[str, Path]:
    """The run behind each ``Job.folder``. Outdated runs are replaced all at once, so no table has both."""
    jobs = study.jobs(budget)
    found = {job.folder: find(job, runs, SHIPPED) for job in jobs}
    # A whole set of the user's own comes before the package's outdated one.
    for old, sound in (([runs], [runs]), ([runs, OUTDATED], [runs, SHIPPED])):
        if not (study.partial or all(found.values())):
            found = {job.folder: find(job, *old, outdated=True) or find(job, *sound) for job in jobs}
    missing = [name for name, folder in found.items() if not folder]
    if missing and not study.partial:
        raise InputError(
            f"The run {missing[0]} is missing, or has other settings. "
            "Make it with `rescaps reproduce`, with the same options."
        )
    return {name: folder for name, folder in found.items() if folder}


def count_own(folders: Collection[Path]) -> int:
    """How many of some runs are the user's, and not the package's."""
    return sum(not folder.is_relative_to(STORED) for folder in folders)


def warning_about(flawed: Collection[list[str]]) -> str:
    """One sentence on some runs' ``flaws``, or nothing if they are all sound."""
    counted = Counter(flaw for found in flawed for flaw in found)
    reasons = ", and ".join(f"{number} {flaw}" for flaw, number in counted.most_common())
    advice = "`rescaps reproduce` makes them again."
    return reasons and f"Outdated runs: of the {len(flawed)} behind these figures, {reasons}. {advice}"
