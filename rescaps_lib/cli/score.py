"""``rescaps score``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from rescaps_lib.support.errors import InputError

ALWAYS_IN_JSON = ("tagging_f", "segment_f", "segment_er", "segment_macro_f", "event_f", "event_macro_f")


def score(
    reference: Annotated[
        Path, typer.Argument(help="The true labels: a file, a folder of them, or a folder for each class.")
    ],
    estimate: Annotated[
        Path, typer.Argument(help="Detected events in any label format, or frame scores, which add PSDS.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    threshold: Annotated[
        float | None, typer.Option(help="Where frame scores become events, for all but PSDS.  [default: 0.5]")
    ] = None,
    label_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The reference's column of labels, if several could be."),
    ] = None,
    estimate_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The same for the estimate.")
    ] = None,
) -> None:
    """Score detected events against true labels."""
    from rescaps_lib import metrics
    from rescaps_lib.annotations import read_events
    from rescaps_lib.annotations.events import timed, with_empty_clips
    from rescaps_lib.decoding import Decoding, decode
    from rescaps_lib.exports import frame_tables, read_frame_scores

    for inner, outer in ((estimate, reference), (reference, estimate)):
        if inner.exists() and outer.resolve() in inner.resolve().parents:
            raise InputError(f"{inner} is inside {outer}, so it would count on both sides. Move it out.")
    true = read_events(reference, label_column=label_column)
    if frame_tables(estimate):
        decoding = Decoding() if threshold is None else Decoding(threshold)
        scores = read_frame_scores(estimate)
        report = metrics.score(true, with_empty_clips(decode(scores, decoding), scores.filenames))
        extra = {} if timed(true).empty else metrics.psds(scores, true)
        report = metrics.Report(report.overall | extra | {"threshold": decoding.threshold}, report.per_class)
    elif threshold is not None:
        raise InputError(f"--threshold is for frame scores, and {estimate} holds none.")
    else:
        try:
            found = read_events(estimate, label_column=estimate_column)
        except InputError as error:
            raise InputError(str(error).replace("--label-column", "--estimate-column")) from None
        report = metrics.score(true, found)
    per_class = report.per_class.astype(object).where(report.per_class.notna(), None)
    result = dict.fromkeys(ALWAYS_IN_JSON) | report.overall | {"per_class": per_class.to_dict("index")}
    typer.echo(json.dumps(result, indent=2, allow_nan=False) if as_json else report)
