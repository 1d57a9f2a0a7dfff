import keras
import numpy as np
import pytest

from rescaps_lib import InputError, build_model
from rescaps_lib.models import MODELS, default_options
from rescaps_lib.recipes import RECIPES
from tests.gradients import normal


def small(name, **options):
    narrow = dict.fromkeys({"filters", "patch_frames"} & default_options(name).keys(), 4)
    return build_model(name, 3, frames=16, bands=40, **narrow, **options)


@pytest.mark.parametrize(
    ("name", "n_classes", "options", "parameters"),
    [
        ("rescapsnet", 10, {}, 486_810),
        ("rescapsnet", 10, {"head": "dense"}, 486_810),
        ("rescapsnet", 17, {}, 523_777),
        ("gccaps", 17, {}, 448_225),
        ("capsnet-late", 6, {}, 240_432),
    ],
)
def test_parameter_counts(name, n_classes, options, parameters):
    assert build_model(name, n_classes, **options).count_params() == parameters


@pytest.mark.parametrize("name", MODELS)
def test_every_model_gives_scores(name):
    (x,) = normal((2, 16, 40))
    outputs = small(name)(x * np.array([0, 10])[:, None, None])
    assert outputs["clip"].shape == (2, 3)
    assert outputs["frames"].shape[::2] == (2, 3) and 16 % outputs["frames"].shape[1] == 0
    for scores in map(np.asarray, outputs.values()):
        assert scores.dtype == np.float32 and scores.min() >= 0 and scores.max() <= 1
    assert name in RECIPES


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_only_the_convolutions_run_in_reduced_precision(precision):
    model = small("rescapsnet", precision=precision)
    kinds = [type(layer).__name__ for layer in model.layers]
    trunk, head = model.layers[1 : kinds.index("Squash")], model.layers[kinds.index("Squash") :]
    assert {layer.compute_dtype for layer in trunk} == {precision}
    assert (
        {layer.compute_dtype for layer in head} == {weight.dtype for weight in model.weights} == {"float32"}
    )
    assert keras.config.dtype_policy().name == "float32"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("resnet", {}, "Choose from: rescapsnet"),
        ("rescapsnet", {"depth": 3}, "It has: filters"),
        ("rescapsnet", {"head": "lstm"}, "'capsules' or 'dense'"),
        ("capsnet-late", {"pools": ["max"]}, "3 kernels need as many pools"),
        ("texture", {"frames": 240}, "must divide a window of 240 frames"),
        ("capsnet", {"pools": ["min"]}, "max, average"),
    ],
)
def test_a_bad_name_or_option_is_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        build_model(name, 3, **options)
    assert keras.config.dtype_policy().name == "float32"
