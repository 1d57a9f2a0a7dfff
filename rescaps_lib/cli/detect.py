"""``rescaps detect``."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import replacing

if TYPE_CHECKING:
    import pandas as pd

    from rescaps_lib.annotations.scores import Scores
    from rescaps_lib.detector import Detector

SUFFIXES = {"audacity": ".txt", "raven": ".selections.txt", "scores": ".tsv", "png": ".png", "html": ".html"}


def _folder_for(what: str) -> Any:
    return typer.Option(metavar="FOLDER", file_okay=False, help=f"Also write {what} for each recording.")


def detect(
    audio: Annotated[list[Path], typer.Argument(readable=False, help="Audio files, or folders of them.")],
    run: Annotated[Path | None, typer.Option(help="A run's folder.  [default: the shipped detector]")] = None,
    threshold: Annotated[float | None, typer.Option(help="τ₂, from 0 to 1.  [default: the run's]")] = None,
    audacity: Annotated[Path | None, _folder_for("Audacity labels")] = None,
    raven: Annotated[Path | None, _folder_for("a Raven selection table")] = None,
    scores: Annotated[Path | None, _folder_for("frame scores, as sed_scores_eval reads them,")] = None,
    png: Annotated[Path | None, _folder_for("a picture of the scores and events")] = None,
    html: Annotated[Path | None, _folder_for("a page with a τ₂ slider and up to 6 minutes of sound")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist already.")] = False,
) -> None:
    """Find sound events, and print them as a tab-separated table.

    A recording with no events gets a row with only its name. One that cannot be read is named on standard
    error, the rest are processed, and the exit status is 1.
    """
    from rescaps_lib.annotations.events import event_table, with_empty_clips
    from rescaps_lib.decoding import Decoding, decode
    from rescaps_lib.exports import to_tsv

    if threshold is not None:
        Decoding(threshold)  # refuse a bad one before the seconds that a detector takes to load
    recordings, failures = _find_recordings(audio)
    folders = {"audacity": audacity, "raven": raven, "scores": scores, "png": png, "html": html}
    outputs = _plan_outputs(recordings, {kind: f for kind, f in folders.items() if f}, overwrite=overwrite)
    for failure in failures:
        typer.echo(f"Error: {failure}", err=True)
    if not recordings:
        raise typer.Exit(1)
    for folder in filter(None, folders.values()):  # find out now, and not after hours of audio
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise InputError(f"{folder} cannot be written to. Choose another folder.")

    from rescaps_lib.detector import Detector

    detector = Detector.load(run)
    if threshold is not None:
        detector = replace(detector, decoding=replace(detector.decoding, threshold=threshold))
    typer.echo(to_tsv(event_table()).encode(), nl=False)
    for path in recordings:
        try:
            scored = replace(detector.score_file(path), filenames=(typer.format_filename(path),))
        except InputError as error:
            failures.append(str(error))
            typer.echo(f"Error: {error}", err=True)
            continue
        events = with_empty_clips(decode(scored, detector.decoding), scored.filenames)
        typer.echo(to_tsv(events, header=False).encode(), nl=False)
        for target, kind in outputs[path].items():
            with replacing(target) as scratch:
                _write(scratch, kind, path, scored, events, detector)
    if failures:
        raise typer.Exit(1)


def _find_recordings(arguments: list[Path]) -> tuple[list[Path], list[str]]:
    """Each recording once, in the order given, and what is wrong with the arguments that gave none."""
    from rescaps_lib.audio import AUDIO_SUFFIXES
    from rescaps_lib.support.files import files_under

    recordings: dict[Path, Path] = {}
    failures = []
    for argument in arguments:
        found = [argument]
        if argument.is_dir():
            found = [path for path in files_under(argument) if path.suffix.lower() in AUDIO_SUFFIXES]
        if not argument.exists():
            failures.append(f"{argument} does not exist.")
        elif not found:
            failures.append(f"{argument} holds no recordings ({' '.join(sorted(AUDIO_SUFFIXES))}).")
        else:
            for path in found:
                recordings.setdefault(path.parent.resolve() / path.name, path)
    return list(recordings.values()), failures


def _plan_outputs(
    recordings: list[Path], folders: dict[str, Path], *, overwrite: bool
) -> dict[Path, dict[Path, str]]:
    """For each recording, its output files and their kinds. Any clash is refused before the work starts."""
    from rescaps_lib.annotations.names import some
    from rescaps_lib.exports import output_names

    outputs: dict[Path, dict[Path, str]] = {path: {} for path in recordings}
    owners = {str(path.resolve()).lower(): path for path in recordings}
    for kind, folder in folders.items():
        for path, name in zip(
            recordings, output_names(list(map(str, recordings)), SUFFIXES[kind]), strict=True
        ):
            place = str((folder / name).resolve()).lower()
            if place in owners:
                raise InputError(f"{folder / name} is needed for both {owners[place]} and {path}.")
            owners[place] = path
            outputs[path][folder / name] = kind
    existing = [str(target) for targets in outputs.values() for target in targets if target.exists()]
    if existing and not overwrite:
        raise InputError(f"This would replace {some(existing)}. Choose another folder, or add --overwrite.")
    return outputs


def _write(
    target: Path, kind: str, audio: Path, scores: Scores, events: pd.DataFrame, detector: Detector
) -> None:
    from rescaps_lib import exports

    if kind == "png":
        from rescaps_lib.plots import detections

        detections(scores, events).savefig(target)
        return
    if kind == "html":
        from rescaps_lib.widgets.recordings import explore_recording

        text = explore_recording(audio, scores, detector.decoding).page(scores.filenames[0])
    elif kind == "raven":
        text = exports.to_raven(events, top_hertz=detector.front_end.sample_rate / 2)
    else:
        text = exports.to_audacity(events) if kind == "audacity" else exports.to_frame_table(scores)
    target.write_text(text, "utf-8")
