"""Several models on one data set, over seeds."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import ttest_ind

from rescaps_lib.datasets.base import Dataset
from rescaps_lib.support.errors import InputError
from rescaps_lib.training.runs import Model, train


def compare(
    models: Mapping[str, Model],
    data: str | Path | Dataset,
    *,
    seeds: int = 3,
    out: str | Path | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train each model with several seeds, and set its test scores against the first model's.

    Parameters
    ----------
    models
        By name, anything that ``train`` takes. A built model starts from the same weights with every seed,
        so pass the function that builds it.
    data, settings
        As for ``train``, and the same for every model.
    seeds
        How many runs of each model to make.
    out
        Each run is kept in ``out/NAME/seedN``, so that the same call resumes.

    Returns
    -------
    pandas.DataFrame
        For each metric and model: the ``mean`` and ``sd`` over seeds, the ``difference`` from the first
        model, and its 95% interval (Welch's), from ``low`` to ``high``. The interval covers the luck of the
        seeds, and not the luck of which recordings are in the test split.
    """
    if seeds < 2 or not models:
        raise InputError("A comparison needs at least one model and two seeds.")
    scores = {
        name: pd.DataFrame(
            train(model, data, seed=seed, out=out and Path(out, name, f"seed{seed}"), **settings).record[
                "metrics"
            ]
            for seed in range(seeds)
        )
        for name, model in models.items()
    }
    first, rows = next(iter(scores.values())), {}
    for metric in first:
        for name, table in scores.items():
            row = rows[metric, name] = {"mean": table[metric].mean(), "sd": table[metric].std()}
            if table is not first:
                row["difference"] = row["mean"] - first[metric].mean()
                with warnings.catch_warnings(action="ignore"):  # SciPy distrusts seeds that all score alike
                    test = ttest_ind(table[metric], first[metric], equal_var=False)
                    row["low"], row["high"] = test.confidence_interval()
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["metric", "model"])
