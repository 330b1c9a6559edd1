"""Exact search by the tree, and approximate search through FAISS (`pip install faiss-cpu`)."""

import numpy as np
import synthetic
from common import Folders, main, report, timed

import keras_hyperbolic as kh
from keras_hyperbolic.vectors import search

GOOGLE = "hierarchies/google_product/taxonomy.en-US.txt"


def _trained(folders: Folders, name: str) -> kh.vectors.Vectors:
    source = folders.wordnet if name == "wordnet" else folders.data / GOOGLE
    if not (folders.work / name).exists():
        kh.train_hierarchy(source, folders.work / name)
    return kh.load(folders.work / name).vectors


def _both_ways(name: str, table: kh.vectors.Vectors) -> None:
    """Each node's ten nearest by the tree, and a sample's by all pairs, scaled up."""
    index, points = search.index_of(table.manifold, table.vectors), table.vectors
    sample = np.random.default_rng(0).choice(len(points), 500)
    (_, expected), sample_seconds = timed(search.Index.nearest, index, points[sample], 10)
    (_, found), seconds = timed(index.nearest, points, 10)
    every = sample_seconds * len(points) / len(sample)
    error = np.abs(found[sample] - expected).max()
    report(name, seconds=seconds, all_pairs_seconds=every, ratio=seconds / every, error=error)


def exact(folders: Folders) -> None:
    _both_ways("WordNet", _trained(folders, "wordnet"))


def growth(folders: Folders) -> None:
    """The initial layouts of synthetic taxonomies."""
    for size in (100_000, 1_000_000):
        model = kh.models.build_hierarchy_model(
            kh.data.Hierarchy.from_pairs(synthetic.taxonomy(size))
        )
        _both_ways(
            f"{size:,} nodes", kh.vectors.Vectors(list(map(str, range(size))), model.points(size))
        )


def approximate(folders: Folders) -> None:
    import faiss

    for name in ("wordnet", "google"):
        table = _trained(folders, name)
        bands, indexes = kh.vectors.Bands(table), {}
        for band, rows in bands.rows.items():
            indexes[band] = faiss.IndexIDMap(faiss.IndexHNSWFlat(bands.directions.shape[1], 32))
            indexes[band].add_with_ids(bands.directions[rows], rows)
        keys = np.random.default_rng(0).choice(table.keys, 1000, replace=False).tolist()
        found = bands.most_similar(keys, lambda band, x, k, of=indexes: of[band].search(x, k)[1])
        pairs = zip(found, table.most_similar(keys), strict=True)
        recall = np.mean([len(dict(a).keys() & dict(b).keys()) / 10 for a, b in pairs])
        report(name, bands=len(indexes), recall_at_10=recall)


if __name__ == "__main__":
    main(__doc__, exact, growth, approximate)
