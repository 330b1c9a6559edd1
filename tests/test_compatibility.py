"""Whatever a release accepted is still accepted. Never edit the files in `stored`."""

import argparse
import ast
import functools
import inspect
import re
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.cli.arguments import parser

STORED = Path(__file__).parent / "stored"
LINES = [line for path in STORED.glob("api-*.txt") for line in path.read_text().splitlines()]
COMMAND = "keras-hyperbolic"
RETUNED = {"kh.models.build_hierarchy_model(sharpness)"}
"""Defaults that the changelog says have changed."""


def breaks(line):
    """How the name in a line of a listing no longer takes the calls that it took."""
    path, bracket, parameters = re.sub("<[^>]*>", "...", line).partition("(")
    value = functools.reduce(getattr, path.split(".")[1:], kh)
    if not bracket:
        return []
    old = ast.parse(f"def f({parameters}: ...").body[0].args
    new = [p for p in inspect.signature(value).parameters.values() if p.name != "self"]
    by_name, kinds = {p.name: p for p in new}, {p.kind for p in new}
    positional = [p.name for p in new if p.kind == p.POSITIONAL_OR_KEYWORD]
    defaults = [None] * (len(old.args) - len(old.defaults)) + old.defaults + old.kw_defaults
    given = dict(zip((a.arg for a in old.args + old.kwonlyargs), defaults, strict=True))
    found = [f"{name} is gone" for name in given.keys() - by_name]
    if positional[: len(old.args)] != [a.arg for a in old.args]:
        found.append("a position changed")
    for rest, kind in ((old.vararg, "VAR_POSITIONAL"), (old.kwarg, "VAR_KEYWORD")):
        if rest and getattr(inspect.Parameter, kind) not in kinds:
            found.append(f"{rest.arg} is gone")
    for p in new:
        default = given.get(p.name)
        if (
            default is None
            and p.name not in given
            and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ):
            found += [f"{p.name} is new and required"] * (p.default is p.empty)
        elif default is not None and ast.literal_eval(default) not in (..., p.default):
            found += [f"the default of {p.name} changed"] * (f"{path}({p.name})" not in RETUNED)
    return found


def test_every_released_name_takes_its_arguments():
    names = [line for line in LINES if line.startswith("kh.")]
    assert len(names) > 200 and not {line: breaks(line) for line in names if breaks(line)}


@pytest.mark.parametrize(
    "line",
    [
        "kh.load(path)",
        "kh.load()",
        "kh.load(folder, *, gone=1)",
        "kh.load(folder, **options)",
        "kh.losses.SoftmaxRankingLoss(sharpness=2.0)",
        "kh.optimizers.LazyAdam(beta_1=0.9, learning_rate=0.001)",
    ],
)
def test_the_gate_notices_a_break(line):
    assert breaks(line)


@pytest.mark.parametrize(
    "line", [x for x in LINES if x.startswith(COMMAND)], ids=lambda x: x[17:32]
)
def test_every_released_command_takes_its_flags(line):
    sub, words = parser(), line.split()[1:]
    while words and words[0].islower() and not words[0].startswith("-"):
        commands = next(a for a in sub._actions if isinstance(a, argparse._SubParsersAction))
        sub = commands.choices[words.pop(0)]
    assert [a.metavar for a in sub._actions if not a.option_strings] == [
        w for w in words if w.isupper()
    ]
    assert {word for word in words if word.startswith("-")} <= sub._option_string_actions.keys()
    assert all(
        a.option_strings[0] in words for a in sub._actions if a.required and a.option_strings
    )


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("hierarchy", "encoder points step features"),
        ("words", "encoder points step"),
        ("named", "encoder points place"),
        ("jose", "encoder centres contexts documents word_vectors"),
        ("sentences", "encoder points word_points word_losses lambdas geometry"),
    ],
)
def test_the_models_have_what_the_docs_offered(name, attributes):
    model = kh.load(STORED / "format-1" / name).model
    assert [a for a in attributes.split() if not hasattr(model, a)] == []


@pytest.mark.parametrize(
    "stored", sorted(STORED.glob("checkpoints-*/*.npz")), ids=lambda x: f"{x.parent.name}/{x.stem}"
)
def test_a_released_checkpoint_opens_whole_and_needs_no_setting_repeated(stored, tmp_path):
    path = shutil.copy(stored, tmp_path / "checkpoint.npz")

    class Opened(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            raise LookupError(self.model)

    kind, source, _ = samples.RECIPES[stored.stem]
    with pytest.raises(LookupError) as stopped:
        getattr(kh, f"train_{kind}")(source(), tmp_path, resume=True, callbacks=[Opened()])
    model = stopped.value.args[0]
    with np.load(path) as file:
        for i, variable in enumerate([*model.variables, *model.optimizer.variables]):
            np.testing.assert_array_equal(variable, file[f"arr_{i}"])
    assert model.step > 0
