import keras
import pytest

from rescaps_lib.support import hardware
from rescaps_lib.support.hardware import Gpu


@pytest.mark.parametrize(
    ("gpus", "flags", "backend", "one_dnn", "expected"),
    [
        ([Gpu("H100", 9)], "avx2", "tensorflow", "1", "bfloat16"),
        ([Gpu("Tesla T4", 7)], "amx_bf16", "tensorflow", "1", "float16"),
        ([Gpu("GTX 1080 Ti", 6)], "amx_bf16", "jax", "1", "float32"),
        ([], "avx512f avx512_bf16", "tensorflow", "1", "bfloat16"),
        ([], "avx2 avx512f f16c", "tensorflow", "1", "float32"),
        ([], "", "tensorflow", "1", "float32"),
        ([], "amx_bf16", "tensorflow", "0", "float32"),
        ([], "amx_bf16", "jax", "1", "float32"),
    ],
)
def test_reduced_precision_is_chosen_only_where_the_hardware_has_it(
    monkeypatch, gpus, flags, backend, one_dnn, expected
):
    monkeypatch.setattr(hardware, "gpus", lambda: gpus)
    monkeypatch.setattr(hardware, "cpu_description", lambda: flags)
    monkeypatch.setattr(keras.backend, "backend", lambda: backend)
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", one_dnn)
    assert hardware.resolve_precision("auto") == expected
    assert hardware.resolve_precision("float32") == "float32"
