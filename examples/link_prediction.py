"""Predicts a graph's missing links with a hyperbolic graph network, beside its flat twin.

    python examples/link_prediction.py FOLDER

`FOLDER` holds `edges.csv`, with two node numbers on each line, and `features.npz`, a SciPy sparse
matrix with a row for each node. Cora and Disease, from github.com/HazyResearch/hgcn, will do.
"""

import argparse
import itertools
from pathlib import Path

import keras
import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("folder", type=Path, help="holds edges.csv and features.npz")
parser.add_argument("--steps", type=int, default=300)
parser.add_argument("--rates", type=float, nargs="+", default=[0.01])
parser.add_argument("--dropouts", type=float, nargs="+", default=[0.0, 0.5])
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

"""## Split the edges

85% of them train, 5% choose the settings and 10% test. Each held-out part gets as many pairs that
are not linked. The network only ever sees the training edges.
"""

rng = np.random.default_rng(args.seed)
features = sparse.load_npz(args.folder / "features.npz").toarray().astype("float32")
features /= np.linalg.norm(features, axis=1).mean()
edges = np.unique(np.sort(np.loadtxt(args.folder / "edges.csv", "int32", delimiter=",")), axis=0)
size, linked = len(features), set(map(tuple, edges.tolist()))
test, valid, train = np.split(rng.permutation(edges), [len(edges) // 10, len(edges) * 15 // 100])


def with_negatives(pairs: np.ndarray, known: set) -> tuple[np.ndarray, np.ndarray]:
    drawn = np.sort(rng.integers(size, size=(2 * len(pairs), 2))).tolist()
    others = [(a, b) for a, b in drawn if a != b and (a, b) not in known][: len(pairs)]
    labels = np.r_[np.ones(len(pairs)), np.zeros(len(others))]
    return np.r_[pairs, others].astype("int32")[None], labels[None]


valid, test = (with_negatives(part, linked) for part in (valid, test))
both_ways = np.r_[train, train[:, ::-1]]

"""## Build the network

Two graph convolutions each add to a node's own point. A link's logit falls with the distance
between its ends. Only `space` tells the two twins apart.
"""


def network(space: kh.manifolds.Manifold, convolutions: int, dropout: float) -> keras.Model:
    nodes = keras.Input(features.shape)
    links, pairs = (keras.Input((None, 2), dtype="int32") for _ in range(2))
    hidden = keras.layers.Dense(16)(nodes)
    x = kh.layers.ExpMap(manifold=space)(hidden)
    for _ in range(convolutions):
        x = kh.layers.InTangentSpace(keras.layers.Dropout(dropout / 5), manifold=space)(x)
        heard = kh.layers.GraphConvolution(16, manifold=space)([x, links])
        x = kh.layers.ManifoldAdd(manifold=space)([x, heard])
    ends = [keras.ops.take_along_axis(x, pairs[..., i, None], axis=1) for i in range(2)]
    distances = kh.layers.ManifoldDistance(manifold=space)(ends)
    logit = keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(-2.0))
    return keras.Model([nodes, links, pairs], logit(distances[..., None] - 1)[..., 0])


"""## Train

A batch is the whole graph. Each step hides half of the training edges, by writing -1 over them, so
that the network learns to predict links that it does not see.
"""


def batches(dropout: float):
    rows, columns = features.nonzero()
    while True:
        shown = np.tile(rng.random(len(train)) < 0.5, 2)
        pairs = np.r_[train, rng.integers(size, size=train.shape)].astype("int32")
        nodes, kept = np.zeros_like(features), rng.random(len(rows)) >= dropout
        nodes[rows[kept], columns[kept]] = features[rows[kept], columns[kept]] / (1 - dropout)
        inputs = nodes[None], np.where(shown[:, None], both_ways, -1)[None], pairs[None]
        yield inputs, np.repeat([[1.0, 0.0]], len(train), axis=1)


def auc(model: keras.Model, pairs: np.ndarray, labels: np.ndarray) -> float:
    return roc_auc_score(
        labels[0], model.predict_on_batch([features[None], both_ways[None], pairs])[0]
    )


def best_of(space: kh.manifolds.Manifold, convolutions: int) -> tuple[float, float]:
    """The validation and test scores, at the settings and the step with the best of the first."""
    scores = []
    for rate, dropout in itertools.product(args.rates, args.dropouts):
        keras.utils.set_random_seed(args.seed)
        model = network(space, convolutions, dropout)
        loss = keras.losses.BinaryCrossentropy(from_logits=True)
        model.compile(keras.optimizers.Adam(rate), loss)
        for step, batch in zip(range(1, args.steps + 1), batches(dropout), strict=False):
            model.train_on_batch(*batch)
            if step % 20 == 0:
                scores.append((auc(model, *valid), auc(model, *test)))
    return max(scores, key=lambda pair: pair[0])


"""## Compare

Each model chooses among the same settings. The last one has no convolution, and so shows what the
features alone can tell.
"""

print(f"{'ROC AUC':<16}{'validation':>12}{'test':>8}")
for name, space, convolutions in [
    ("ball", kh.manifolds.PoincareBall(), 2),
    ("flat", kh.manifolds.Euclidean(), 2),
    ("features alone", kh.manifolds.Euclidean(), 0),
]:
    print("{:<16}{:>12.3f}{:>8.3f}".format(name, *best_of(space, convolutions)))
