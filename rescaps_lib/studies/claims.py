"""The two papers' claims, each as comparisons between rows, and the rule that judges them."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from rescaps_lib.studies import parallel_tables as parallel
from rescaps_lib.studies import rescaps_tables as rescaps
from rescaps_lib.studies.grid import Row, Study
from rescaps_lib.studies.statistics import Estimate, outcome

RULE = """\
A gain is the claimed winner's lead: a rise in segment F on esc10, or a fall in ER on TUT. It is clear when its
paired 95% interval over recordings excludes 0 and it is over twice its standard error over seeds. A claim is
supported when every comparison shows a clear gain, not supported when any shows a clear loss, and otherwise within
noise. The comparison shown is the least favourable one. "Tuned" repeats the test with decoding tuned on validation.
The verdicts hold for our data: esc10 is not the ResCapsnet paper's data, and the other paper names no split."""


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


def standing(gain: Estimate) -> int:
    """1 for a clear gain, −1 for a clear loss, and 0 for neither."""
    if abs(gain.mean) <= 2 * gain.spread or gain.low <= 0 <= gain.high:
        return 0
    return 1 if gain.mean > 0 else -1


def judge(claim: Claim, budget: str, runs: Path) -> dict[str, object]:
    """The verdict, and the comparison that decides it."""
    metric, gains = claim.study.metrics[0], {}
    for pair in claim.pairs:
        winner, loser = (outcome(claim.study, row, budget, runs) for row in pair)
        gain = loser.minus(winner, metric) if metric == "segment_er" else winner.minus(loser, metric)
        gains[f"{pair[0].system} against {pair[1].system}"] = gain
    comparison, gain = min(gains.items(), key=lambda item: (standing(item[1]), item[1].mean))
    verdict = {1: "supported", 0: "within noise", -1: "not supported"}[standing(gain)]
    figures = {"gain": gain.mean, "low": gain.low, "high": gain.high, "seed_error": gain.spread}
    return {"verdict": verdict, "comparison": comparison, **figures}


def scorecard(budget: str, runs: Path) -> pd.DataFrame:
    """A row for each claim. The ``tuned_`` columns are blank where the claim is about decoding or overlap."""
    lines = []
    for claim in CLAIMS:
        paper = {"tut2017": "Parallel CapsNet", "esc10": "ResCapsnet"}[claim.study.data]
        line = {"claim": claim.text, "paper": "both" if claim.study is rescaps.OVERLAP else paper}
        line |= {"data": claim.study.data, "metric": claim.study.metrics[0]}
        found = {**line, **judge(claim, budget, runs)}
        if claim.pairs[0][0].view == "recipe":
            pairs = tuple((replace(a, view="tuned"), replace(b, view="tuned")) for a, b in claim.pairs)
            found |= {
                f"tuned_{key}": x for key, x in judge(replace(claim, pairs=pairs), budget, runs).items()
            }
        lines.append(found)
    return pd.DataFrame(lines)


def formatted(card: pd.DataFrame) -> pd.DataFrame:
    """The scorecard as text, indexed by claim."""
    columns = {"data": card["data"]}
    for prefix, title in (("", ""), ("tuned_", "tuned ")):
        figures = card[[f"{prefix}gain", f"{prefix}low", f"{prefix}high"]].dropna()
        columns[f"{title}verdict"] = card[f"{prefix}verdict"]
        columns[f"{title}gain"] = figures.apply(lambda row: "{:+.3f} [{:+.3f}, {:+.3f}]".format(*row), axis=1)
    return (
        pd.DataFrame(columns).assign(comparison=card["comparison"]).fillna("").set_axis(list(card["claim"]))
    )
