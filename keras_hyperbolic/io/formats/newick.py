"""Reads a tree in Newick format."""

import collections
import itertools
import re

import newick

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.nesting import check_depth
from keras_hyperbolic.io.formats.source import Source

MAX_DEPTH = 400
"""The parser recurses, with two frames a level."""

_QUOTED_OR_COMMENT = re.compile(r"'[^']*'|\[[^\[\]]*\]")
_SUPPORT = re.compile(r"[\d./eE-]+")


def read(source: Source) -> Graph:
    """The tree as a hierarchy. Branch lengths are left out, as they are no weights."""
    keys, labels, links, lengths = branches(source)
    graph = Graph([(keys[child], keys[parent]) for child, parent in links])
    if any(lengths):
        graph.notes.append("its branch lengths are not used. `train map` embeds it by them")
    for key, label in zip(keys, labels, strict=True):
        if (name := label.replace("_", " ")) != key:  # Newick spells a space as an underscore.
            graph.describe(key, [name])
    return graph


def branches(source: Source) -> tuple[list[str], list[str], list[tuple[int, int]], list[str]]:
    """The nodes' keys and labels, from the root down, and each `(child, parent)` with its length.

    A node's key is its label. One with no label of its own is `node 1`, `node 2` and so on.
    """
    nodes, links = [_parse(source)], []
    for parent, node in enumerate(nodes):
        links += [(len(nodes) + i, parent) for i in range(len(node.descendants))]
        nodes += node.descendants
    labels = [clean(node.unquoted_name or "") for node in nodes]
    inner = [label for label, node in zip(labels, nodes, strict=True) if node.descendants]
    if _are_support_values(inner):
        labels = ["" if node.descendants else x for x, node in zip(labels, nodes, strict=True)]

    counts = collections.Counter(labels)
    spare = (key for n in itertools.count(1) if (key := f"node {n}") not in counts)
    keys = [label if label and counts[label] == 1 else next(spare) for label in labels]
    # The parser's own `length` is 0 where there is none.
    return keys, labels, links, [node._length or "" for node in nodes[1:]]


def _parse(source: Source) -> newick.Node:
    text = source.text.replace("\n", "").strip()  # Long lines are wrapped, even within a label.
    check_depth(source, _QUOTED_OR_COMMENT, MAX_DEPTH)
    try:
        trees = newick.loads(text, strip_comments=True)
    except ValueError as error:
        raise source.error(f"not valid Newick: {str(error)[:300]!r}.") from None
    if len(trees) != 1:
        raise source.error(f"expected one Newick tree, but found {len(trees):,}.")
    return trees[0]


def _are_support_values(labels: list[str]) -> bool:
    """Numbers on inner nodes are bootstrap or posterior support, unless the root has one too."""
    return not any(labels[:1]) and all(_SUPPORT.fullmatch(label) for label in labels if label)
