"""Tagging, segment and event scores of one estimate."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rescaps_lib.annotations.events import timed
from rescaps_lib.annotations.names import match_names, some
from rescaps_lib.metrics.counts import Counts
from rescaps_lib.metrics.pairing import choose_classes, labels_of, pair_recordings, renamed, report_absent
from rescaps_lib.metrics.sed_eval_counts import count_events, count_segments, count_tags
from rescaps_lib.support.errors import InputError


@dataclass(frozen=True)
class Report:
    """Scores as fractions. One that is undefined is absent from ``overall``, and NaN in ``per_class``."""

    overall: dict[str, float]
    per_class: pd.DataFrame  # indexed by label

    def __str__(self) -> str:
        overall = "\n".join(f"{name:<18}{value:7.4f}" for name, value in self.overall.items())
        # A label is shown as text, whatever control characters it holds.
        table = self.per_class.rename(index=lambda label: label if str(label).isprintable() else repr(label))
        per_class = table.rename_axis(None).to_string(float_format="{:.4f}".format, na_rep="-")
        return overall if table.empty else f"{overall}\n\n{per_class}"


def score(
    reference: pd.DataFrame,
    estimate: pd.DataFrame,
    *,
    durations: Mapping[str, float] | None = None,
    classes: Sequence[str] | None = None,
    estimated_tags: pd.DataFrame | None = None,
) -> Report:
    """Score one event table against another.

    Parameters
    ----------
    reference, estimate
        Event tables. If either has tags but no times, only tagging is scored.
    durations
        The length in seconds of each recording that was processed. These count even where neither
        table has a row for them, and their segments stop at their ends.
    classes
        The labels to score. By default, all in either table.
    estimated_tags
        An event table to score tagging on, in place of ``estimate``.

    Returns
    -------
    Report
        ``overall``, a dictionary of scores such as ``segment_f``, and ``per_class``, a pandas frame.

    Examples
    --------
    >>> from rescaps_lib.annotations.events import event_table
    >>> reference = event_table([("a.wav", 0.0, 3.0, "dog")])
    >>> score(reference, event_table([("a.wav", 0.0, 1.0, "dog")])).overall["segment_f"]
    0.5
    """
    tags = estimate if estimated_tags is None else estimated_tags
    partner = match_names(durations or {}, reference["filename"].unique())
    durations = {partner.get(name, name): seconds for name, seconds in (durations or {}).items()}
    clips = dict.fromkeys([*reference["filename"].unique(), *durations])
    if not clips:
        raise InputError("The reference names no recording, so there is nothing to score.")
    matches = pair_recordings(
        dict.fromkeys([*estimate["filename"].unique(), *tags["filename"].unique()]), clips
    )
    report_absent(clips, {*matches.values(), *durations})
    estimate, tags = renamed(estimate, matches), renamed(tags, matches)
    classes = choose_classes(labels_of(reference), labels_of(estimate) | labels_of(tags), classes)
    reference, estimate, tags = (t[t["event_label"].isin(classes)] for t in (reference, estimate, tags))
    if reference.empty:
        warnings.warn("The reference has no events: every F-score is 0, and ER is undefined.", stacklevel=2)

    levels = {"tagging": count_tags(reference, tags, classes)}
    if not _has_tags_only(reference):
        if _has_tags_only(estimate):
            warnings.warn("The estimate has no times, so only tagging is scored.", stacklevel=2)
        else:
            _report_untimed_clips(reference, estimate)
            levels["segment"] = count_segments(reference, estimate, classes, durations)
            levels["event"] = count_events(reference, estimate, classes)
    return _report(levels, classes)


def _has_tags_only(events: pd.DataFrame) -> bool:
    return not events.empty and timed(events).empty


def _report_untimed_clips(reference: pd.DataFrame, estimate: pd.DataFrame) -> None:
    """DCASE means such a clip to hold no events, but in a user's table it may just lack its times."""
    untimed = set(reference["filename"]) - set(timed(reference)["filename"])
    if clips := sorted(untimed & set(timed(estimate)["filename"])):
        warnings.warn(
            f"{len(clips):,} recording(s) of the reference have tags but no times, "
            f"so every detection in them is a false alarm: {some(clips)}.",
            stacklevel=3,
        )


def _report(levels: dict[str, Counts], classes: Sequence[str]) -> Report:
    overall, per_class = {}, {}
    for level, counts in levels.items():
        per_class[f"{level}_f"] = counts.class_f
        overall[f"{level}_f"] = counts.f
        if level == "segment":
            overall["segment_er"], per_class["segment_er"] = counts.error_rate, counts.class_error_rate
        for measure in ("macro_f", "precision", "recall"):
            overall[f"{level}_{measure}"] = getattr(counts, measure)
    for level, counts in levels.items():  # how much of each class the reference has
        per_class["clips" if level == "tagging" else f"{level}s"] = (counts.hits + counts.misses)[0]
    return Report(
        {name: float(value) for name, value in overall.items() if np.isfinite(value)},
        pd.DataFrame(per_class, index=pd.Index(classes, name="event_label")),
    )
