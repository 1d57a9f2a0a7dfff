"""What the validation split says about a detector, and the thresholds that it chooses."""

from dataclasses import replace

import numpy as np

from rescaps_lib.annotations.events import to_tags
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets.base import Split, Supervision
from rescaps_lib.decoding import tag
from rescaps_lib.detector import Detector
from rescaps_lib.metrics.counts import segment_counts, tag_counts
from rescaps_lib.metrics.tuning import (
    best_decoding,
    best_tag_floor,
    best_tagging,
    has_times,
    segment_cost,
    strongly_labelled,
)
from rescaps_lib.recipes import Recipe
from rescaps_lib.training.examples import frame_targets
from rescaps_lib.training.losses import LOSSES


def with_thresholds(detector: Detector, scores: Scores, split: Split, recipe: Recipe) -> Detector:
    """The detector with the recipe's τ₁ and decoding. What the recipe leaves open, ``split`` chooses."""
    if recipe.tag_threshold is None:
        thresholds = best_tagging(scores, split)
    else:
        thresholds = (recipe.tag_threshold,) * len(scores.classes)
    decoding, floor = (
        recipe.decoding or best_decoding(scores, split),
        best_tag_floor(scores, split, thresholds),
    )
    return replace(detector, tag_thresholds=thresholds, tag_floor=floor, decoding=decoding)


def validate(
    detector: Detector, split: Split, recipe: Recipe, labels: Supervision
) -> tuple[Detector, dict[str, float]]:
    """The detector with its thresholds, and the validation columns of one row of the history.

    ``validation_cost`` ranks the epochs. With weak labels it is 1 − tagging F, so that no event's time
    chooses anything; with strong labels it is segment ER − F.
    """
    scores = detector.score_split(split)
    detector = with_thresholds(detector, scores, split, recipe)
    true = to_tags(split.labels, split.filenames, scores.classes)
    tagging_f = tag_counts(tag(scores.clips, detector.tag_thresholds, detector.tag_floor), true).f
    accuracy = np.mean((scores.clips >= 0.5) == true)
    row = {"cost": 1 - tagging_f, "tagging_f": tagging_f, "accuracy": accuracy}
    targets, predictions = true, scores.clips
    if has_times(split):
        strong = strongly_labelled(scores, split)
        counts = segment_counts(strong, split.labels, detector.decoding)
        row |= {"segment_f": counts.f, "segment_er": counts.error_rate}
        if labels == "strong":
            row["cost"] = segment_cost(counts)
            lengths = list(map(len, strong.frames))
            frames = frame_targets(
                split.labels, strong.filenames, lengths, strong.classes, strong.frame_seconds
            )
            targets = np.concatenate(frames)
            predictions = np.concatenate(strong.frames)
    row["loss"] = np.mean(np.asarray(LOSSES[recipe.loss](targets.astype(np.float32), predictions)))
    return detector, {f"validation_{name}": float(value) for name, value in row.items()}
