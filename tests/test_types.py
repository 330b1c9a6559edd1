"""What an editor is told is what the code takes and gives."""

import dataclasses
import inspect
import typing

import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.runs.registry import get_recipe


@pytest.mark.parametrize("kind", samples.KINDS)
def test_a_train_function_declares_every_option_and_its_run(kind):
    recipe, hints = get_recipe(kind), typing.get_type_hints(getattr(kh, f"train_{kind}"))
    (options,) = typing.get_args(hints["options"])
    keywords = inspect.signature(recipe.train).parameters.values()
    taken = {p.name for p in keywords if p.kind == p.KEYWORD_ONLY} | {"preset"}
    taken |= {field.name for field in dataclasses.fields(recipe.settings_type)}
    assert options.__optional_keys__ == taken and hints["return"] is recipe.run_type


def test_load_checks_the_kind_that_it_is_told(folders):
    assert type(kh.load(folders("hierarchy"), kh.runs.HierarchyRun)) is kh.runs.HierarchyRun
    with pytest.raises(ValueError, match="Expected a run of `train jose`"):
        kh.load(folders("hierarchy"), kh.runs.JoseRun)
