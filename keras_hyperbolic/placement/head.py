"""Ranks candidates by their distance from a query, in a space of its own."""

from collections.abc import Mapping

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import direction_size, features_at

FLOOR = -12.0
"""The lowest log-probability that the head reports."""

_RADIUS, _SCALE, _DROPOUT = 2.0, 8.0, 0.2


class Head(keras.Model):
    """Features -> log-probabilities. A candidate's point is its text's projection plus a row.

    Attributes:
        keys: The candidates that it ranks.
        texts: Their features.
        trained: Which candidates had a member to learn from. The others take no probability.
    """

    def __init__(
        self, keys: list[str], width: int, dim: int, manifold: Manifold, seed: int = 0
    ) -> None:
        super().__init__(dtype="float32")
        self.keys, self.dim, self.manifold = keys, dim, manifold
        self._directions = direction_size(manifold, dim)
        candidates, size = len(keys), self._directions + manifold.extra_features
        self.dropout = keras.layers.Dropout(_DROPOUT, seed=seed, dtype="float32")
        self.texts = self.add_weight((candidates, width), "zeros", trainable=False, name="texts")
        self.trained = self.add_weight((candidates,), "zeros", trainable=False, name="trained")
        self.centre = self.add_weight((width,), "zeros", trainable=False, name="centre")
        self.kernel = self.add_weight((width, size), "zeros", name="kernel")
        self.biases = self.add_weight((2, size), "zeros", name="biases")
        self.rows = self.add_weight((candidates, size), "zeros", name="rows")
        self.log_scale = self.add_weight((), "zeros", name="log_scale")
        self.built = True

    def initialize(self, features: np.ndarray) -> None:
        """Resets the weights to the principal axes of `features`: near texts are near points."""
        centred = features - features.mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, : self._directions]
        axes = axes / max(np.linalg.norm(centred @ axes, axis=1).mean(), 1e-3)
        origin = features_at(self.manifold, np.zeros(self._directions), np.array(_RADIUS))
        self.centre.assign(features.mean(axis=0))
        self.kernel.assign(np.pad(axes, [(0, 0), (0, len(origin) - axes.shape[1])]))
        self.biases.assign(np.stack([origin, origin]))
        self.rows.assign(ops.zeros(self.rows.shape))
        self.log_scale.assign(np.log(_SCALE))

    def call(self, features: Tensor, training: bool = False) -> Tensor:
        centred = self.dropout(features - self.centre, training=training)
        queries = ops.matmul(centred, self.kernel) + self.biases[0]
        candidates = ops.matmul(self.texts - self.centre, self.kernel) + self.biases[1] + self.rows
        points = map(self.manifold.from_features, (queries, candidates))
        distances = self.manifold.pairwise_distance(*points, exact=False)
        return ops.log_softmax(-ops.exp(self.log_scale) * distances - 1e4 * (1 - self.trained))

    def updated(self, keys: list[str], texts: np.ndarray, renamed: Mapping[str, str]) -> "Head":
        """This head for other candidates. An old one keeps its row, and a new one has none."""
        head = Head(keys, texts.shape[1], self.dim, self.manifold)
        for name in ("centre", "kernel", "biases", "log_scale"):
            getattr(head, name).assign(getattr(self, name))
        rows = dict(
            zip((renamed.get(key, key) for key in self.keys), self.rows.numpy(), strict=True)
        )
        head.rows.assign(np.array([rows.get(key, np.zeros(self.rows.shape[1])) for key in keys]))
        head.texts.assign(texts)
        head.trained.assign(np.ones(len(keys)))
        return head
