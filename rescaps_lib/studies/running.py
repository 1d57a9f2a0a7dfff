"""Finding the runs that exist, and making the others on local cores, GPUs or a Dask cluster."""

import multiprocessing
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import joblib

from rescaps_lib.errors import InputError
from rescaps_lib.files import STORED, replacing
from rescaps_lib.progress import say
from rescaps_lib.studies.grid import Job

RUNS = Path("runs/studies")
KEPT = ("record.json", "history.csv", "counts.npz")  # all that a table needs; the last marks a job as done
Finished = tuple[Job, dict[str, bytes]]


def find(job: Job, runs: Path, *, fresh: bool = False) -> Path | None:
    """A finished job's folder: the user's own, or else, unless ``fresh``, the one in the package."""
    places = [runs] if fresh else [runs, STORED / "runs"]
    return next((place / job.folder for place in places if (place / job.folder / KEPT[-1]).exists()), None)


def run_jobs(
    jobs: Sequence[Job], runs: Path, *, workers: int | None = None, scheduler: str | None = None
) -> None:
    """Run some jobs into ``runs``. By default there is a worker for each GPU, or for each four cores."""
    finished = _on_cluster(jobs, runs, scheduler) if scheduler else _here(jobs, runs, workers)
    for count, (job, files) in enumerate(finished, start=1):
        for name, content in files.items():  # a cluster's workers may have their own disks
            with replacing(runs / job.folder / name) as scratch:
                scratch.write_bytes(content)
        say(f"{count}/{len(jobs)} done: {job.folder}")


def _work(job: Job, runs: Path, *, cards: Sequence[str] = (), progress: bool = False) -> Finished:
    if cards:  # before the back end starts, and the same for all of this process's jobs
        number = int(multiprocessing.current_process().name.rpartition("-")[2])
        os.environ["CUDA_VISIBLE_DEVICES"] = cards[number % len(cards)]
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    from rescaps_lib.studies.worker import run_job

    run_job(job, runs / job.folder, progress=progress)
    return job, {name: (runs / job.folder / name).read_bytes() for name in KEPT}


def _here(jobs: Sequence[Job], runs: Path, workers: int | None) -> Iterator[Finished]:
    cards = _cards()
    workers = min(workers or len(cards) or joblib.cpu_count() // 4, len(jobs))
    if workers <= 1:
        return (_work(job, runs, progress=True) for job in jobs)
    parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
    return parallel(joblib.delayed(_work)(job, runs, cards=cards) for job in jobs)


def _on_cluster(jobs: Sequence[Job], runs: Path, scheduler: str) -> Iterator[Finished]:
    try:
        from dask.distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'.") from None
    with Client(scheduler) as client:
        if max(client.nthreads().values(), default=1) > 1:
            # Two runs in one process would draw from one random generator.
            raise InputError("Each Dask worker must have one thread: start them with --nthreads 1.")
        for future in as_completed([client.submit(_work, job, runs.resolve(), pure=False) for job in jobs]):
            yield future.result()


def _cards() -> list[str]:
    """The GPUs that workers may use, found without starting a back end."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [card for card in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if card not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    return [
        card
        for card in subprocess.run(query, capture_output=True, text=True).stdout.split()
        if card.isdigit()
    ]
