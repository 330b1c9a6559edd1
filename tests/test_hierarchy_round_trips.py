"""Random hierarchies, written in each format and saved in any way, are read back."""

import csv
import io
import random

import pytest
from hierarchy_writers import WRITERS, Tree

import keras_hyperbolic as kh
from keras_hyperbolic.io import rows

NAMES = [
    *("NA", "null", "007", "1.10", "café", "Größe", "x", "dog", "TRUE", "New York", "a, b"),
    *("c; d", 'say "hi" now', "€5", "C#", "it's", "R & D", "Pans (iron)", "日本", "Bird Food"),
]


def random_tree(rng, forest):
    pattern = rng.choice(["n{}", "Item {}", "Item no {}", "x{} Food", None, None, None])
    pool = [pattern.format(i) for i in range(60)] if pattern else NAMES
    names = rng.sample(pool, rng.randint(4, len(pool)))
    parents = [None, 0, 1, *(rng.randrange(i) for i in range(3, len(names)))]
    if forest and len(names) > 6:
        parents[3:5] = None, 3
    return Tree(names, parents)


def saved(content, rng):
    if isinstance(content, bytes):
        return content
    content = rng.choice(["", "\n"]) + content + rng.choice(["", "\n\n"])
    content = content.replace("\n", rng.choice(["\n", "\r\n"]))
    return content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("format", WRITERS)
def test_a_random_tree_is_read_back(write, format):
    for seed in range(6 if "xlsx" in format else 40):
        rng = random.Random(seed)
        tree = random_tree(rng, forest=seed % 2 and format != "newick")
        read = kh.data.Hierarchy.from_file(write(saved(WRITERS[format](tree), rng)))
        names = [read.names.get(key, [key])[0] for key in read.keys]
        assert sorted(names) == sorted(tree.names), seed
        links = {(names[a], names[b]) for a, b in read.links}
        assert links == {(tree.names[a], tree.names[b]) for a, b in tree.links()}, seed


def test_cells_are_split_as_the_csv_module_splits_them():
    rng = random.Random(0)
    for _ in range(500):
        cells = [["".join(rng.choices('a",\n#', k=4)) for _ in range(3)] for _ in range(3)]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(cells)
        found, _ = rows.split_rows(text.getvalue().split("\n"), "text", ",")
        assert [row for _, row in found] == [[cell.strip() for cell in row] for row in cells]
