import keras
import numpy as np
import pytest

from tests.gradients import normal, random_weights
from tests.models.test_models import small

onnxruntime = pytest.importorskip("onnxruntime", reason="needs the onnx extra")


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="the onnx extra exports from TensorFlow")
@pytest.mark.parametrize(
    "name", ["rescapsnet", "gcrnn", "capsule-transformer", "capsnet-late", "mlp", "compact", "texture-caps"]
)
def test_a_float32_model_gives_the_same_scores_in_onnxruntime(name, tmp_path):
    model, x = small(name, precision="float32"), normal((3, 16, 40))[0].astype(np.float32)
    model.set_weights(random_weights(model))
    expected = model(x)
    model.export(tmp_path / "model.onnx", format="onnx", verbose=False)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for output, found in zip(expected, session.run(list(expected), {"log_mels": x}), strict=True):
        np.testing.assert_allclose(found, expected[output], atol=1e-4)
