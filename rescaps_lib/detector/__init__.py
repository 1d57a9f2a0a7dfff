"""A trained detector, whole: front end, band statistics, network, class names and thresholds."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import HIGHEST_RATE, LOWEST_RATE, resample, stream_audio
from rescaps_lib.datasets.base import Split
from rescaps_lib.decoding import Decoding, decode, tag
from rescaps_lib.detector.limits import check_settings, check_weights
from rescaps_lib.detector.network import WINDOWS_AT_ONCE, Network, Weights
from rescaps_lib.features import FrontEnd, windows
from rescaps_lib.models import build_model
from rescaps_lib.support.errors import InputError, choose
from rescaps_lib.support.files import STORED, replacing, write_text
from rescaps_lib.support.formats import FORMAT_VERSION, check_version, read_arrays, read_json

PLAIN_FIELDS = ("model", "options", "classes", "band_means", "band_deviations", "tag_thresholds")
Blocks = Iterable[NDArray[np.floating]]


@dataclass(frozen=True, eq=False)
class Detector:
    """Turns recordings of any length into scores and events.

    Examples
    --------
    >>> events = Detector.load().detect("my.wav")  # doctest: +SKIP
    """

    model: str
    options: dict[str, Any]  # of ``build_model``
    classes: tuple[str, ...]
    front_end: FrontEnd
    band_means: tuple[float, ...] = field(repr=False)
    band_deviations: tuple[float, ...] = field(repr=False)
    tag_thresholds: tuple[float, ...]  # τ₁, for each class
    decoding: Decoding
    members: tuple[Weights, ...] = field(repr=False)  # their scores are averaged
    network: Network = field(repr=False)

    def __post_init__(self) -> None:
        frames, bands = self.network.frames, self.network.bands
        if self.network.stride * self.network.model.output["frames"].shape[1] != frames:
            raise InputError(f"The pooling of {self.model} does not divide a window of {frames} frames.")
        if {len(self.band_means), len(self.band_deviations), self.front_end.n_mels} != {bands}:
            raise InputError(f"The model takes {bands} bands, but its front end or band statistics differ.")

    @property
    def frame_seconds(self) -> float:
        """The time from one frame score to the next."""
        return self.front_end.frame_seconds * self.network.stride

    def detect(self, *paths: str | Path, threshold: float | None = None) -> pd.DataFrame:
        """The event table of some audio files. ``threshold`` replaces the detector's own τ₂."""
        decoding = self.decoding if threshold is None else replace(self.decoding, threshold=threshold)
        tables = [decode(self.score_file(path), decoding) for path in paths]
        return event_table(row for table in tables for row in table.itertuples(index=False))

    def tags(self, scores: Scores) -> pd.DataFrame:
        """Which classes pass τ₁ in each recording, as an event table without times."""
        clips, columns = np.nonzero(tag(scores.clips, self.tag_thresholds))
        pairs = zip(clips, columns, strict=True)
        return event_table((scores.filenames[clip], None, None, self.classes[k]) for clip, k in pairs)

    def score_file(self, path: str | Path) -> Scores:
        """The scores of an audio file, which is read a block at a time."""
        return self._score_samples(str(path), stream_audio(path, self.front_end.sample_rate))

    def score_audio(self, samples: NDArray[np.floating], sample_rate: int, filename: str = "audio") -> Scores:
        """The scores of mono samples at any rate, with full scale at 1."""
        samples = np.asarray(samples)
        is_mono_float = samples.ndim == 1 and samples.dtype.kind == "f"
        if not (is_mono_float and samples.size and np.isfinite(samples).all()):
            raise InputError(
                "The samples must be one row of finite floats, with full scale at 1. "
                f"These are {samples.dtype} of shape {samples.shape}."
            )
        if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
            raise InputError(
                f"The sample rate must be {LOWEST_RATE} to {HIGHEST_RATE:,} Hz, not {sample_rate}."
            )
        blocks = resample([np.asarray(samples, np.float32)], int(sample_rate), self.front_end.sample_rate)
        return self._score_samples(filename, blocks)

    def score_split(self, split: Split) -> Scores:
        """The scores of a data set's recordings, whose features come from this detector's front end."""
        if any(features.shape[1] != self.network.bands for features in split.features[:1]):
            raise InputError("Load the data set with front_end=detector.front_end.")
        frames, clips = self._score([features] for features in split.features)
        return Scores(split.filenames, self.classes, self.frame_seconds, split.durations, frames, clips)

    def standardise(self, log_mels: NDArray[np.floating]) -> NDArray[np.float32]:
        """What the model sees of ``(..., frames, bands)`` windows of log-mels."""
        means, deviations = np.array([self.band_means, self.band_deviations], np.float32)
        return ((self.front_end.level(log_mels) - means) / deviations).astype(np.float32, copy=False)

    def _score_samples(self, filename: str, blocks: Blocks) -> Scores:
        lengths = []

        def counted() -> Iterator[NDArray[np.floating]]:
            for block in blocks:
                lengths.append(len(block))
                yield block

        frames, clips = self._score([self.front_end.stream(counted())])
        durations = np.array([sum(lengths) / self.front_end.sample_rate])
        return Scores((filename,), self.classes, self.frame_seconds, durations, frames, clips)

    def _score(self, recordings: Iterable[Blocks]) -> tuple[tuple[NDArray[np.float32], ...], Any]:
        length, stride = self.network.frames, self.network.stride
        hop = length - length // stride // 6 * stride  # neighbours overlap by a sixth
        pending = (
            (index, start, window)
            for index, blocks in enumerate(recordings)
            for start, window in windows.cut(blocks, length, hop, stride)
        )
        starts, pieces, clips = defaultdict(list), defaultdict(list), defaultdict(list)
        while batch := list(islice(pending, WINDOWS_AT_ONCE)):
            log_mels = np.stack([windows.repeat_to(length, window) for *_, window in batch], dtype=np.float32)
            frame_scores, clip_scores = self.network(self.members, self.standardise(log_mels))
            if not np.isfinite(frame_scores).all():  # which would otherwise pass for "no events"
                raise InputError(f"The scores of {self.model} are not numbers: its weights are unusable.")
            # No model has been taught what digital silence is, so none is asked.
            audible = (
                log_mels.reshape(len(batch), length // stride, -1).max(axis=2) > self.front_end.floor + 0.1
            )
            for i, (index, start, window) in enumerate(batch):
                starts[index].append(start // stride)
                pieces[index].append((frame_scores[i] * audible[i, :, None])[: -(-len(window) // stride)])
                clips[index].append(clip_scores[i] * audible[i].any())
        frames = tuple(windows.cross_fade(starts[index], pieces[index]) for index in starts)
        highest = np.array([np.max(scores, axis=0) for scores in clips.values()], np.float32)
        return frames, highest.reshape(len(frames), len(self.classes))

    def save(self, folder: str | Path) -> None:
        """Write ``detector.json`` and ``weights.npz``: plain data, which runs no code when it is loaded."""
        settings = {
            "format_version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in PLAIN_FIELDS},
            "front_end": asdict(self.front_end),
            "decoding": asdict(self.decoding),
        }
        folder = Path(folder).expanduser()
        with replacing(folder / "weights.npz") as scratch:
            np.savez_compressed(scratch, *map(np.stack, zip(*self.members, strict=True)))
        write_text(folder / "detector.json", json.dumps(settings, indent=1))

    @classmethod
    def load(cls, run: str | Path | None = None, *, precision: str = "auto") -> "Detector":
        """The detector in a run's folder, or the shipped one, on any back end and in any precision."""
        folder = STORED / "detectors" / "default" if run is None else Path(run).expanduser()
        if not (folder / "detector.json").is_file():
            raise InputError(f"{folder} is not a finished run: it has no detector.json.")
        settings = check_version(read_json(folder / "detector.json"), folder)
        try:
            check_settings(settings)
            front_end, decoding = FrontEnd(**settings["front_end"]), Decoding(**settings["decoding"])
            stacks = read_arrays(folder / "weights.npz")
            plain = {name: _frozen(settings[name]) for name in PLAIN_FIELDS}
            model = build_model(
                plain["model"], len(plain["classes"]), precision=precision, **plain["options"]
            )
            check_weights(stacks, model)
            members = tuple(map(list, zip(*(stack.astype(np.float32) for stack in stacks), strict=True)))
            detector = cls(
                **plain, front_end=front_end, decoding=decoding, members=members, network=Network(model)
            )
        except Exception as error:  # whatever a stranger's files make NumPy or Keras raise
            reason = (
                f"it has no {error}." if isinstance(error, KeyError) else str(error).strip().split("\n")[0]
            )
            raise InputError(f"The detector in {folder} cannot be loaded: {reason}") from error
        model.set_weights(detector.members[0])
        return detector

    @classmethod
    def rescapsnet(cls, data: str = "esc10", *, precision: str = "auto") -> "Detector":
        """The shipped ResCapsnet that learned "esc10" or "synthetic" by its paper's recipe."""
        folders = {name: STORED / "detectors" / f"rescapsnet-{name}" for name in ("esc10", "synthetic")}
        return cls.load(choose("shipped ResCapsnet", data, folders), precision=precision)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
