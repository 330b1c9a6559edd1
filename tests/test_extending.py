"""A new manifold is one class, and a new model one folder. Neither edits the package."""

import json

import keras
import numpy as np
import pytest
import samples
import spaces  # noqa: F401 (Defines the tori.)

import keras_hyperbolic as kh
from keras_hyperbolic.geometry._arrays import namespace
from keras_hyperbolic.manifolds.base import MANIFOLDS
from keras_hyperbolic.runs import registry
from keras_hyperbolic.runs.run import EXPORT_FORMATS


@pytest.fixture
def taxicab():
    @keras.saving.register_keras_serializable("tests")
    class Taxicab(kh.manifolds.Manifold):
        name = "taxicab"

        def from_features(self, features):
            return features

        def distance(self, u, v):
            xp = namespace(u, v)
            return xp.sum(xp.abs(u - v), axis=-1)

    yield
    del MANIFOLDS["taxicab"]


def test_the_hierarchy_model_trains_on_a_new_manifold(taxicab, tmp_path):
    options = {"geometry": "taxicab", "dim": 12, "start": "random"}
    untrained = samples.train("hierarchy", epochs=0, **options)
    samples.train("hierarchy", tmp_path, **options)
    run = kh.load(tmp_path)
    assert untrained.evaluate("reconstruction")["map"] < 0.4
    assert run.evaluate("reconstruction")["map"] > 0.7
    ((key, distance),) = run.neighbors("r01", 1)
    assert distance == pytest.approx(np.abs(run.vectors[key] - run.vectors["r01"]).sum())
    np.testing.assert_array_equal(run.model.points(len(run.vectors)), run.vectors.vectors)


def test_a_fifth_model_trains_saves_and_loads(cli, write, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_ENTRIES", dict(registry._ENTRIES))
    registry.register("ruler", "fifth:RulerRecipe")
    errors = []
    for epochs in (0, 2):
        run = tmp_path / str(epochs)
        assert cli("train", "ruler", write("0\n1\n3\n"), "-o", run, "--epochs", epochs)[0] == 0
        errors.append(json.loads(cli("evaluate", run, "error", "--json")[1])["error"])
    assert errors[0] > 0.5 > 0.01 > errors[1]
    assert kh.load(run).kind == "ruler" and int(kh.load(run).model.optimizer.iterations) == 200


@pytest.mark.parametrize("space", ["torus", "bare torus"])
def test_every_command_serves_a_new_manifold_or_names_what_it_lacks(space, cli, tmp_path):
    samples.train("hierarchy", run := tmp_path / "run", geometry=space, dim=2, epochs=1)
    commands = [("neighbors", run, "r01"), ("evaluate", run, "reconstruction")]
    commands += [("plot", run, "-o", tmp_path / name) for name in ("a.png", "a.html")]
    commands += [("plot", run, "-o", tmp_path / "b.png", "--kind", "radius")]
    commands += [("export", run, "-o", tmp_path / x, "--format", x) for x in EXPORT_FORMATS]
    for command in commands:
        status, _, notes = cli(*command)
        assert status == 0 or (space != "torus" and "BareTorus does not define" in notes), notes
    loaded = kh.load(run)
    ((key, distance),) = loaded.neighbors("r01", 1)
    angles = np.abs(loaded.vectors[key] - loaded.vectors["r01"])
    assert distance == pytest.approx(np.linalg.norm(np.minimum(angles, 2 * np.pi - angles)))
    np.testing.assert_allclose(loaded.model.points(len(loaded.vectors)), loaded.vectors.vectors)
    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(ValueError, match="import its class") as caught,
    ):
        patch.delitem(MANIFOLDS, space)
        kh.load(run)
    assert "damaged" not in str(caught.value)
