"""``rescaps detect``."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from os.path import lexists  # unlike Path.exists, it does not raise for a name that is too long
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import files_under, replacing, write_text

if TYPE_CHECKING:
    from rescaps_lib.annotations.scores import Scores
    from rescaps_lib.detector import Detector

SUFFIXES = {"audacity": ".txt", "raven": ".selections.txt", "scores": ".tsv", "png": ".png", "html": ".html"}


def _folder_for(what: str) -> Any:
    return typer.Option(metavar="FOLDER", file_okay=False, help=f"Also write {what} for each recording.")


def detect(
    audio: Annotated[list[Path], typer.Argument(readable=False, help="Audio files, or folders of them.")],
    run: Annotated[Path | None, typer.Option(help="A run's folder.  [default: the shipped detector]")] = None,
    threshold: Annotated[float | None, typer.Option(help="τ₂, from 0 to 1.  [default: the run's]")] = None,
    tags: Annotated[bool, typer.Option("--tags", help="Print clip tags in place of events.")] = False,
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each row's score.")] = False,
    audacity: Annotated[Path | None, _folder_for("Audacity labels")] = None,
    raven: Annotated[Path | None, _folder_for("a Raven selection table")] = None,
    scores: Annotated[Path | None, _folder_for("frame scores, as sed_scores_eval reads them,")] = None,
    png: Annotated[Path | None, _folder_for("a picture of the scores and events")] = None,
    html: Annotated[Path | None, _folder_for("a page with the sound and a τ₂ slider")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist already.")] = False,
) -> None:
    """Find sound events, and print them as a tab-separated table.

    A recording with no events gets a row with only its name. One that cannot be read is named on standard
    error, the rest are processed, and the exit status is 1.
    """
    from rescaps_lib.annotations.events import COLUMNS
    from rescaps_lib.decoding import Decoding

    if threshold is not None:
        Decoding(threshold)  # refuse a bad one before the seconds that a detector takes to load
    failures = []

    def fail(message: str) -> None:
        failures.append(message)
        typer.echo(f"Error: {message}", err=True)

    recordings = _find_recordings(audio, fail)
    folders = {"audacity": audacity, "raven": raven, "scores": scores, "png": png, "html": html}
    outputs = _plan_outputs(recordings, {kind: f for kind, f in folders.items() if f}, overwrite=overwrite)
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
    typer.echo("\t".join(COLUMNS + ["confidence"] * confidence).encode())
    group: list[Scores] = []  # a table for each of many short files would take as long as the model
    for path, scored in zip(recordings, detector.score_files(recordings), strict=True):
        if isinstance(scored, InputError):
            fail(str(scored))
        else:
            group.append(scored := replace(scored, filenames=(typer.format_filename(path),)))
            for target, kind in outputs[path].items():
                try:
                    _write(target, kind, path, scored, detector)
                except OSError as error:
                    fail(f"{target} cannot be written: {error.strerror}.")
        if group and (len(group) == 100 or group[-1].durations[0] > 60 or path == recordings[-1]):
            _print_rows(group, detector, tags=tags, confidence=confidence)
            group = []
    if failures:
        raise typer.Exit(1)


def _print_rows(group: list[Scores], detector: Detector, *, tags: bool, confidence: bool) -> None:
    from rescaps_lib.annotations.events import with_empty_clips
    from rescaps_lib.annotations.scores import Scores
    from rescaps_lib.decoding import decode
    from rescaps_lib.exports import to_tsv

    scores = Scores.join(group)
    found = detector.tags(scores) if tags else decode(scores, detector.decoding)
    order = {name: place for place, name in enumerate(scores.filenames)}
    table = with_empty_clips(found, order)
    table = table.sort_values("filename", key=lambda names: names.map(order), kind="stable")
    typer.echo(
        to_tsv(scores.with_confidence(table) if confidence else table, header=False).encode(), nl=False
    )


def _find_recordings(arguments: list[Path], fail: Callable[[str], None]) -> list[Path]:
    """Each recording once, in the order given."""
    from rescaps_lib.annotations.names import is_audio_name, other_media, some
    from rescaps_lib.audio import AUDIO_SUFFIXES

    recordings: dict[Path, Path] = {}
    for argument in arguments:
        if not lexists(argument):
            fail(f"{argument} does not exist.")
            continue
        files = files_under(argument) if argument.is_dir() else [argument]
        found = [path for path in files if path == argument or is_audio_name(path.name)]
        if media := other_media(str(path) for path in files if path != argument):
            warnings.warn(f"These may hold sound, but are read only if named: {some(media)}.", stacklevel=1)
        if not found:
            fail(f"{argument} holds no recordings ({' '.join(sorted(AUDIO_SUFFIXES))}).")
        for path in found:
            recordings.setdefault(path.parent.resolve() / path.name, path)
    return list(recordings.values())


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
    existing = [str(target) for targets in outputs.values() for target in targets if lexists(target)]
    if existing and not overwrite:
        raise InputError(f"This would replace {some(existing)}. Choose another folder, or add --overwrite.")
    return outputs


def _write(target: Path, kind: str, audio: Path, scores: Scores, detector: Detector) -> None:
    from rescaps_lib import exports
    from rescaps_lib.decoding import decode

    events = decode(scores, detector.decoding)
    if kind == "png":
        from rescaps_lib.plots import detections

        with replacing(target) as scratch:
            detections(scores, events).savefig(scratch)
    elif kind == "html":
        from rescaps_lib.widgets.recordings import explore_recording

        write_text(target, explore_recording(audio, scores, detector.decoding).page(scores.filenames[0]))
    elif kind == "raven":
        write_text(target, exports.to_raven(events, top_hertz=detector.front_end.sample_rate / 2))
    else:
        write_text(
            target, exports.to_audacity(events) if kind == "audacity" else exports.to_frame_table(scores)
        )
