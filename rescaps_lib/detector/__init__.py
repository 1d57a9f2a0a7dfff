"""A trained detector, whole: front end, band statistics, network, class names and thresholds."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, starmap
from operator import itemgetter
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
from rescaps_lib.detector import storage
from rescaps_lib.detector.network import WINDOWS_AT_ONCE, Network, Weights
from rescaps_lib.edges import check_edge_seconds, with_edges
from rescaps_lib.features import FrontEnd, windows
from rescaps_lib.features.front_end import counted
from rescaps_lib.support.errors import InputError, choose
from rescaps_lib.support.files import STORED

SHIPPED = STORED / "detectors"
Blocks = Iterable[NDArray[np.floating]]


@dataclass(frozen=True, eq=False)
class Detector:
    """Turns recordings of any length into scores and events.

    Examples
    --------
    >>> events = Detector.load().detect("my.wav")  # doctest: +SKIP
    """

    model: str
    options: dict[str, Any] | None  # of ``build_model``; a reader's own model has none
    classes: tuple[str, ...]
    front_end: FrontEnd
    band_means: tuple[float, ...] = field(repr=False)
    band_deviations: tuple[float, ...] = field(repr=False)
    tag_thresholds: tuple[float, ...]  # τ₁, for each class
    decoding: Decoding
    network: Network = field(repr=False)
    tag_floor: float = 0.0  # where no class passes τ₁, the top one is tagged if its score is above this
    edge_seconds: float = 0.0  # of ``with_edges``, which each window's frame scores go through

    def __post_init__(self) -> None:
        check_edge_seconds(self.edge_seconds)
        _, frames, bands = self.network.model.input_shape
        if (frames / self.network.stride, len(self.classes)) != self.network.model.output["frames"].shape[1:]:
            raise InputError(
                f"The scores of {self.model} do not fit its classes and a window of {frames} frames."
            )
        if {len(self.band_means), len(self.band_deviations), self.front_end.bands} != {bands}:
            raise InputError(f"The model takes {bands} bands, but its front end or band statistics differ.")

    @property
    def members(self) -> tuple[Weights, ...]:
        """The weights of each epoch that is kept, the best first. Their scores are averaged."""
        return self.network.model.get_weights(), *self.network.other_weights

    @property
    def frame_seconds(self) -> float:
        """The time from one frame score to the next."""
        return self.front_end.frame_seconds * self.network.stride

    def detect(self, *paths: str | Path, threshold: float | None = None) -> pd.DataFrame:
        """The event table of some audio files. ``threshold`` replaces the detector's own τ₂."""
        decoding = self.decoding if threshold is None else replace(self.decoding, threshold=threshold)
        tables = [decode(_raise_if_error(scores), decoding) for scores in self.score_files(paths)]
        return event_table(row for table in tables for row in table.itertuples(index=False))

    def tags(self, scores: Scores) -> pd.DataFrame:
        """Which classes pass τ₁ in each recording, as an event table without times."""
        clips, columns = np.nonzero(tag(scores.clips, self.tag_thresholds, self.tag_floor))
        pairs = zip(clips, columns, strict=True)
        return event_table((scores.filenames[clip], None, None, self.classes[k]) for clip, k in pairs)

    def score_file(self, path: str | Path) -> Scores:
        """The scores of an audio file, which is read a block at a time."""
        return _raise_if_error(*self.score_files([path]))

    def score_files(self, paths: Iterable[str | Path]) -> Iterator[Scores | InputError]:
        """For each audio file in turn, its scores, or why it cannot be read. Short files share a batch."""
        return self._score_samples(
            (str(path), stream_audio(path, self.front_end.sample_rate)) for path in paths
        )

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
        return _raise_if_error(*self._score_samples([(filename, blocks)]))

    def score_split(self, split: Split) -> Scores:
        """The scores of a data set's recordings, whose features come from this detector's front end."""
        if split.front_end != self.front_end:
            raise InputError(
                "These features come from another front end. Load them with front_end=detector.front_end."
            )
        scored = list(self._score([features] for features in split.features))
        frames, clips = (
            tuple(frames for frames, _ in scored),
            np.array([clip for _, clip in scored], np.float32),
        )
        clips = clips.reshape(len(frames), len(self.classes))
        return Scores(split.filenames, self.classes, self.frame_seconds, split.durations, frames, clips)

    def standardise(self, log_mels: NDArray[np.floating]) -> NDArray[np.float32]:
        """What the model sees of ``(..., frames, bands)`` windows of log-mels."""
        return self.front_end.standardise(log_mels, self.band_means, self.band_deviations)

    def _score_samples(self, recordings: Iterable[tuple[str, Blocks]]) -> Iterator[Scores | InputError]:
        front_end = self.front_end
        front_end.prepare()
        read: deque[tuple[str, int] | InputError] = deque()  # reading runs ahead of scoring

        def log_mels(filename: str, blocks: Blocks) -> Blocks:
            lengths: list[int] = []
            try:
                yield from front_end.stream(counted(blocks, lengths))
                read.append((filename, sum(lengths)))
            except InputError as error:
                read.append(error)
                yield np.zeros((1, front_end.bands), np.float32)  # to keep its place in the order

        for frames, clip in self._score(starmap(log_mels, recordings)):
            if isinstance(outcome := read.popleft(), InputError):
                yield outcome
            else:
                durations = np.array([outcome[1] / front_end.sample_rate])
                yield Scores(
                    (outcome[0],), self.classes, self.frame_seconds, durations, (frames,), clip[None]
                )

    def _score(
        self, recordings: Iterable[Blocks]
    ) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Each recording's frame scores, and the clip scores of its highest window."""
        for _, scored in groupby(self._score_windows(recordings), key=itemgetter(0)):
            _, starts, pieces, clips = zip(*scored, strict=True)
            yield windows.cross_fade(starts, pieces), np.stack(clips).max(axis=0)

    def _score_windows(self, recordings: Iterable[Blocks]) -> Iterator[tuple[int, int, Any, Any]]:
        """Each window's recording, first output frame, frame scores and clip scores."""
        length, stride = self.network.frames, self.network.stride
        hop = length - length // stride // 6 * stride  # neighbours overlap by a sixth
        pending = (
            (index, start, window)
            for index, blocks in enumerate(recordings)
            for start, window in windows.cut(blocks, length, hop, stride)
        )
        while batch := list(islice(pending, WINDOWS_AT_ONCE)):
            features = np.stack([windows.repeat_to(length, window) for *_, window in batch], dtype=np.float32)
            frame_scores, clip_scores = self.network(self.standardise(features))
            if not np.isfinite(frame_scores).all():  # which would otherwise pass for "no events"
                raise InputError(f"The scores of {self.model} are not numbers: its weights are unusable.")
            # No model has been taught what digital silence is, so none is asked.
            log_mels, _ = self.front_end.apart(features)
            loudest = log_mels.reshape(len(batch), length // stride, -1).max(axis=2, keepdims=True)
            audible = loudest > self.front_end.floor + 0.1
            for i, (index, start, window) in enumerate(batch):
                heard = audible[i, : -(-len(window) // stride)]
                frames = frame_scores[i, : len(heard)] * heard
                # Within one window, so that no box averages a short sound away over a long recording.
                boxes = with_edges(frames, self.frame_seconds, self.edge_seconds)
                yield index, start // stride, boxes * heard, clip_scores[i] * audible[i].any()

    def save(self, folder: str | Path) -> None:
        """Write ``detector.json`` and ``weights.npz``: plain data, which runs no code when it is loaded."""
        storage.write(self, Path(folder).expanduser())

    @classmethod
    def load(cls, run: str | Path | None = None, *, precision: str = "auto") -> "Detector":
        """The detector in a run's folder, or the shipped one, on any back end and in any precision."""
        folder = SHIPPED / "default" if run is None else Path(run).expanduser()
        settings = storage.read_settings(folder)
        try:
            return cls(**storage.read_fields(folder, settings, precision))
        except Exception as error:  # whatever a stranger's files make NumPy or Keras raise
            reason = (
                f"it has no {error}." if isinstance(error, KeyError) else str(error).strip().split("\n")[0]
            )
            raise InputError(f"The detector in {folder} cannot be loaded: {reason}") from error

    @classmethod
    def rescapsnet(cls, data: str = "esc10", *, precision: str = "auto") -> "Detector":
        """The shipped ResCapsnet that learned "esc10" or "synthetic" by its paper's recipe."""
        folders = {name: SHIPPED / f"rescapsnet-{name}" for name in ("esc10", "synthetic")}
        return cls.load(choose("shipped ResCapsnet", data, folders), precision=precision)


def _raise_if_error(scores: Scores | InputError) -> Scores:
    if isinstance(scores, InputError):
        raise scores
    return scores
