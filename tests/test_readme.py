"""The README repeats a few figures from the records. They must not go stale."""

import re
from pathlib import Path

import pytest

from rescaps_lib.studies import benchmark, results, scorecard

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("label", "study", "system"),
    [
        ("ResCapsnet, from", "rescaps-table-7", "ResCapsnet"),
        ("Our `compact` model", "beyond-esc10", "− capsules (compact)"),
        ("Parallel CapsNet, late", "parallel-table-2", "Late fusion"),
        ("The same, with", "parallel-table-2", "Late fusion, tuned"),
        ("Our `texture-caps` model", "beyond-tut", "+ swells (texture-caps)"),
    ],
)
def test_each_headline_row_is_its_studys(label, study, system):
    row = results(study).rows.set_index("system").loc[system]
    (line,) = (line for line in README.splitlines() if line.startswith(f"| {label}"))
    assert line.endswith(f"| {row['segment_f']:.2f} | {row['segment_er']:.2f} |")


def test_the_verdicts_are_the_scorecards():
    count = scorecard()["verdict"].value_counts()
    assert f"Of {count.sum()} claims" in README
    verdicts = count["supported"], count["not supported"], count["within noise"]
    assert "support {}, contradict {}, and leave {} within noise".format(*verdicts) in README


def test_the_speed_is_the_benchmarks():
    step = benchmark("cpu")["rows"][0]
    assert f"{step['baseline_seconds'] / step['seconds']:.1f}× as fast" in README


def test_its_links_lead_to_files():
    targets = re.findall(r"\]\((.+?)\)", README)
    assert targets and all((ROOT / target).is_file() for target in targets)
