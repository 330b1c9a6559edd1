"""Finds the parents of new concepts in a taxonomy, and keeps the run up to date.

    python examples/place_in_a_taxonomy.py science_raw_en.taxo --columns 2,3

Any file that docs/inputs.md lists will do, if its nodes have names. The one above is the science
taxonomy of SemEval-2016's task 13 (Bordea et al. 2016), from github.com/songjiang0909/BoxTaxo: each
line has a number, a term and its parent, between tabs.

It needs the `pretrained` extra, and downloads the encoder on first use.
"""

import argparse
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("taxonomy", type=Path)
parser.add_argument("--columns", help="a table's CHILD,PARENT, by name or from 1")
parser.add_argument("--encoder", default="hf://sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--epochs", type=int, default=3, help="for the nodes' table, not for placing")
parser.add_argument("--output", type=Path, help="a folder; by default a temporary one")
args = parser.parse_args()
output = args.output or Path(tempfile.mkdtemp())

"""## Hide some leaves

A fifth of the leaves play the new concepts. Their true parents tell how far to trust the answers.
"""

whole = kh.data.Hierarchy.from_file(args.taxonomy, columns=args.columns)
name = {key: (whole.names.get(key) or [key])[0] for key in whole.keys}
parents: dict[str, list[str]] = {key: [] for key in whole.keys}
for child, parent in whole.links:
    parents[whole.keys[child]].append(whole.keys[parent])

leaves = [key for key, size in zip(whole.keys, whole.sizes, strict=True) if size == 1]
leaves = [key for key in leaves if parents[key]]
new = np.random.default_rng(0).permutation(leaves)[: max(1, len(leaves) // 5)].tolist()
known = whole.without(new)
print(f"{len(new):,} leaves are hidden, which leaves {known.summary()}")

"""## Train

The encoder reads each node's name and description. The run learns from the taxonomy's own links
how to weigh the similarity of a text to a candidate and to its relatives.
"""

run = kh.train_hierarchy(known, encoder=args.encoder, epochs=args.epochs, verbose=False)

"""## Place the new concepts

Each answer has a path and a probability, by which a person can tell what to review.
"""

placed = run.place([(name[key], whole.descriptions.get(key, "")) for key in new], k=5)
for key, (first, *_) in list(zip(new, placed, strict=True))[:3]:
    print(f"{name[key]!r} goes under {first.path} ({first.probability:.0%})")

"""## Compare with spelling alone

Names give much away: a kind of chemistry is often called "... chemistry". So the baselines find the
nearest known names by TF-IDF, and answer with those nodes, or with their parents.
"""

spelling = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
names = spelling.fit_transform([name[key] for key in known.keys])
similarity = (spelling.transform([name[key] for key in new]) @ names.T).toarray()
nearest = [
    [known.keys[row] for row in np.argsort(-like, kind="stable")[:100]] for like in similarity
]


def parents_of(keys: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(parent for key in keys for parent in parents[key]))


def share_right(answers: Sequence[Sequence[str]], k: int) -> float:
    pairs = zip(new, answers, strict=True)
    return sum(not set(parents[key]).isdisjoint(found[:k]) for key, found in pairs) / len(new)


print(f"{'a true parent is in the':<26}{'top 1':>8}{'top 5':>8}")
for method, answers in {
    "nearest name": nearest,
    "nearest name's parent": [parents_of(keys) for keys in nearest],
    "run.place": [[answer.key for answer in found] for found in placed],
}.items():
    print(f"{method:<26}{share_right(answers, 1):>8.3f}{share_right(answers, 5):>8.3f}")

"""## Update the run

Once the concepts are in the taxonomy, `update` takes it whole and trains only what changed. The
other nodes keep their vectors, so whatever you have built on them stays valid.
"""

updated = run.update(whole, output / "run", overwrite=True)
kept = np.all(updated.vectors[known.keys] == run.vectors[known.keys], axis=1)
print(f"{len(updated.changes.added):,} added; {kept.mean():.0%} of the old vectors are unchanged")

"""## Look around

The explorer is one HTML file, which opens with no server.
"""

updated.plot(output / "explorer.html")
print(f"The run and explorer.html are in {output}")
