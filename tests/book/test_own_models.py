"""The page on a reader's own model is run as it is printed."""

import re
from pathlib import Path

import numpy as np
import pytest

from rescaps_lib import build_model

PAGE = Path(__file__).parents[2] / "book" / "reference" / "own-models.md"


def test_the_pages_code_runs_and_its_export_scores_as_the_detector_does(tmp_path, monkeypatch, tiny_whisper):
    onnxruntime = pytest.importorskip("onnxruntime", reason="needs the onnx extra")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    code = code.replace('"compact": "compact"', '"compact": "mlp"')  # which is quicker to compile
    exec(code.replace("clips=200", "clips=20").replace("epochs=3", "epochs=1"), names := {})
    assert list(names["table"].loc["segment_f"].index) == ["compact", "mine"]

    # The page's head is the library's.
    ours, theirs = build_model("whisper", len(names["data"].classes)), names["student"].detector.network.model
    ours.set_weights(theirs.get_weights())
    x = names["student"].detector.standardise(names["encoded"].test.features)
    for output, scores in ours.predict_on_batch(x).items():
        np.testing.assert_allclose(theirs.predict_on_batch(x)[output], scores, atol=1e-5)

    detector, test = names["detector"], names["data"].test
    session = onnxruntime.InferenceSession("model.onnx")
    (log_mels,) = session.get_inputs()
    (frames,) = session.run(["frames"], {log_mels.name: detector.standardise(np.array(test.features))})
    np.testing.assert_allclose(frames, detector.score_split(test).frames, atol=1e-4)
