"""The two papers' claims, each as comparisons between rows, and the rule that judges them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rescaps_lib.studies.grid import Row, Study
from rescaps_lib.studies.papers import parallel_tables as parallel
from rescaps_lib.studies.papers import rescaps_tables as rescaps
from rescaps_lib.studies.statistics import Difference, outcome
from rescaps_lib.studies.tables import CAVEATS, OUR_DATA, whose
from rescaps_lib.studies.text_tables import TextTable, differences, written

RULE = (
    "A gain is the claimed winner's lead: a rise in segment F on esc10, or a fall in ER on TUT. It is clear "
    "when two 95% intervals both exclude 0: a paired bootstrap over recordings, and Student's t over seeds. "
    "A claim is supported when every comparison shows a clear gain, not supported when any shows a clear "
    "loss, and otherwise within noise. The comparison shown is the least favourable one. "
    '"Tuned" repeats the test with decoding tuned on validation.'
)
VERDICTS = {1: "supported", 0: "within noise", -1: "not supported"}


@dataclass(frozen=True)
class Claim:
    """That the first of each pair of rows beats the second, in a study's first metric."""

    text: str
    study: Study
    pairs: tuple[tuple[Row, Row], ...]


def side(study: Study, systems: str) -> Row:
    """A study's row by its name. Names joined by " + " are pooled."""
    rows = [next(row for row in study.rows if row.system == name) for name in systems.split(" + ")]
    return Row(systems, tuple(variant for row in rows for variant in row.variants), rows[0].view)


def beats(text: str, study: Study, winner: str, *losers: str) -> Claim:
    """The claim that one of a study's rows beats each of some others."""
    return Claim(text, study, tuple((side(study, winner), side(study, loser)) for loser in losers))


CLAIMS = (
    beats("CRAM helps", rescaps.TABLE_5, "With CRAM", "Without CRAM"),
    Claim(
        "The BiGRU helps",
        rescaps.TABLE_7,
        ((side(rescaps.TABLE_7, "ResCapsnet"), Row("GCCaps with CRAM", (rescaps.plain("gccaps-cram"),))),),
    ),
    beats("ResCapsnet beats its baselines", rescaps.TABLE_7, "ResCapsnet", *list(rescaps.COMPARED)[:-1]),
    beats("64 units are best", rescaps.FIGURE_7, "64 units", "32 units", "128 units", "256 units"),
    beats("A higher learning rate hurts", rescaps.FIGURE_8, "Rate 0.001", "Rate 0.003"),
    beats("τ₂ = 0.4 is best", rescaps.TABLE_4, "τ₂ = 0.4", *(f"τ₂ = 0.{n}" for n in (1, 2, 3, 5, 6))),
    beats("Long in time and short in frequency wins", parallel.TABLE_3, "5×3 + 7×3 + 7×5", "3×5 + 3×7 + 5×7"),
    beats("Late fusion beats early", parallel.TABLE_2, "Late fusion", "Early fusion"),
    beats("Early fusion beats a single CapsNet", parallel.TABLE_2, "Early fusion", "Single CapsNet"),
    beats(
        "Average pooling helps", parallel.TABLE_5, "Early, average + Late, average", "Early, max + Late, max"
    ),
    beats("Capsules beat the CRNN", parallel.TABLE_2, "Late fusion", "CRNN"),
    Claim(
        "Capsules handle overlap",
        rescaps.OVERLAP,
        tuple(
            (
                side(rescaps.OVERLAP, f"3 iterations, {n} at once"),
                side(rescaps.OVERLAP, f"Dense head, {n} at once"),
            )
            for n in (2, 3, 4)
        ),
    ),
)


def deciding(gains: Mapping[str, Difference]) -> str:
    """The least favourable comparison: a clear loss comes before no result, and that before a clear gain."""
    return min(gains, key=lambda name: (gains[name].sign, gains[name].mean))


def verdict_on(claim: Claim, budget: str, runs: Path) -> dict[str, Any]:
    """The verdict, and the comparison that decides it."""
    metric, gains, folders = claim.study.metrics[0], {}, set[Path]()
    for pair in claim.pairs:
        winner, loser = (outcome(claim.study, row, budget, runs) for row in pair)
        gain = loser.minus(winner, metric) if metric == "segment_er" else winner.minus(loser, metric)
        gains[f"{pair[0].system} against {pair[1].system}"] = gain
        folders |= winner.folders | loser.folders
    comparison = deciding(gains)
    figures = asdict(gains[comparison])
    found = {
        "verdict": VERDICTS[gains[comparison].sign],
        "comparison": comparison,
        "gain": figures.pop("mean"),
    }
    return found | figures | whose(folders)


def scorecard(budget: str, runs: Path) -> pd.DataFrame:
    """A row for each claim. The ``tuned_`` columns are blank where the claim is about decoding or overlap."""
    lines = []
    for claim in CLAIMS:
        paper = {"tut2017": "Parallel CapsNet", "esc10": "ResCapsnet"}[claim.study.data]
        line = {"claim": claim.text, "paper": "both" if claim.study is rescaps.OVERLAP else paper}
        line |= {"data": claim.study.data, "metric": claim.study.metrics[0]}
        found = line | verdict_on(claim, budget, runs)
        if claim.pairs[0][0].view == "recipe":
            pairs = tuple((replace(a, view="tuned"), replace(b, view="tuned")) for a, b in claim.pairs)
            tuned = verdict_on(replace(claim, pairs=pairs), budget, runs)
            found |= {f"tuned_{key}": value for key, value in tuned.items() if not key.endswith("runs")}
        lines.append(found)
    return pd.DataFrame(lines)


def text_table(card: pd.DataFrame) -> TextTable:
    """The scorecard, or some of its rows, for reading: the verdicts, and then what they rest on."""
    rows = card.set_index("claim")
    blocks = {
        "Verdicts": rows[["data", "verdict", "tuned_verdict"]].rename(columns={"tuned_verdict": "tuned"})
    }
    for prefix, which in (("", ""), ("tuned_", ", tuned")):
        blocks[f"Gains{which} (95% intervals)"] = differences(rows, f"{prefix}gain", prefix)
        blocks[f"Comparisons{which}"] = written(rows, "{}", f"{prefix}comparison").to_frame("comparison")
    lines = [f"Ours: {OUR_DATA[data]}. {CAVEATS[data]}" for data in rows["data"].unique()]
    lines.append("The verdicts hold for these data. Neither paper's figures are known to come from them.")
    if rows["own_runs"].any():
        lines.append("Some runs are your own, and the rest are the package's: the last block counts them.")
        blocks["Your own runs"] = written(rows, "{:.0f} of {:.0f}", "own_runs", "runs").to_frame("yours")
    else:
        lines.append("Every run is the package's.")
    return TextTable("The papers' claims, on our data", "\n".join(lines), blocks)
