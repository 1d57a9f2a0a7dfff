"""Making runs on local cores, GPUs or a Dask cluster."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from pathlib import Path

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from rescaps_lib.studies.finding import KEPT, place_for
from rescaps_lib.studies.grid import Job
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import replacing
from rescaps_lib.support.hardware import nvidia_cards
from rescaps_lib.support.progress import inform


def run_jobs(
    jobs: Sequence[Job], runs: Path, *, workers: int | None = None, scheduler: str | None = None
) -> None:
    """Run some jobs into ``runs``. By default there is a worker for each GPU, or for each four cores."""
    runs = runs.expanduser()
    finished = _on_cluster(jobs, runs, scheduler) if scheduler else _here(jobs, runs, workers)
    for count, job in enumerate(finished, start=1):
        inform(f"{count}/{len(jobs)} done: {job.folder}")


def _work(job: Job, runs: Path, *, progress: bool = False) -> Job:
    from rescaps_lib.studies.worker import run_job

    run_job(job, place_for(job, runs), progress=progress)
    return job


def _work_and_send(job: Job, runs: Path) -> tuple[Job, dict[str, bytes]]:
    """A cluster's workers may have their own disks."""
    return _work(job, runs), {name: (place_for(job, runs) / name).read_bytes() for name in KEPT}


def _here(jobs: Sequence[Job], runs: Path, workers: int | None) -> Iterator[Job]:
    cards = nvidia_cards()
    workers = min(workers or len(cards) or joblib.cpu_count() // 4, len(jobs))
    if workers <= 1:
        yield from (_work(job, runs, progress=True) for job in jobs)
        return
    # A pool for each worker, so that a process which is restarted gets the same GPU again.
    pools = [ProcessPoolExecutor(1, env=_environment(number, workers, cards)) for number in range(workers)]
    waiting = iter(jobs)
    try:
        busy = {pool.submit(_work, next(waiting), runs): pool for pool in pools}
        while busy:
            future = next(as_completed(busy))
            pool, finished = busy.pop(future), future.result()
            if job := next(waiting, None):
                busy[pool.submit(_work, job, runs)] = pool
            yield finished
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)  # a run that is cut short resumes later


def _environment(number: int, workers: int, cards: Sequence[str]) -> dict[str, str]:
    """One worker's share of the cores and the GPUs. Where workers share a GPU, none takes all its memory."""
    defaults = {
        "OMP_NUM_THREADS": str(max(joblib.cpu_count() // workers, 1)),
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    card = {"CUDA_VISIBLE_DEVICES": cards[number % len(cards)]} if cards else {}
    return defaults | dict(os.environ) | card


def _on_cluster(jobs: Sequence[Job], runs: Path, scheduler: str) -> Iterator[Job]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'.") from None
    with distributed.Client(scheduler) as client:
        if max(client.nthreads().values(), default=1) > 1:
            # Two runs in one process would draw from one random generator.
            raise InputError("Each Dask worker must have one thread: start them with --nthreads 1.")
        futures = [client.submit(_work_and_send, job, runs.resolve(), pure=False) for job in jobs]
        for future in distributed.as_completed(futures):
            job, files = future.result()
            folder = place_for(job, runs)
            for name, content in files.items():
                with replacing(folder / name) as scratch:
                    scratch.write_bytes(content)
            yield job
