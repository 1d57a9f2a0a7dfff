"""oneDNN is on by default on Windows and on recent Intel laptops, where a batch of one is very slow."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

ONE_CLIP_EACH_WAY = """
import numpy as np
from rescaps_lib import Detector
from rescaps_lib.features import whisper
from tests.features.test_whisper import random_network

detector = Detector.load(precision="float32")
window = np.zeros((1, *detector.network.model.input_shape[1:]), np.float32)
detector.network(window)
detector.network.model(window)
whisper.pretrained = random_network
whisper.ready()(np.zeros((20, 80), np.float32))
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="oneDNN needs an x86 CPU")
def test_one_clip_never_gets_the_reference_convolution_of_a_cpu_without_avx_512():
    laptop = {"TF_ENABLE_ONEDNN_OPTS": "1", "ONEDNN_MAX_CPU_ISA": "AVX2", "CUDA_VISIBLE_DEVICES": "-1"}
    environment = os.environ | laptop | {"KERAS_BACKEND": "tensorflow", "ONEDNN_VERBOSE": "1"}
    command, root = [sys.executable, "-c", ONE_CLIP_EACH_WAY], Path(__file__).parents[1]
    log = subprocess.check_output(command, env=environment, cwd=root, text=True)
    convolutions = [line for line in log.splitlines() if ",convolution," in line]
    assert convolutions and not [line for line in convolutions if ",convolution,ref" in line]
