"""Search among many hyperbolic points, against measuring every one."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import keras_hyperbolic as kh
from keras_hyperbolic.vectors import search


def clustered(manifold, dim, size=3000):
    """Nested clusters of directions, with deeper points in tighter ones, and some equal points."""
    rng = np.random.default_rng(0)
    directions = sum(rng.normal(size=(n, dim))[np.arange(size) % n] / n for n in (5, 50, 500, size))
    point = kh.geometry.sphere.normalize(directions), rng.uniform(0, 14, size)
    points = manifold.to_coordinates(point)[np.arange(size).clip(40)]
    return kh.vectors.Vectors([str(row) for row in range(size)], points, manifold)


@pytest.mark.parametrize("dim", [2, 10])
@pytest.mark.parametrize(
    "manifold", [kh.manifolds.PoincareBall(0.5), kh.manifolds.Lorentz()], ids=repr
)
def test_the_tree_finds_the_nearest(manifold, dim, monkeypatch):
    monkeypatch.setattr(search, "_TREE_PAIRS", 0)
    points = clustered(manifold, dim).vectors
    index, every = search.index_of(manifold, points), manifold.distance(points[::20, None], points)
    rows, distances = index.nearest(points[::20], 7)
    assert "_tree" in vars(index)
    np.testing.assert_allclose(distances, np.sort(every)[:, :7], atol=1e-6)
    np.testing.assert_allclose(distances, np.take_along_axis(every, rows, 1), atol=1e-6)
    assert all(len(set(found)) == 7 for found in rows.tolist())


def test_an_index_of_the_exported_bands_finds_the_neighbours(tmp_path):
    table = clustered(kh.manifolds.PoincareBall(), 10)
    kh.vectors.save_npz(table, tmp_path / "table.npz", "bands")
    file = np.load(tmp_path / "table.npz")

    def ask(band, directions, k):
        rows = np.flatnonzero(file["bands"] == band)
        return rows[KDTree(file["directions"][rows]).query(directions, range(1, k + 1))[1]]

    keys = list(table.keys[100:300])
    pairs = zip(
        kh.vectors.Bands(table).most_similar(keys, ask), table.most_similar(keys), strict=True
    )
    assert np.mean([len(dict(found).keys() & dict(true).keys()) for found, true in pairs]) > 9.5
    with pytest.raises(ValueError, match="hyperbolic"):
        kh.vectors.Bands(kh.vectors.Vectors(["a"], [[1.0, 0]], "sphere"))
