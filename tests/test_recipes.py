import pytest

from rescaps_lib.recipes import RECIPES, Recipe, for_own_recordings
from rescaps_lib.support.errors import InputError
from rescaps_lib.training import rate_schedule


def test_rescapsnets_recipe_is_its_papers():
    recipe = RECIPES["rescapsnet"]
    assert (recipe.epochs, recipe.batch_size, recipe.members, recipe.balanced) == (30, 44, 5, True)
    assert (recipe.loss, recipe.optimizer, recipe.decoding.threshold) == ("crossentropy", "adam", 0.4)
    rates = [rate_schedule(recipe)(epoch - 1) for epoch in (1, 2, 3, 4, 5, 30)]
    assert rates == pytest.approx([0.001, 0.001, 0.0009, 0.0009, 0.00081, 0.001 * 0.9**14])


def test_parallel_capsnets_recipe_is_its_papers():
    recipe = RECIPES["capsnet-late"]
    assert (recipe.epochs, recipe.batch_size, recipe.patience, recipe.members) == (100, 10, 20, 1)
    assert (recipe.loss, recipe.optimizer, recipe.decoding.threshold) == ("margin", "adadelta", 0.5)
    assert [rate_schedule(recipe)(epoch) for epoch in range(3)] == pytest.approx([1, 0.9, 0.81])


@pytest.mark.parametrize("changes", [{"batch_size": 0}, {"members": -1}, {"learning_rate": float("nan")}])
def test_a_recipe_that_cannot_train_is_refused(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        Recipe(**changes)


def test_a_folder_never_gets_fewer_steps_than_its_recipe_asks_for():
    steps = [for_own_recordings(RECIPES[name]).fewest_steps for name in ("rescapsnet", "texture")]
    assert steps == [10, 40]
