"""A builder with its dataset is the recipe, and checks its arguments as the recipe does."""

import inspect

import keras
import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings

PARTS = {
    "hierarchy": ("hierarchy", "hierarchy"),
    "words": ("word", "graph"),
    "jose": ("jose", "corpus"),
    "sentences": ("sentence", "sentences"),
}


def parts(kind, recipe):
    name, attribute = PARTS[kind]
    functions = getattr(kh.models, f"build_{name}_model"), getattr(kh.data, f"{name}_dataset")
    return *functions, getattr(recipe, attribute)


@pytest.mark.parametrize("kind", PARTS)
def test_every_number_is_checked_by_name(kind):
    *functions, data = parts(kind, samples.recipe(kind))
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            wrong = {int: [-1, 1.5], float: [-1.0, np.nan], bool: ["no"], str: ["other"]}
            values = wrong.get(type(parameter.default), [])
            values += [0] * (name in ("batch_size", "learning_rate", "half_life", "total_steps"))
            for value in values:
                with pytest.raises(ValueError, match=f"`{name}`"):
                    function(data, **{name: value})


@pytest.mark.parametrize(
    ("kind", "space", "reading"),
    [
        *((kind, {}, {}) for kind in ("words", "jose")),
        ("hierarchy", {"dim": 2}, {}),
        ("hierarchy", {"geometry": "euclidean"}, {}),
        ("hierarchy", {}, {"holdout": 0.3}),
        ("hierarchy", {}, {"closure": False}),
    ],
)
def test_a_builder_with_its_dataset_trains_the_recipes_weights(kind, space, reading):
    recipe_type = type(samples.recipe(kind))
    recipe = recipe_type(samples.RECIPES[kind][1](), recipe_type.settings_type(**space, **reading))
    build, dataset, data = parts(kind, recipe)
    models = recipe.build(), build(data, **space)
    for model, batches in zip(models, (recipe.dataset(), dataset(data)), strict=True):
        model.jit_compile = False
        model.fit(batches, steps_per_epoch=2, verbose=0)
    keras.tree.map_structure(np.testing.assert_array_equal, *(m.get_weights() for m in models))


def test_a_default_that_depends_on_the_space_is_the_same_however_the_settings_are_made():
    assert HierarchySettings(dim=2) == HierarchySettings.make(dim=2)
    assert HierarchySettings(dim=2).sharpness == 1.5 and HierarchySettings().sharpness == 4
