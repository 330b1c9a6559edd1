"""Exact search by the tree, and approximate search through FAISS and pgvector.

`approximate` needs faiss-cpu. `pgvector` needs psycopg, and PostgreSQL with pgvector on the PATH.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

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
        report(name, bands=len(indexes), recall_at_10=_recall(found, table.most_similar(keys)))


@contextlib.contextmanager
def _postgres() -> Iterator[str]:
    """The address of a new server, which listens only on a Unix socket in a temporary folder."""
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        call = functools.partial(
            subprocess.run, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL
        )
        call(["initdb", "-D", "data", "-U", "postgres", "-A", "trust", "--no-sync"])
        call(["pg_ctl", "-D", "data", "-o", f"-c listen_addresses='' -k {folder}", "start"])
        try:
            yield f"host={folder} user=postgres"
        finally:
            call(["pg_ctl", "-D", "data", "stop"])


def pgvector(folders: Folders) -> None:
    """Runs the recipe as docs/serving.md has it, and then again with pgvector's own settings."""
    import psycopg

    blocks = (Path(__file__).parents[1] / "docs/serving.md").read_text().split("```py\n")
    recipe = next(block for block in blocks if "hnsw.ef_search" in block).partition("```")[0]
    for name in ("google", "wordnet"):
        table = _trained(folders, name)
        keys = np.random.default_rng(0).choice(table.keys, 100, replace=False).tolist()
        with _postgres() as address, psycopg.connect(address, autocommit=True) as db:
            exec(recipe, made := {"db": db, "bands": kh.vectors.Bands(table)})
            for settings, statement in (("the recipe", "SELECT"), ("its defaults", "RESET ALL")):
                db.execute(statement)
                db.execute("SET enable_sort = off")  # Or a small band would be searched exactly.
                recalls = {}
                for k in (10, 100):
                    found = made["bands"].most_similar(keys, made["search"], k)
                    recalls[f"recall_at_{k}"] = _recall(found, table.most_similar(keys, k))
                report(f"{name}, {settings}", **recalls)


def _recall(found: list, expected: list) -> float:
    pairs = zip(found, expected, strict=True)
    return np.mean([len(dict(a).keys() & dict(b).keys()) / len(b) for a, b in pairs])


if __name__ == "__main__":
    main(__doc__, exact, growth, approximate, pgvector)
