"""What this machine has, and the precision that suits it."""

import os
import platform
import re
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import joblib

from rescaps_lib.support.errors import choose

POLICIES = {"float32": "float32", "bfloat16": "mixed_bfloat16", "float16": "mixed_float16"}
GPU_INSTALLS = {"tensorflow": "tensorflow[and-cuda]", "jax": "jax[cuda12]"}


@dataclass(frozen=True)
class Gpu:
    name: str
    compute_capability: int  # the major number: 7 for a T4, 9 for an H100


def _keras() -> ModuleType:
    return import_module("keras")  # late, since a study finds the machine's cards without a back end


def nvidia_cards() -> list[str]:
    """The numbers of the NVIDIA cards that the machine has and does not hide."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [card for card in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if card not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True)
    return listed.stdout.split() if listed.returncode == 0 else []


@cache
def gpus() -> tuple[Gpu, ...]:
    """The GPUs that the Keras back end can use."""
    if _keras().backend.backend() == "jax":
        import jax

        cards = [device for device in jax.devices() if device.platform == "gpu"]
        return tuple(Gpu(card.device_kind, int(card.compute_capability.split(".")[0])) for card in cards)
    import tensorflow as tf

    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return tuple(
        Gpu(card.get("device_name", "GPU"), card.get("compute_capability", [0])[0]) for card in details
    )


def warn_of_unused_gpu() -> None:
    """Say so if there is an NVIDIA card that the back end cannot use."""
    if not gpus() and nvidia_cards():
        backend = _keras().backend.backend()
        warnings.warn(
            f"This machine has an NVIDIA card that {backend} cannot use, so the CPU does the work. "
            f"On Linux or WSL2, try: pip install '{GPU_INSTALLS[backend]}'",
            stacklevel=3,
        )


def device_name() -> str:
    """What the work runs on, in words."""
    device = f"the GPU ({gpus()[0].name})" if gpus() else "the CPU"
    return f"{device} with {_keras().backend.backend()}"


@cache
def cpu_description() -> str:
    """Linux's account of the processor; empty elsewhere."""
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""


def fastest_precision() -> str:
    """The narrowest type that the hardware computes in. Emulating one is slower than float32."""
    if gpus():
        capability = gpus()[0].compute_capability
        return "bfloat16" if capability >= 8 else "float16" if capability == 7 else "float32"
    # On a CPU, only TensorFlow's oneDNN kernels use the instructions.
    one_dnn = _keras().backend.backend() == "tensorflow" and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return "bfloat16" if one_dnn and re.search("avx512_bf16|amx_bf16", cpu_description()) else "float32"


def resolve_precision(precision: str) -> str:
    """``precision`` itself, or the fastest one for "auto"."""
    return choose("precision", precision, {"auto": fastest_precision(), **{name: name for name in POLICIES}})


def describe() -> dict[str, object]:
    """The hardware and the software under a run or a benchmark, for its record."""
    model = re.search(r"model name\s*: (.*)", cpu_description())
    backend = _keras().backend.backend()
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": joblib.cpu_count(),
        "gpu": gpus()[0].name if gpus() else None,
        "backend": f"{backend} {__import__(backend).__version__}",
        "keras": _keras().__version__,
        "python": platform.python_version(),
    }
