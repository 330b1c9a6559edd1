"""A run keeps its whole manifold, and not only that manifold's name."""

import json

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import Euclidean, Lorentz, PoincareBall, Product

SPACES = {
    "curved": lambda: PoincareBall(0.25),
    "learned": lambda: PoincareBall(2.0, learnable=True),
    "lorentz": lambda: Lorentz(0.5),
    "product": lambda: Product([(PoincareBall(learnable=True), 3), (Euclidean(), 2)]),
}


@pytest.mark.parametrize("space", SPACES)
def test_a_run_on_any_manifold_opens_with_the_distances_of_its_model(space, tmp_path):
    options = {"geometry": SPACES[space](), "start": "random", "epochs": 2}
    trained = samples.train("hierarchy", tmp_path, **options)
    run = kh.load(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["format_version"] == 4
    assert run.evaluate("reconstruction") == trained.evaluate("reconstruction")
    assert run.evaluate("reconstruction")["map"] > 0.6
    ids = {"anchors": [[5]], "positives": [[0]], "negatives": [[20]]}
    expected = run.model({name: np.array(x) for name, x in ids.items()}).numpy().ravel()
    keys = run.vectors.keys
    found = run.vectors.distance([keys[5]] * 2, [keys[0], keys[20]])
    np.testing.assert_allclose(found, expected, 1e-4)
    assert space != "learned" or run.vectors.manifold.curvature != pytest.approx(2.0)
    # The stored settings are enough to tell that this is the same training.
    again = kh.train_hierarchy(samples.tree(), tmp_path, resume=True)
    assert again.settings == run.settings
    with pytest.raises(ValueError, match="geometry was"):
        kh.train_hierarchy(samples.tree(), tmp_path, resume=True, geometry="poincare")


@pytest.mark.parametrize("kind", ["words", "sentences"])
def test_the_text_models_take_a_manifold_too(kind, tmp_path):
    samples.train(kind, tmp_path, geometry=Lorentz(0.5), epochs=0)
    found = kh.load(tmp_path).embed(["ship", "ццц"])
    assert found.known.tolist() == [True, False]
    time, *space = found.vectors[0]
    assert time**2 - np.dot(space, space) == pytest.approx(1 / 0.5)
