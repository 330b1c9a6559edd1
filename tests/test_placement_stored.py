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


@pytest.mark.filterwarnings("ignore:.*(knows few|were cut)")
@pytest.mark.parametrize(
    ("form", "name"), [(2, "placing"), (2, "coding"), (3, "placing"), (3, "coding")]
)
def test_a_run_with_a_pretrained_encoder_keeps_its_labels_and_sure_answers(form, name, tmp_path):
    old, run = answers(name, form), kh.load(STORED / f"format-{form}/{name}")
    run.update(output=tmp_path / "new")
    new = kh.load(tmp_path / "new")
    assert not new._data.stored_placer.is_old
    np.testing.assert_array_equal(new.vectors.vectors, run.vectors.vectors)
    with np.load(STORED / f"format-{form}/{name}/content-1/placer.npz") as file:
        texts, keys = json.loads(file["json"].tobytes())["examples"].values()
    examples = new._data.placer.examples
    assert (list(map(list, examples.texts)), list(examples.keys)) == (texts, keys)
    pairs = zip(new.place(old["texts"], 1), old["place"], strict=True)
    sure = [(ours[0].key, theirs[0][0]) for ours, theirs in pairs if theirs and theirs[0][1] > 0.7]
    assert sure and all(ours == theirs for ours, theirs in sure)


@pytest.mark.parametrize(("form", "name"), [(1, "named-in-format-1"), (2, "named")])
def test_a_run_that_learned_its_names(form, name):
    run, old = kh.load(STORED / f"format-{form}/named"), answers(name)
    np.testing.assert_allclose(run.embed(old["texts"]).vectors, old["embed"], atol=1e-5)
    assert_same(run.parents(old["texts"], 3), old["parents"])
    assert_same([run.neighbors(text, k=3) for text in old["texts"]], old["neighbors"])


def test_a_run_that_blended_its_names_keeps_them_among_the_nodes():
    run, old = kh.load(STORED / "format-3/named"), answers("named", 3)
    found = run.embed(old["texts"]).vectors
    np.testing.assert_array_equal(found[0], old["embed"][0])
    np.testing.assert_allclose(found, old["embed"], atol=0.1)
    assert [ranked[0][0] for ranked in run.parents(old["texts"], 1)] == old["parents"]
