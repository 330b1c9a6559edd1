"""Texts whose labels lie in a tree, as frozen features. MiniLM needs the `pretrained` extra."""

import csv
import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import Folders

import keras_hyperbolic as kh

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


def mwpd(data: Path) -> Labelled:
    """Shops' listings by their names, in the three levels of GS1's classification."""
    parts = [
        [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
        for path in (data / f"records/mwpd/{part}.jsonl.gz" for part in ("train", "test"))
    ]
    return _of_paths([[(x["Name"], x["lvl1"], x["lvl2"], x["lvl3"]) for x in p] for p in parts])


def clinc(data: Path) -> Labelled:
    requests, domains = (
        json.loads((data / "short_texts/clinc150" / name).read_text("utf-8"))
        for name in ("data_full.json", "domains.json")
    )
    domain = {intent: name for name, intents in domains.items() for intent in intents}
    return _of_paths([[(x, domain[y], y) for x, y in requests[part]] for part in ("train", "test")])


def hwu(data: Path) -> Labelled:
    parts = (_rows(data / f"short_texts/hwu64/{part}.csv") for part in ("train", "test"))
    return _of_paths([[(x["text"], x["scenario"], x["intent"]) for x in part] for part in parts])


def _of_paths(parts: list[list[tuple[str, ...]]]) -> Labelled:
    """From a training and a test part, whose rows are a text and the path to its class."""
    rows = parts[0] + parts[1]
    steps = {row[1:n] for row in rows for n in range(3, len(row) + 1)}
    tree = kh.data.Hierarchy.from_pairs((" > ".join(p), " > ".join(p[:-1])) for p in sorted(steps))
    texts, keys = [row[0] for row in rows], [" > ".join(row[1:]) for row in rows]
    titles = [key.split(" > ")[-1] for key in tree.keys]
    return Labelled(texts, keys, tree, titles, np.arange(len(rows)) >= len(parts[0]))


SHOPIFY = "hierarchies/shopify/categories.txt"


def task(folders: Folders, read, examples: int | None = None) -> Task:
    """An eighth of the training part is the validation split. `examples` cuts down the rest."""
    data = read(folders.data)
    cache = folders.work / f"{read.__name__}.npy"
    if not cache.exists():
        np.save(cache, minilm([*data.texts, *data.titles]))
    x, titles = np.split(np.load(cache), [len(data.texts)])
    classes, y = np.unique(data.keys, return_inverse=True)
    rest = np.random.default_rng(1).permutation(np.flatnonzero(~data.test))
    validation, train = np.split(rest, [len(rest) // 8])
    parts = ((x[rows], y[rows]) for rows in (train[:examples], validation, data.test))
    return Task(*parts, data.tree, classes.tolist(), titles)


def minilm(texts: Sequence[str]) -> np.ndarray:
    from keras_hyperbolic.text.encoders.loading import pretrained

    return pretrained(MINILM).encode(texts)


def standardized(task: Task) -> Task:
    mean, spread = task.train[0].mean(axis=0), task.train[0].std(axis=0)
    spread[spread < 1e-5] = 1  # A few of MiniLM's features are always zero.
    parts = (((x - mean) / spread, y) for x, y in task[:3])
    return Task(*parts, task.tree, task.classes, (task.titles - mean) / spread)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
