"""Reads WordNet's database files, from a folder or an archive such as NLTK's `wordnet.zip`."""

from pathlib import Path, PurePosixPath

from keras_hyperbolic import _checks
from keras_hyperbolic.io import files
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.io.graph_formats import Graph

PARTS = {"noun": "n", "verb": "v"}
_HYPERNYM_POINTERS = ("@", "@i")


def is_wordnet(path: files.PathLike) -> bool:
    """Whether `path` is one of the database files, or holds several files as they do."""
    if Path(path).is_dir() or Path(path).name in ("data.noun", "data.verb"):
        return True
    return any(count for count, _ in enumerate(files.walk(path)))


def read_wordnet(path: files.PathLike, pos: str | None = None) -> Graph:
    """Reads hypernym and instance links. Nodes are named `lemma.n.01`, and known by each lemma."""
    path = Path(path)
    if path.name in ("data.noun", "data.verb"):
        path, pos = path.parent, pos or path.suffix[1:]
    pos = _checks.one_of("pos", pos or "noun", PARTS)
    wanted = (f"data.{pos}", f"index.{pos}")
    found = {
        name: list(Decoder().lines(file.stream, file.name))
        for file in files.walk(path)
        if (name := PurePosixPath(file.key or "").name) in wanted
    }
    if len(found) < 2:
        raise ValueError(
            f"{path}: expected one hierarchy file, or WordNet's {' and '.join(wanted)}."
        )
    where, number = wanted[1], 0
    try:
        senses = {}
        for number, line in enumerate(found[where], 1):  # noqa: B007 (the error names it)
            if line[:1].strip():  # The licence's lines start with a space.
                fields = line.split()
                senses[fields[0]] = fields[-int(fields[2]) :]
        where, graph, keys, links = wanted[0], Graph(), {}, []
        for number, line in enumerate(found[where], 1):  # noqa: B007
            if line[:1].strip():
                offset, lemmas, parents = _synset(line)
                key = f"{lemmas[0]}.{PARTS[pos]}.{senses[lemmas[0]].index(offset) + 1:02d}"
                keys[offset], graph.names[key] = key, lemmas
                graph.descriptions[key] = line.partition("|")[2].strip()
                links += [(offset, parent) for parent in parents]
        graph.pairs = [(keys[child], keys[parent]) for child, parent in links]
    except (IndexError, KeyError, ValueError):
        raise ValueError(f"{path}/{where}, line {number}: damaged or cut short.") from None
    graph.nodes = list(keys.values())
    return graph


def _synset(line: str) -> tuple[str, list[str], list[str]]:
    fields = line.partition("|")[0].split()
    at = 4 + 2 * int(fields[3], 16)
    lemmas = list(dict.fromkeys(lemma.lower() for lemma in fields[4:at:2]))
    pointers = range(at + 1, at + 1 + 4 * int(fields[at]), 4)
    return fields[0], lemmas, [fields[i + 1] for i in pointers if fields[i] in _HYPERNYM_POINTERS]
