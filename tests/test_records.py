import json
import subprocess
import sys

import numpy as np
import pytest

from rescaps_lib import Detector, InputError
from rescaps_lib.records import Run
from tests.toy import RUN_V1


def test_a_version_1_run_keeps_loading():
    run = Run.load(RUN_V1)
    assert repr(run) == "Run(mlp on synthetic)"
    assert run.record["metrics"]["tagging_f"] == 0.5
    assert run.history["epoch"].tolist() == list(range(1, 13))
    assert run.scores("test").frames[0].shape == (500, 6)
    assert run.reference("test")["event_label"].tolist() == ["reversing_beep", "brakes"]
    assert run.detector.classes == run.scores("test").classes


def test_a_version_1_detector_keeps_its_scores():
    t = np.arange(100_000) / 16_000
    sweep = 0.3 * np.sin(2 * np.pi * (200 * t + 250 * t**2)) * (t % 2 < 1) + 0.01 * np.sin(1e4 * t**2 + t**5)
    scores = Detector.load(RUN_V1, precision="float32").score_audio(sweep, 16_000)
    found = np.vstack([scores.clips, scores.frames[0][::20]])
    np.testing.assert_allclose(found, np.loadtxt(RUN_V1 / "sweep_scores.txt"), atol=2e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not a finished run"),
        ('{"format_version": 1, "set', "is damaged"),
        ("[" * 100_000, "is damaged"),
        (json.dumps({"format_version": 99}), "needs a newer rescaps"),
    ],
    ids=["absent", "cut off", "nested", "newer"],
)
def test_a_record_that_cannot_be_read_is_named(tmp_path, text, message):
    if text:
        (tmp_path / "record.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Run.load(tmp_path)


def test_reading_a_run_imports_no_back_end():
    code = (
        "import sys; from rescaps_lib.records import Run\n"
        "run = Run.load(sys.argv[1]); run.history, run.scores('test'), run.reference('test')\n"
        "assert not {'keras', 'tensorflow', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, RUN_V1], check=True)
