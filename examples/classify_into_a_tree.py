"""Swaps a classifier's last `Dense` for a head that knows the tree of its labels.

    python examples/classify_into_a_tree.py FOLDER

The data is the US Census Bureau's NAICS 2012: short descriptions of what a business does, each
with the code of its industry. github.com/codeforamerica/naics-api has it as JSON. `FOLDER` holds
two tables with headers, and any labelled texts in this layout will do:

- `index.csv`, with the columns `text` and `code`.
- `tree.csv`, with the columns `id` and `parent`, which is empty for a root. Every code is an id.
"""

import argparse
import csv
import math
from pathlib import Path

import keras
import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("folder", type=Path, help="holds index.csv and tree.csv")
parser.add_argument("--features", type=int, default=300, help="the axes kept of TF-IDF")
parser.add_argument("--epochs", type=int, default=6)
parser.add_argument("--dense-rate", type=float, default=0.1)
parser.add_argument("--tree-rate", type=float, default=0.03)
args = parser.parse_args()

"""## Read the texts and the tree

A label is a position in `classes`. A random fifth of the texts is kept for the test.
"""

tree = kh.data.Hierarchy.from_file(args.folder / "tree.csv")
with (args.folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
    rows = list(csv.DictReader(file))
texts = [row["text"] for row in rows]
codes, labels = np.unique([row["code"] for row in rows], return_inverse=True)
classes = codes.tolist()

test, train = np.split(np.random.default_rng(0).permutation(len(texts)), [len(texts) // 5])
print(f"{len(texts):,} texts in {len(classes):,} classes, in a tree of {tree.summary()}")

"""## Turn the texts into features

TF-IDF and an SVD stand in for the body of your own model. They see the training texts alone.
"""

body = make_pipeline(
    TfidfVectorizer(sublinear_tf=True, min_df=2),
    TruncatedSVD(args.features, n_iter=3, random_state=0),
    Normalizer(),
)
features = body.fit([texts[row] for row in train]).transform(texts).astype("float32")

"""## Make two heads

Both turn features into logits, so nothing else in the model changes. In `HierarchyClassifier` a
class shares weights with its ancestors, and an example teaches its relatives too.
"""

keras.utils.set_random_seed(0)
dense = keras.layers.Dense(len(classes))
tree_head = kh.layers.HierarchyClassifier(tree, classes, units=128)

"""## Train them alike

`TreeDistance` counts the links from an answer to the truth, so that a sibling is a smaller mistake
than a stranger. It suits any head.
"""


def fit_and_score(head: keras.Layer, rate: float) -> dict[str, float]:
    model = keras.Sequential([keras.Input(features.shape[1:]), keras.layers.Dropout(0.1), head])
    steps = args.epochs * math.ceil(len(train) / 256)
    model.compile(
        keras.optimizers.Adam(kh.optimizers.FitDecay(rate, span=(0, steps))),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy", kh.metrics.TreeDistance(tree, classes)],
    )
    model.fit(features[train], labels[train], batch_size=256, epochs=args.epochs, verbose=0)
    return model.evaluate(features[test], labels[test], 1024, verbose=0, return_dict=True)


"""## Compare

The heads want different learning rates. The defaults were chosen on a part of NAICS's training
texts: on other data, tune both before you trust a small difference.
"""

print(f"{'':<20}{'accuracy':>10}{'tree distance':>15}")
for head, rate in ((dense, args.dense_rate), (tree_head, args.tree_rate)):
    scores = fit_and_score(head, rate)
    print(f"{type(head).__name__:<20}{scores['accuracy']:>10.3f}{scores['tree_distance']:>15.3f}")

"""## Answer no deeper than is safe

Where no class is likely enough, `answer` gives the deepest node that is, or `None`.
"""

some = test[:5]
answers = tree_head.answer(tree_head(features[some]), confidence=0.8)
for row, answer in zip(some, answers, strict=True):
    print(f"{texts[row]!r} is {classes[labels[row]]}; the answer is {answer}")
