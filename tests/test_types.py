"""What an editor is told is what the code takes and gives."""

import dataclasses
import inspect
import typing

import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.runs.registry import get_recipe
from keras_hyperbolic.training import train as training


@pytest.mark.parametrize("kind", samples.KINDS)
def test_a_train_function_declares_every_option_and_its_run(kind):
    recipe, train = get_recipe(kind), getattr(kh, f"train_{kind}")
    keywords = inspect.signature(training.train).parameters.values()
    taken = {p.name for p in keywords if p.kind == p.KEYWORD_ONLY} | {"preset", "source", "output"}
    taken |= {field.name for field in dataclasses.fields(recipe.settings_type)}
    assert inspect.signature(train).parameters.keys() == taken
    assert all(f"\n    {name}: " in train.__doc__ for name in taken)
    assert typing.get_type_hints(train)["return"] is recipe.run_type


def test_load_checks_the_kind_that_it_is_told(folders):
    assert type(kh.load(folders("hierarchy"), kh.runs.HierarchyRun)) is kh.runs.HierarchyRun
    with pytest.raises(ValueError, match="Expected a run of `train jose`"):
        kh.load(folders("hierarchy"), kh.runs.JoseRun)
