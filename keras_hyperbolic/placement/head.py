"""Gives any text a point, whose direction says what it is about and whose radius how specific."""

from collections.abc import Iterator, Mapping

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike
from scipy import special

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds import Euclidean, Manifold, PoincareBall
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.descent import descend

_BATCH, _STEPS, _RATE = 256, 300, 0.01
_TURN = 0.05  # The directions learn this much more slowly than the radii.
_NEARER = 0.2  # The weight of the loss on distances, against that on radii.
_UNITS, _DROPOUT = 64, 0.3
_LARGEST = 8.0  # Of a radius, so that float32 holds every point.
_HELD_OUT, _FEWEST, _MOST = 0.25, 30, 5000


def space_for(geometry: Geometry) -> Manifold:
    """The head's space is the ball, unless the run's own is flat."""
    return Euclidean() if isinstance(get_manifold(geometry), Euclidean) else PoincareBall()


class Head(tf.Module):
    """From an encoder's features to points."""

    def __init__(self, manifold: Manifold, weights: Mapping[str, ArrayLike]) -> None:
        super().__init__()
        self.manifold = manifold
        self.weights = {
            name: tf.Variable(np.array(x, np.float32), trainable=name not in ("axes", "is_a"))
            for name, x in weights.items()
        }

    def __call__(self, features: Tensor) -> Tensor:
        """The float64 coordinates."""
        directions, radii = (tf.cast(x, tf.float64) for x in self.polar(features))
        return self.points(directions, radii)

    def polar(self, features: Tensor) -> tuple[Tensor, Tensor]:
        w = self.weights
        directions = tf.math.l2_normalize(tf.matmul(features, w["axes"] + _TURN * w["turn"]), 1)
        hidden = tf.nn.relu(tf.matmul(features, w["hidden"]))
        logits = tf.matmul(tf.concat([features, hidden], 1), w["radius"]) + w["bias"]
        return directions, _LARGEST * tf.sigmoid(logits / 2)

    def points(self, directions: Tensor, radii: Tensor) -> Tensor:
        # At the origin of the ball, a tangent vector is twice as long as its coordinates.
        return self.manifold.from_tangent(directions * radii / (1 + self.manifold.hyperbolic))

    def is_a(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The probability that each of these points lies under the other."""
        weights = self.weights["is_a"].numpy()
        return special.expit(self.clues(children, parents) @ weights[1:] + weights[0])

    def clues(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        inner, outer = self.manifold.radius(parents), self.manifold.radius(children)
        distances, gaps = self.manifold.distance(children, parents), outer - inner
        cosines = np.sum(sphere.normalize(children) * sphere.normalize(parents), axis=1)
        return np.column_stack([distances, inner, gaps, np.tanh(2 * gaps), 3 * cosines])


def train(
    hierarchy: Hierarchy, features: np.ndarray, manifold: Manifold, dim: int, seed: int
) -> Head:
    """Trains on the `features` of the nodes' names.

    The probabilities of `is_a` come from a first head, which has not seen some of the branches.
    """
    tree, rng = Tree(hierarchy), np.random.default_rng(seed)
    pairs, held = np.column_stack(tree.ancestors.nonzero()), _branches(tree, rng)
    seen, unseen = pairs[~held[pairs].any(axis=1)], pairs[held[pairs[:, 0]]]
    head = first = _fit(tree, pairs, features, manifold, dim, rng)
    if min(len(seen), len(unseen)) < _FEWEST:
        unseen = pairs
    else:
        first = _fit(tree, seen, features, manifold, dim, rng)
    true = rng.permutation(unseen)[:_MOST]
    shuffled = np.column_stack([true[:, 0], rng.permutation(true[:, 1])])
    false = np.vstack([true[:, ::-1], shuffled[tree.lineages[*shuffled.T] == 0]])
    points = first(features[np.vstack([true, false]).T.ravel()]).numpy()
    labels = np.arange(len(true) + len(false)) < len(true)

    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=1000)
    model.fit(first.clues(*np.split(points, 2)), labels)
    head.weights["is_a"].assign(np.append(model.intercept_, model.coef_))
    return head


def _branches(tree: Tree, rng: np.random.Generator) -> np.ndarray:
    """A mask of whole subtrees, which hold about a quarter of the nodes."""
    subtrees = tree.lineages.T.tocsr()
    sizes, held = np.diff(subtrees.indptr), np.zeros(subtrees.shape[0], bool)
    tops = np.flatnonzero((sizes > 1) & (sizes <= max(len(held) / 10, 2)))
    for top in tops[np.argsort(rng.exponential(1 / sizes[tops]))]:
        held[subtrees.indices[subtrees.indptr[top] : subtrees.indptr[top + 1]]] = True
        if held.mean() >= _HELD_OUT:
            break
    return held


def _fit(
    tree: Tree,
    pairs: np.ndarray,
    features: np.ndarray,
    manifold: Manifold,
    dim: int,
    rng: np.random.Generator,
) -> Head:
    """An ancestor learns to be nearer to its descendant than others are, and to the origin."""
    nodes, width = np.unique(pairs), features.shape[1]
    axes = np.linalg.eigh(features[nodes].T @ features[nodes])[1][:, ::-1][:, :dim]
    axes = np.pad(axes, [(0, 0), (0, dim - axes.shape[1])])
    weights = {"axes": axes, "turn": 0 * axes, "hidden": rng.normal(0, 0.5, (width, _UNITS))}
    weights |= {"radius": np.zeros((width + _UNITS, 1)), "bias": np.zeros(1), "is_a": np.zeros(6)}
    head = Head(manifold, weights | {"sharpness": np.zeros(())})
    size, steps = min(_BATCH, 4 * len(pairs)), min(_STEPS, 50 + len(pairs))
    # Each node is the child equally often, however many ancestors it has.
    shares = 1 / np.bincount(pairs[:, 0])[pairs[:, 0]]
    drawn = pairs[rng.choice(len(pairs), (steps, size), p=shares / shares.sum())]

    def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for children, ancestors in drawn.transpose(0, 2, 1):
            others = np.concatenate([ancestors, rng.choice(nodes, size)])
            related = tree.lineages[children][:, others].toarray() - np.eye(size, 2 * size) > 0
            some = features[np.concatenate([children, others])]
            kept = rng.random(some.shape, np.float32) > _DROPOUT
            yield some * kept / np.float32(1 - _DROPOUT), related

    def loss(features: Tensor, related: Tensor) -> Tensor:
        directions, radii = head.polar(features)
        points = head.points(directions, radii)
        distances = manifold.pairwise_distance(points[:size], points[size:], exact=False)
        logits = tf.where(related, -1e4, -3 * tf.exp(head.weights["sharpness"]) * distances)
        nearer = -tf.linalg.diag_part(tf.nn.log_softmax(logits)[:, :size])
        inward = tf.nn.softplus(2 * (radii[size : 2 * size] - radii[:size]))
        return _NEARER * tf.reduce_mean(nearer) + tf.reduce_mean(inward)

    descend(loss, head, batches(), steps, _RATE)
    return head
