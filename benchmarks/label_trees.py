"""Texts whose labels lie in a tree, as frozen features. MiniLM needs the `pretrained` extra."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import Folders

import keras_hyperbolic as kh
from keras_hyperbolic.data import labels
from keras_hyperbolic.io import documents

MINILM = "hf://sentence-transformers/all-MiniLM-L6-v2"


class Labelled(NamedTuple):
    texts: list[str]
    keys: list[str]
    tree: kh.data.Hierarchy
    titles: list[str]
    test: np.ndarray


class Task(NamedTuple):
    """`(features, labels)` to train on, to choose settings on, and to report."""

    train: tuple[np.ndarray, np.ndarray]
    validation: tuple[np.ndarray, np.ndarray]
    test: tuple[np.ndarray, np.ndarray]
    tree: kh.data.Hierarchy
    classes: list[str]
    titles: np.ndarray


def naics(data: Path) -> Labelled:
    index, nodes = (_rows(data / "naics2012" / name) for name in ("index.csv", "tree.csv"))
    tree = kh.data.Hierarchy.from_pairs((row["id"], row["parent"] or None) for row in nodes)
    titles = {row["id"]: row["title"] for row in nodes}
    test = np.random.default_rng(0).permutation(len(index)) < len(index) // 5
    texts, keys = ([row[column] for row in index] for column in ("text", "code"))
    return Labelled(texts, keys, tree, [titles[key] for key in tree.keys], test)


def products(data: Path) -> Labelled:
    """Shopify's categories under the third level, each labelled by its ancestor there."""
    paths = [key.split(" > ") for key in kh.data.Hierarchy.from_file(data / SHOPIFY).keys]
    deep = [path for path in paths if len(path) > 3]
    steps = {tuple(path[:n]) for path in deep for n in (2, 3)}
    tree = kh.data.Hierarchy.from_pairs((" > ".join(p), " > ".join(p[:-1])) for p in steps)
    test = np.random.default_rng(0).permutation(len(deep)) < len(deep) // 5
    titles = [key.split(" > ")[-1] for key in tree.keys]
    return Labelled([p[-1] for p in deep], [" > ".join(p[:3]) for p in deep], tree, titles, test)


def newsgroups(data: Path) -> Labelled:
    keys, texts = documents.read_whole(data / "20news/20news-bydate.tar.gz")
    known = labels.from_folders(keys)
    tree = kh.data.Hierarchy.from_pairs((name, name.split(".")[0]) for name in set(known.labels))
    return Labelled(texts, known.labels, tree, list(tree.keys), known.test)


SHOPIFY = "hierarchies/shopify/categories.txt"


def task(folders: Folders, read, features: str, examples: int | None = None) -> Task:
    """An eighth of the training part is the validation split. `examples` cuts down the rest."""
    data = read(folders.data)
    cache = folders.work / f"{read.__name__}-{features}.npy"
    if not cache.exists():
        texts = [*data.texts, *data.titles]
        fitted_on = np.flatnonzero(~data.test)
        np.save(cache, minilm(texts) if features == "minilm" else _tf_idf(texts, fitted_on))
    x, titles = np.split(np.load(cache), [len(data.texts)])
    classes, y = np.unique(data.keys, return_inverse=True)
    rest = np.random.default_rng(1).permutation(np.flatnonzero(~data.test))
    validation, train = np.split(rest, [len(rest) // 8])
    parts = ((x[rows], y[rows]) for rows in (train[:examples], validation, data.test))
    return Task(*parts, data.tree, classes.tolist(), titles)


def minilm(texts: Sequence[str]) -> np.ndarray:
    import keras_hub

    encoder = keras_hub.models.TextEmbedder.from_preset(MINILM)
    tokens = {name: np.asarray(x) for name, x in encoder.preprocessor(list(texts)).items()}
    lengths, found = tokens["padding_mask"].sum(axis=1), np.zeros((len(texts), 384), np.float32)
    for rows in np.array_split(np.argsort(lengths), 1 + len(texts) // 256):
        found[rows] = encoder({name: x[rows, : lengths[rows].max()] for name, x in tokens.items()})
    return found


def _tf_idf(texts: list[str], fitted_on: np.ndarray) -> np.ndarray:
    from sklearn import decomposition, feature_extraction, pipeline, preprocessing

    steps = pipeline.make_pipeline(
        feature_extraction.text.TfidfVectorizer(sublinear_tf=True, min_df=2),
        decomposition.TruncatedSVD(300, n_iter=3, random_state=0),
        preprocessing.Normalizer(),
    )
    return steps.fit([texts[i] for i in fitted_on]).transform(texts).astype(np.float32)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
