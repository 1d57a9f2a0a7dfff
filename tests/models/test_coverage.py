import keras
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.layers import Squash
from rescaps_lib.models import build_model
from rescaps_lib.models.anatomy import layers_of
from rescaps_lib.models.coverage import covered_area, extent, influence
from rescaps_lib.support.errors import InputError


@pytest.fixture(autouse=True)
def seeded_weights():
    keras.utils.set_random_seed(0)


def test_the_papers_own_examples():
    assert covered_area(3, 2) == 5
    assert covered_area(3, 2, pooling=True) == 10


@given(st.integers(1, 9), st.integers(0, 6), st.booleans())
def test_the_equations_count_the_inputs_that_can_be_traced(kernel, depth, pooling):
    reached = {0}
    for _ in range(depth):
        if pooling:
            reached = {2 * point + half for point in reached for half in (0, 1)}
        reached = {point + tap for point in reached for tap in range(kernel)}
    assert covered_area(kernel, depth, pooling=pooling) == len(reached)


@pytest.mark.parametrize(("kernel", "depth"), [(0, 2), (3, -1)])
def test_an_impossible_network_is_refused(kernel, depth):
    with pytest.raises(InputError, match="at least"):
        covered_area(kernel, depth)


@pytest.mark.parametrize(("kernel", "pool"), [((7, 3), "max"), ((3, 7), "max"), ((5, 5), "average")])
def test_the_equations_match_the_gradient_of_a_real_capsnet(kernel, pool):
    model = build_model("capsnet", n_classes=2, frames=32, kernels=[kernel], pools=[pool])
    primary = layers_of(model, keras.layers.Conv2D)[-1]
    frames, bands = covered_area(kernel[0], 2), covered_area(kernel[1], 2, pooling=True)
    assert extent(influence(model, primary.input)) == (frames, bands)
    # The equations stop before the primary capsules, whose 3×3 kernel steps over 1 frame and 4 bands.
    assert extent(influence(model, primary.output)) == (frames + 2, bands + 8)


def test_routing_joins_all_bands_and_no_frames():
    model = build_model("capsnet", n_classes=2, frames=32)
    assert extent(influence(model, model.output["frames"])) == (covered_area(7, 2) + 2, 40)


def test_a_cram_block_covers_as_much_as_one_pooled_convolution_of_five():
    model = build_model("rescapsnet", n_classes=2, frames=64, filters=8, precision="float32")
    (squash,) = layers_of(model, Squash)
    trunk = layers_of(model, keras.layers.Conv2D)[-1].input
    assert extent(influence(model, trunk)) == (covered_area(5, 3, pooling=True),) * 2 == (36, 36)
    assert extent(influence(model, squash.output))[0] == 36 + 2 * 8
