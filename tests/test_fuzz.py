"""Damaged files get a result or a message, never a traceback. `FUZZ_ROUNDS` sets how many."""

import functools
import gzip
import io
import os
import random
import tarfile
import zipfile

import pytest
from hierarchy_writers import WRITERS, Tree, as_bytes

import keras_hyperbolic as kh
from keras_hyperbolic.data import labels, nli, trees
from keras_hyperbolic.io import documents
from keras_hyperbolic.io.formats import FORMATS
from keras_hyperbolic.text.sentence_splitter import split_sentences

TABLE = b'id,parent,name,weight\n1,,"A, b",1\n2,1,c,"2,5"\n3,1,d,1\n'


def archives():
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("é.csv"), TABLE, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("a.csv")
        member.size = len(TABLE)
        archive.addfile(member, io.BytesIO(TABLE))
    return [zipped.getvalue(), tarred.getvalue()[:1536], gzip.compress(TABLE, mtime=0)]


SEEDS = [
    TABLE,
    TABLE.decode().encode("utf-16"),
    b"a\tb\nc\tb\n",
    b"# c\nA > B\nA > C > D\n",
    b"[Term]\nid: a\nname: x\n[Term]\nid: b\nis_a: a ! x\n",
    b"word1 word2 score\na b 1.5\nc d 2\n",
    b"id;label;split\n1;x;train\n2;y;test\n",
    b'{"id": 1, "text": "a", "premise": "a", "hypothesis": "b", "label": "c"}\n{"text": null}\n',
    b'<doc id="1" title="a">\nA b. C d.\n</doc>\n',
    b"( (S (NP (-NONE- *)) (VP (V go) (N on))))\n",
    b"2 2\na 0.1 0.2\nb 0.3 0.4\n",
    b"1 2\na \x00\x00\x80>\x00\x00\x00?\n",
    *archives(),
]
TREE = Tree(["a", "b c", "d"], [None, 0, 1])
HIERARCHIES = [
    *(as_bytes(write(TREE)) for write in WRITERS.values()),
    b'{"nodes": [{"id": 1}], "links": [{"source": 1, "target": [2]}], "directed": true}',
    b'{"columns": ["id", "parent"], "data": [[1, null], [2, 1]]}',
]
PIECES = [*(bytes([b]) for b in b'\0\t\n\r ",;#>(){}[]:-.019\x85\xff'), b"nan", b"1e999", b"sep="]
READERS = {
    "hierarchy": kh.data.Hierarchy.from_file,
    "columns": lambda path: kh.data.Hierarchy.from_file(path, columns="2,1", undirected=True),
    "documents": documents.read_whole,
    "table": lambda path: documents.read_whole(path, "table"),
    "sentences": lambda path: [list(split_sentences([x])) for x in documents.read_whole(path)[1]],
    "pairs": kh.data.read_word_pairs,
    "labels": lambda path: labels.from_file(path, ["1", "2"]),
    "nli": nli.read_nli,
    "trees": trees.read_trees,
    "vectors": lambda path: kh.vectors.load_word2vec(path, "poincare"),
}
FINDINGS = [
    SEEDS[-3][:30] + SEEDS[-3][34:],  # A zip whose member would start before the file does.
    b"1 2\na\0 \0\0\x80>\0\0\0?\n",  # A NUL in a binary file's key.
    b"1\n2\n",  # One column, named 1, that --columns also calls by number.
]


def damaged(rng, seeds=SEEDS):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.randrange(5)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.randbytes(1), rng.choice(SEEDS)[:20]])
        data[at : at + rng.choice([0, 1, 1, 4, 30])] = piece
    return bytes(data)


def succeeds(read, path):
    try:
        read(path)
    except ValueError as error:
        assert path.name in str(error), path.read_bytes()
        return False
    except Exception as error:
        error.add_note(repr(path.read_bytes()))
        raise
    return True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reader", READERS)
def test_a_reader_succeeds_or_names_the_file(reader, write):
    rng, read = random.Random(0), 0
    for data in FINDINGS + [damaged(rng) for _ in range(int(os.getenv("FUZZ_ROUNDS", "1000")))]:
        read += succeeds(READERS[reader], write(data))
    assert read


@pytest.mark.filterwarnings("ignore")
def test_any_format_succeeds_on_any_hierarchy_or_names_the_file(write):
    rng = random.Random(0)
    for _ in range(int(os.getenv("FUZZ_ROUNDS", "1000"))):
        data = damaged(rng, HIERARCHIES)
        format = rng.choice([None, rng.choice(list(FORMATS))])
        succeeds(functools.partial(kh.data.Hierarchy.from_file, format=format), write(data))
