"""Completes a knowledge graph with RotH (Chami et al. 2020), and with its flat twin.

    python examples/knowledge_graph.py FOLDER

`FOLDER` holds `train.txt`, `valid.txt` and `test.txt`, with a head, a relation and a tail on each
line. They may be gzipped. WN18RR (Dettmers et al. 2018) is in that layout at
github.com/ibalazevic/multirelational-poincare.
"""

import argparse
import collections
import time
from pathlib import Path

import keras
import numpy as np
from keras import ops

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("folder", type=Path, help="holds train.txt, valid.txt and test.txt")
parser.add_argument("--dim", type=int, default=32)
parser.add_argument("--epochs", type=int, default=100)
parser.add_argument("--rate", type=float, default=0.01)
args = parser.parse_args()

"""## Read the facts

A query is a head and a relation, and its answer is a tail. Each fact is also asked backwards, by a
relation of its own.
"""

splits = ("train", "valid", "test")
texts = [np.loadtxt(min(args.folder.glob(f"{name}.txt*")), str, ndmin=2) for name in splits]
entities, relations = np.unique(np.vstack(texts)[:, ::2]), np.unique(np.vstack(texts)[:, 1])
facts = {}
for name, (heads, kinds, tails) in zip(splits, map(np.transpose, texts), strict=True):
    h, t = np.searchsorted(entities, heads), np.searchsorted(entities, tails)
    r = np.searchsorted(relations, kinds)
    facts[name] = np.vstack([np.c_[h, r, t], np.c_[t, r + len(relations), h]])
answers = collections.defaultdict(list)
for head, relation, tail in np.vstack(list(facts.values())).tolist():
    answers[head, relation].append(tail)
print(f"{len(entities):,} entities, {len(relations)} relations and {len(texts[0]):,} facts")

"""## Write the model

A relation moves the head, rotates it, and moves it again. A tail scores well if it is near the
result. Each relation has a curvature of its own, so the entities are stored as tangent vectors, and
the ball is made inside `call`, from a tensor.
"""


def table(rows, width, initializer):
    space = kh.manifolds.Euclidean()
    return kh.layers.ManifoldEmbedding(
        rows, width, manifold=space, embeddings_initializer=initializer
    )


def rotate(x, angles):
    """Turns each pair of coordinates by its angle."""
    a, b = ops.split(x, 2, axis=-1)
    cos, sin = ops.cos(angles), ops.sin(angles)
    return ops.concatenate([cos * a - sin * b, sin * a + cos * b], axis=-1)


class Rot(keras.Model):
    def __init__(self, curved: bool) -> None:
        super().__init__()
        small, kinds = keras.initializers.RandomNormal(0, 0.001), 2 * len(relations)
        self.curved = curved
        self.entities = table(len(entities), args.dim + 2, small)  # With two biases.
        self.moves = table(kinds, 2 * args.dim, small)
        self.angles = table(kinds, args.dim // 2, keras.initializers.RandomUniform(-np.pi, np.pi))
        self.curvatures = table(kinds, 1, "ones") if curved else None

    def call(self, inputs):
        """Scores the tail of each fact of one relation, and then `others` that the facts share."""
        rows, others = inputs
        head, tail, others = map(self.entities, (rows[:, 0], rows[:, 2], others))
        x, y, z = head[:, :-2], tail[:, :-2], others[:, :-2]
        kind = rows[:1, 1]
        (first, second), angles = ops.split(self.moves(kind), 2, axis=-1), self.angles(kind)
        if self.curved:
            space = kh.manifolds.PoincareBall(ops.softplus(self.curvatures(kind))[0, 0])
            x, y, z, first, second = map(space.from_tangent, (x, y, z, first, second))
            query = space.mobius_add(second, rotate(space.mobius_add(x, first), angles))
        else:  # Doubled, as the ball's metric is near its origin.
            space, y, z = kh.manifolds.Euclidean(), 2 * y, 2 * z
            query = 2 * (rotate(x + first, angles) + second)
        true = tail[:, -1] - ops.square(space.distance(query, y))
        rest = others[:, -1] - ops.square(space.pairwise_distance(query, z))
        return head[:, -2:-1] + ops.concatenate([true[:, None], rest], axis=1)


def by_relation(rows):
    return [rows[rows[:, 1] == kind] for kind in np.unique(rows[:, 1])]


"""## Train

A batch holds facts of one relation, so it has one curvature, and its distances to some random
entities are a matrix product. They stand for false tails.
"""

BATCH, NEGATIVES = min(256, len(facts["train"])), min(512, len(entities))
steps = args.epochs * (len(facts["train"]) // BATCH)


def loss(_, scores):
    """A binary cross-entropy, in which the false tails weigh as the paper's 50 do."""
    return ops.softplus(-scores[:, 0]) + 50 * ops.mean(ops.softplus(scores[:, 1:]), axis=1)


def batches(rng):
    groups = by_relation(facts["train"])
    shares = np.array([len(rows) for rows in groups]) / len(facts["train"])
    while True:
        rows = rng.choice(groups[rng.choice(len(groups), p=shares)], BATCH)
        yield (rows, rng.integers(len(entities), size=NEGATIVES)), np.zeros(BATCH, "int32")


"""## Rank every entity

The score is the mean reciprocal rank of the true tail, among the entities that are not known to be
other answers.
"""


def mean_reciprocal_rank(model, split):
    metric, everyone = kh.metrics.MeanReciprocalRank(), np.arange(len(entities))
    for asked in by_relation(facts[split]):
        for rows in np.array_split(asked, 1 + len(asked) // 256):
            scores = np.array(model((rows, everyone)))[:, 1:]
            for row, (head, relation, tail) in zip(scores, rows.tolist(), strict=True):
                row[[other for other in answers[head, relation] if other != tail]] = -np.inf
            metric.update_state(rows[:, 2], scores)
    return float(metric.result())


print(f"{'':<8}{'valid':>8}{'test':>8}{'seconds':>10}")
for name, curved in (("RotE", False), ("RotH", True)):
    keras.utils.set_random_seed(0)
    model, start = Rot(curved), time.perf_counter()
    optimizer = kh.optimizers.LazyAdam(kh.optimizers.FitDecay(args.rate, total_steps=steps))
    model.compile(optimizer, loss, jit_compile=True)
    model.fit(batches(np.random.default_rng(0)), steps_per_epoch=steps, shuffle=False, verbose=0)
    seconds = time.perf_counter() - start
    valid, test = (mean_reciprocal_rank(model, split) for split in splits[1:])
    print(f"{name:<8}{valid:>8.3f}{test:>8.3f}{seconds:>10.0f}", flush=True)
