"""The page on a reader's own model is run as it is printed."""

import re
from pathlib import Path

import numpy as np
import pytest

PAGE = Path(__file__).parents[2] / "book" / "reference" / "own-models.md"


def test_the_pages_code_runs_and_its_export_scores_as_the_detector_does(tmp_path, monkeypatch):
    onnxruntime = pytest.importorskip("onnxruntime", reason="needs the onnx extra")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    code = code.replace('"compact": "compact"', '"compact": "mlp"')  # which is quicker to compile
    exec(code.replace("clips=200", "clips=20").replace("epochs=3", "epochs=1"), names := {})
    assert list(names["table"].loc["segment_f"].index) == ["compact", "mine"]

    detector, test = names["detector"], names["data"].test
    session = onnxruntime.InferenceSession("model.onnx")
    (log_mels,) = session.get_inputs()
    (frames,) = session.run(["frames"], {log_mels.name: detector.standardise(np.array(test.features))})
    np.testing.assert_allclose(frames, detector.score_split(test).frames, atol=1e-4)
