"""Runs that a release stored give the answers that it gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import keras_hyperbolic as kh

STORED = Path(__file__).parent / "stored"


def answers(name, form=2):
    return json.loads((STORED / f"format-{form}/{name}.json").read_text())


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert [answer[0] for answer in ours] == [key for key, _ in theirs]
        np.testing.assert_allclose([a[-1] for a in ours], [value for _, value in theirs], 1e-3)


@pytest.mark.filterwarnings("ignore:.*(are unread|were cut)")
@pytest.mark.parametrize("name", ["placing", "coding"])
@pytest.mark.parametrize("form", [2, 3])
def test_a_run_with_a_pretrained_encoder(form, name):
    old = answers(name, form)
    assert_same(kh.load(STORED / f"format-{form}/{name}").place(old["texts"], 3), old["place"])


@pytest.mark.parametrize(("form", "name"), [(1, "named-in-format-1"), (2, "named")])
def test_a_run_that_learned_its_names(form, name):
    run, old = kh.load(STORED / f"format-{form}/named"), answers(name)
    np.testing.assert_allclose(run.embed(old["texts"]).vectors, old["embed"], atol=1e-5)
    assert_same(run.parents(old["texts"], 3), old["parents"])
    assert_same([run.neighbors(text, k=3) for text in old["texts"]], old["neighbors"])
