"""The README repeats a few figures from the records. They must not go stale."""

import re
from functools import cache
from pathlib import Path

import pytest

from rescaps_lib.studies import benchmark, results, scorecard

ROOT = Path(__file__).parents[1]
cached_results = cache(results)
README = (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("label", "study", "system"),
    [
        ("ResCapsnet, from", "beyond-esc10", "ResCapsnet"),
        ("ResCapsnet, with decoding tuned", "beyond-esc10", "+ tuned decoding"),
        ("Our `compact` model", "beyond-esc10", "− capsules (compact)"),
        ("Our `whisper` model", "beyond-esc10", "+ edge decoding (whisper)"),
        ("Parallel CapsNet, late", "beyond-tut", "Late fusion"),
        ("Parallel CapsNet, with decoding tuned", "beyond-tut", "+ tuned decoding"),
        ("Our `texture-caps` model", "beyond-tut", "+ capsules (texture-caps)"),
    ],
)
def test_each_headline_row_is_its_studys(label, study, system):
    row = cached_results(study).rows.set_index("system").loc[system]
    (line,) = (line for line in README.splitlines() if line.startswith(f"| {label}"))
    psds = f" {row['psds1']:.2f}" if "psds1" in row else ""
    assert line.endswith(f"| {row['segment_f']:.2f} | {row['segment_er']:.2f} |{psds} |")
    assert ("outdated" in line) == bool(row["outdated_runs"])


def test_the_verdicts_are_the_scorecards():
    card, text = scorecard(), " ".join(README.split())
    count = card["verdict"].value_counts()
    assert f"Of {len(card)} claims" in text
    for verdict in count.index:
        assert re.search(rf"\b{count[verdict]} (is |are )?{verdict.removesuffix('s')}", text)
    assert ("provisional" in text) == card["outdated_runs"].any()


def test_the_short_cuts_are_the_studys():
    rows = cached_results("shortcuts").rows.query("name == 'Late fusion'").set_index("series")
    fair, text = rows.loc["fairly scored"], " ".join(README.split())
    assert f"has ER {fair['segment_er']:.2f}, where its paper reports {fair['paper_segment_er']:.2f}" in text
    assert f"the same networks to {rows.loc['all three', 'segment_er']:.2f}." in text
    assert f"formula for ER, gives {rows.loc['tuned, with 3', 'segment_er']:.2f}." in text


def test_the_speed_is_the_benchmarks():
    step = benchmark("cpu")["rows"][0]
    assert f"{step['baseline_seconds'] / step['seconds']:.1f}× as fast" in README


def test_its_links_lead_to_files():
    targets = re.findall(r"\]\((.+?)\)", README)
    assert targets and all((ROOT / target).is_file() for target in targets)
