"""The rule that judges a claim, and the scorecard of its verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rescaps_lib.studies.finding import warning_about
from rescaps_lib.studies.grid import Row, Study
from rescaps_lib.studies.outcomes import Records
from rescaps_lib.studies.statistics import Difference
from rescaps_lib.studies.text_tables import TextTable, written

RULE = (
    "A gain is the claimed winner's lead. Its interval covers both a paired bootstrap over recordings and "
    "Student's t over seeds. A claim is reversed if the interval lies below 0, and otherwise smaller than "
    "claimed if it lies below the paper's gain. If not, it holds when the interval lies above 0, and is too "
    "small to test here when it includes 0. Of several comparisons, the least favourable decides. The usual "
    "5% risk of error is divided among the claims, and each claim's among its comparisons (Bonferroni)."
)
SCOPE = (
    "ResCapsnet's claims are transferred to other data: esc10's test split, after training on 2,000 scenes, "
    "a twenty-fifth of the paper's 51,172 clips. Parallel CapsNet's are tested on TUT 2017's development "
    "folds; the paper names no split. We have not built Vesperini et al.'s own network."
)
VERDICTS = (
    "reversed",
    "smaller than claimed",
    "too small to test here",
    "holds",
)  # the least favourable first
LOWER_IS_BETTER = ("segment_er", "lowest_loss")
Side = str | tuple[str, ...]  # a system, or several that are pooled


@dataclass(frozen=True)
class Claim:
    """That the first of each pair beats the second, by default in the study's first metric."""

    text: str
    study: Study
    pairs: tuple[tuple[Side, Side], ...]
    metric: str | None = None


def beats(text: str, study: Study, winner: Side, *losers: Side, metric: str | None = None) -> Claim:
    """The claim that one of a study's systems beats each of some others."""
    return Claim(text, study, tuple((winner, loser) for loser in losers), metric)


def verdict(gain: Difference, claimed: float) -> str:
    """Set a gain against 0 and against the paper's gain, which is NaN where the paper prints none."""
    low, high = gain.span
    return VERDICTS[0 if high < 0 else 1 if high < claimed else 3 if low > 0 else 2]


def verdict_on(claim: Claim, records: Records, risk: float, view: str | None = None) -> dict[str, Any]:
    """The verdict, and the comparison that decides it."""
    metric, found, folders = claim.metric or claim.study.metrics[0], [], set[Path]()
    for pair in claim.pairs:
        rows = [_pooled(claim.study, side, metric) for side in pair]
        line: dict[str, Any] = {"comparison": " against ".join(row.system for row in rows)}
        high, low = rows[::-1] if metric in LOWER_IS_BETTER else rows
        line["claimed"] = high.paper[metric] - low.paper[metric]
        if not (high.variants and low.variants):
            return line | {"verdict": "not tested"}
        above, below = (records.outcome(replace(row, view=view or row.view)) for row in (high, low))
        gain = above.minus(below, metric, 1 - risk / len(claim.pairs))
        figures = asdict(gain) | dict(zip(("least", "most"), gain.span, strict=True))
        found.append(
            {"verdict": verdict(gain, line["claimed"]), **line, "gain": figures.pop("mean"), **figures}
        )
        folders |= above.folders | below.folders
    return min(found, key=lambda one: (VERDICTS.index(one["verdict"]), one["gain"])) | records.whose(folders)


def _pooled(study: Study, side: Side, metric: str) -> Row:
    rows = [study.row(system) for system in ([side] if isinstance(side, str) else side)]
    paper = {metric: float(np.mean([row.paper.get(metric, np.nan) for row in rows]))}
    variants = tuple(variant for row in rows for variant in row.variants)
    return replace(rows[0], name=" + ".join(row.name for row in rows), variants=variants, paper=paper)


def scorecard(claims: Mapping[str, Sequence[Claim]], budget: str, runs: Path) -> pd.DataFrame:
    """A row for each paper's claims. ``least`` and ``most`` are the ends of the interval that decides.

    ``verdict_alone`` makes no allowance for the other claims. The ``tuned_`` columns repeat the test with
    decoding tuned on validation, where that can matter. ``attrs["warning"]`` tells of outdated runs.
    """
    flaws: dict[Path, list[str]] = {}
    lines, risk = [], 0.05 / sum(map(len, claims.values()))
    for paper, claim in ((paper, claim) for paper, some in claims.items() for claim in some):
        study, records = claim.study, Records.of(claim.study, budget, runs)
        line = {
            "claim": claim.text,
            "paper": paper,
            "data": study.data,
            "metric": claim.metric or study.metrics[0],
        }
        line |= verdict_on(claim, records, risk)
        if "gain" in line:
            line["verdict_alone"] = verdict_on(claim, records, 0.05)["verdict"]
            if any(row.view == "tuned" for row in study.rows):
                tuned = verdict_on(claim, records, risk, "tuned")
                line |= {f"tuned_{key}": value for key, value in tuned.items() if not key.endswith("runs")}
        lines.append(line)
        flaws |= records.flaws
    card = pd.DataFrame(lines)
    card.attrs["warning"] = warning_about(flaws.values())
    return card


def text_table(card: pd.DataFrame) -> TextTable:
    """The scorecard for reading: each paper's verdicts, and then what they rest on."""
    rows, blocks = card.set_index("claim"), {}
    changed = written(
        rows[rows["tuned_verdict"] != rows["verdict"]], "; with tuned decoding, {}", "tuned_verdict"
    )
    for paper, some in rows.groupby("paper", sort=False):
        blocks[f"{paper}'s claims"] = {"verdict": some["verdict"] + changed.reindex(some.index).fillna("")}
    for prefix, which in (("", ""), ("tuned_", ", with tuned decoding")):
        blocks[f"Gains{which}"] = {
            "the paper's": written(rows, "{:+.3f}", f"{prefix}claimed"),
            "ours": written(rows, "{:+.3f}", f"{prefix}gain"),
            "interval": written(rows, "[{:+.3f}, {:+.3f}]", f"{prefix}least", f"{prefix}most"),
        }
        blocks[f"What decides{which}"] = {
            "comparison": written(rows, "{}, in {}", f"{prefix}comparison", "metric")
        }
    blocks["Runs"] = {
        name.removesuffix("_runs"): written(rows, "{:.0f}", name) for name in rows.filter(like="runs")
    }
    caption = "\n".join(filter(None, [SCOPE, card.attrs["warning"]]))
    return TextTable("The papers' claims, on our data", caption, blocks)
