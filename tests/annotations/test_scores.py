from dataclasses import replace

import numpy as np

from rescaps_lib.annotations.events import event_table, with_empty_clips
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import Decoding, decode


def test_saved_scores_load_unchanged(tmp_path):
    rng = np.random.default_rng(0)
    frames = tuple(rng.random((n, 3), np.float32) for n in (4, 1, 9))
    scores = Scores(
        filenames=("a b.wav", "é.wav", "1"),
        classes=("none", "1", "Air horn, truck horn"),
        frame_seconds=1 / 3,
        durations=np.array([1.4, 0.05, 3.0]),
        frames=frames,
        clips=rng.random((3, 3), np.float32),
    )
    scores.save(tmp_path / "new" / "scores.npz")
    np.testing.assert_equal(vars(Scores.load(tmp_path / "new" / "scores.npz")), vars(scores))
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["scores.npz"]


def test_confidence_is_an_events_highest_frame_score_or_a_tags_clip_score():
    frames = np.float32([[0.1], [0.6], [0.7], [0.2], [0.9], [0.1], [0.8]])
    one = Scores(("a.wav",), ("dog",), 1 / 3, np.array([2.01]), (frames,), np.float32([[0.4]]))
    scores = Scores.join([replace(one, filenames=("b.wav",), frames=(0 * frames,)), one])
    events = with_empty_clips(decode(scores, Decoding()), scores.filenames)
    np.testing.assert_equal(scores.with_confidence(events)["confidence"].tolist(), [0.7, 0.9, 0.8, np.nan])
    assert scores.with_confidence(event_table([("a.wav", None, None, "dog")]))["confidence"].tolist() == [0.4]
