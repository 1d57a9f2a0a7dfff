import numpy as np

from rescaps_lib.annotations.scores import Scores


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
