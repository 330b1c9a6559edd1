"""Reads WordNet's database files, from a folder or an archive such as NLTK's `wordnet.zip`."""

import collections
import logging

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source

log = logging.getLogger(__name__)

PARTS = {"noun": "n", "verb": "v"}
_HYPERNYM_POINTERS = ("@", "@i")


def read(source: Source) -> Graph:
    """Reads hypernym and instance links. Nodes are named `lemma.n.01`, and known by each lemma."""
    default = "verb" if source.suffix == ".verb" else "noun"
    pos = checks.one_of("pos", source.options.pos or default, PARTS)
    data, index, parts = f"data.{pos}", f"index.{pos}", source.parts or {}
    if data not in parts or index not in parts:
        raise source.error(f"expected one hierarchy file, or WordNet's {data} and {index}.")
    lines = {name: source.decode(parts[name], None).split("\n") for name in (data, index)}
    where, number = index, 0
    try:
        senses = {}
        for number, line in enumerate(lines[where], 1):  # noqa: B007 (the error names it)
            if line[:1].strip():  # The licence's lines start with a space.
                fields = line.split()
                senses[fields[0]] = fields[-int(fields[2]) :]
        where, graph, keys, links = data, Graph(), {}, []
        for number, line in enumerate(lines[where], 1):  # noqa: B007
            if line[:1].strip():
                offset, lemmas, parents = _synset(line)
                keys[offset] = f"{lemmas[0]}.{PARTS[pos]}.{senses[lemmas[0]].index(offset) + 1:02d}"
                graph.describe(keys[offset], lemmas, line.partition("|")[2].strip())
                links += [(offset, parent) for parent in parents]
        pairs = [(keys[child], keys[parent]) for child, parent in links]
    except (IndexError, KeyError, ValueError):
        raise ValueError(f"{source.name}/{where}, line {number}: damaged or cut short.") from None
    graph.nodes, graph.pairs = list(keys.values()), _without_loops(pairs, source.name)
    return graph


def _synset(line: str) -> tuple[str, list[str], list[str]]:
    fields = line.partition("|")[0].split()
    at = 4 + 2 * int(fields[3], 16)
    lemmas = list(dict.fromkeys(lemma.lower() for lemma in fields[4:at:2]))
    pointers = range(at + 1, at + 1 + 4 * int(fields[at]), 4)
    return fields[0], lemmas, [fields[i + 1] for i in pointers if fields[i] in _HYPERNYM_POINTERS]


def _without_loops(pairs: list[tuple[str, str]], name: str) -> list[tuple[str, str]]:
    """Of two synsets that are each other's hypernym, the one with more hyponyms stays above."""
    stated, hyponyms = set(pairs), collections.Counter(parent for _, parent in pairs)
    upside_down = {
        (child, parent)
        for child, parent in pairs
        if (parent, child) in stated and (hyponyms[child], child) > (hyponyms[parent], parent)
    }
    for child, parent in sorted(upside_down):
        log.info("%s: %r and %r form a loop; the first is kept above", name, child, parent)
    return [pair for pair in pairs if pair not in upside_down]
