import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rescaps_lib.studies import STUDIES, figures, results
from rescaps_lib.support.errors import InputError

shipped = cache(results)


@pytest.mark.parametrize("study", STUDIES)
def test_a_table_fits_a_terminal_and_names_its_data(study):
    table = shipped(study)
    text, html = str(table), table._repr_html_()
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text and "nan" not in text.lower().split() and "NaN" not in html
    for row in table.records():
        for metric in table.study.metrics:
            if row[metric] is not None:
                assert f"{row[metric]:.3f} ± {row[f'{metric}_sd']:.3f}" in text
                assert f"{row[metric]:.3f}" in html
    assert table.caption.count("Outdated") == any(row["outdated_runs"] for row in table.records())
    assert ("the paper's\n" in text) == (f"The paper's: {table.study.paper_data}." in table.caption)
    if table.study.data == "esc10":
        assert "stand-in for YouTube audio" in table.caption
        assert ("57 recordings" in table.caption) == ("95% interval" in text)


def test_names_stay_text():
    table = shipped("precision")
    names = ["<b>[red]:dog:", "$\\x$"]
    table = replace(table, rows=table.rows.assign(system=names, name=names, series=names))
    assert "<b>[red]:dog:" in str(table)
    assert "&lt;b&gt;[red]:dog:" in table._repr_html_()
    figures.intervals(table).savefig(io.BytesIO())


def test_only_some_rows():
    assert shipped("parallel-table-2").only("CRNN", "MLP").rows["system"].tolist() == ["CRNN", "MLP"]
    with pytest.raises(InputError, match="no system called 'SVM'"):
        shipped("parallel-table-2").only("SVM")


def test_any_two_systems_can_be_compared():
    table = shipped("rescaps-table-7")
    rows = table.rows.set_index("system")
    assert table.minus("GCNN", "GCCaps").low == rows.loc["GCNN", "difference_low"]
    gap = rows.loc["GCRNN", "tagging_f"] - rows.loc["Everything, always", "tagging_f"]
    assert str(table.minus("GCRNN", "Everything, always", "tagging_f")) == f"{gap:+.3f} (clear)"
    assert str(table.minus("GCNN", "GCNN")) == "+0.000 (within noise)"


def test_dots_and_intervals_are_the_tables():
    table = shipped("parallel-table-2").only("MLP", "CRNN", "CRNN, tuned")
    ours, papers = figures.intervals(table).axes
    assert [label.get_text() for label in ours.get_yticklabels()] == ["MLP", "CRNN"]
    dots = np.concatenate([line.get_xydata() for line in ours.lines])
    assert dots[:, 0] == pytest.approx(table.rows["segment_er"])
    assert dots[:, 1].round().tolist() == [0, 1, 1]
    ends = np.concatenate([bars.get_segments() for bars in ours.collections])[..., 0]
    assert ends == pytest.approx(table.rows[["segment_er_low", "segment_er_high"]].to_numpy())
    assert papers.lines[0].get_xydata().round(4).tolist() == [[0.9358, -0.15], [0.7914, 0.85]]
    assert np.ptp(ours.get_xlim()) / 3 == pytest.approx(np.ptp(papers.get_xlim()) / 2)  # as their widths
    assert "development" in ours.get_title("left") and "The paper's" in papers.get_title("left")


def test_a_row_with_only_the_papers_figure_has_none_of_ours():
    table = shipped("parallel-table-2")
    (row,) = table.only("Vesperini et al.").records()
    assert (row["paper_segment_er"], row["segment_er"], row["runs"]) == (0.58, None, 0)
    with pytest.raises(InputError, match="no system called"):
        table.outcome("Vesperini et al.")
