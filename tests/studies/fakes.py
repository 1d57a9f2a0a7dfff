"""Runs that were never trained: a shipped run's files, under a record that says what a test needs."""

import json
import shutil
from dataclasses import asdict

import numpy as np

from rescaps_lib import __version__
from rescaps_lib.studies.finding import OUTDATED, SHIPPED, find


def shipped(job):
    return find(job, SHIPPED) or find(job, OUTDATED, outdated=True)


def remade(job, runs, *, version=__version__, views=(), without=(), **settings):
    """A sound run of the job, unless the arguments spoil it. Each of ``views`` maps a name to counts."""
    folder = shutil.copytree(shipped(job), runs / job.folder, dirs_exist_ok=True)
    record = json.loads((folder / "record.json").read_text())
    record["code_version"] = f"{version}+0"
    record["hardware"] |= {"backend": "jax 0.7", "precision": "bfloat16"}
    record["settings"] |= {"front_end": asdict(job.front_end), **settings}
    (folder / "record.json").write_text(json.dumps(record))
    with np.load(folder / "counts.npz") as stored:
        found = {"test epoch": stored["recipe"], **stored, **dict(views)}
    np.savez(folder / "counts.npz", **{name: one for name, one in found.items() if name not in without})
    return folder
