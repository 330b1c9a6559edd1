"""Classifies short texts with a hyperbolic transformer block, beside its flat twin.

    python examples/attention_classifier.py TRAIN.csv TEST.csv

Both tables have a header, and the columns `text` and `intent`. HWU64, from
github.com/xliuhw/NLU-Evaluation-Data, has 64 kinds of request to a home assistant.
"""

import argparse
import csv
from pathlib import Path

import keras
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("tables", type=Path, nargs=2, help="the training texts, and the test texts")
parser.add_argument("--label", default="intent", help="the column of the classes")
parser.add_argument("--dim", type=int, default=32)
parser.add_argument("--epochs", type=int, default=6)
parser.add_argument("--rates", type=float, nargs="+", default=[0.003, 0.01])
args = parser.parse_args()

"""## Read the texts

A tenth of the training texts chooses the learning rate. Id 0 pads a text to 16 words.
"""


def read(path: Path) -> np.ndarray:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return np.array([(row["text"], row[args.label]) for row in csv.DictReader(file)], object)


known, test = map(read, args.tables)
valid, train = np.split(np.random.default_rng(0).permutation(known), [len(known) // 10])
classes = np.unique(np.r_[known, test][:, 1])
words = keras.layers.TextVectorization(output_sequence_length=16)
words.adapt(train[:, 0])


def numbered(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(words(rows[:, 0])), np.searchsorted(classes, rows[:, 1])


"""## Build the network

The table's mask follows the points through every layer, so padding is neither attended to nor
pooled. Only `space` tells the two twins apart.
"""


def network(space: kh.manifolds.Manifold) -> keras.Model:
    ids = keras.Input((16,), dtype="int32")
    flat = keras.layers.Embedding(words.vocabulary_size(), args.dim, mask_zero=True)(ids)
    x = kh.layers.ExpMap(manifold=space)(keras.layers.Dropout(0.3)(flat))
    attended = kh.layers.ManifoldAttention(2, args.dim // 2, manifold=space)(x)
    x = kh.layers.ManifoldAdd(manifold=space)([x, attended])
    x = kh.layers.PoincarePooling(manifold=space)(x)
    x = kh.layers.ManifoldBatchNormalization(momentum=0.9, manifold=space)(x)
    x = kh.layers.InTangentSpace(keras.layers.Dropout(0.1), manifold=space)(x)
    return keras.Model(ids, kh.layers.PoincareMLR(len(classes), "softmax", manifold=space)(x))


"""## Train and compare

Any optimizer trains these layers, since their weights are plain numbers.
"""


def accuracies(space: kh.manifolds.Manifold, rate: float) -> list[float]:
    keras.utils.set_random_seed(0)
    model, steps = network(space), args.epochs * (len(train) // 64 + 1)
    optimizer = keras.optimizers.Adam(kh.optimizers.FitDecay(rate, total_steps=steps))
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(*numbered(train), batch_size=64, epochs=args.epochs, verbose=0)
    return [model.evaluate(*numbered(part), 512, verbose=0)[1] for part in (valid, test)]


print(f"{'accuracy':<12}{'validation':>12}{'test':>8}")
for name, space in ("ball", kh.manifolds.PoincareBall()), ("flat", kh.manifolds.Euclidean()):
    best = max((accuracies(space, rate) for rate in args.rates), key=lambda pair: pair[0])
    print("{:<12}{:>12.3f}{:>8.3f}".format(name, *best))
linear = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC())
linear.fit(*train.T)
print("{:<12}{:>12.3f}{:>8.3f}".format("linear SVM", *(linear.score(*x.T) for x in (valid, test))))
