"""The signatures of a table: lookup, distance and neighbours."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.manifolds import Manifold, Sphere
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.serving.blocks import in_blocks
from keras_hyperbolic.serving.keys import FoldedKeys
from keras_hyperbolic.text import lookup as strings
from keras_hyperbolic.text.lookup import constant
from keras_hyperbolic.vectors import coordinates
from keras_hyperbolic.vectors.search import index_of
from keras_hyperbolic.vectors.table import Vectors

Outputs = dict[str, Tensor]
Signatures = dict[str, tuple[Callable[..., Outputs], dict[str, tf.TensorSpec]]]

TEXT = tf.TensorSpec([None], tf.string)
K = tf.TensorSpec(None, tf.int32)
"""A scalar, or one for each text, as a batching server needs."""
MAX_K = 10_000

_SHORTLIST = 64  # Rows beyond the k best by matrix product that are measured exactly.
_BLOCK = 1 << 22  # Numbers held at once.


def outputs(points: Tensor, known: Tensor, manifold: Manifold) -> Outputs:
    """What `serving_default` returns."""
    points = tf.where(known[:, None], points, tf.zeros_like(points))
    radius = {"radius": manifold.radius(points)} if isinstance(manifold, Hyperbolic) else {}
    return {"embedding": points, "known": known, **radius}


def distance_between(a: Outputs, b: Outputs, manifold: Manifold) -> Outputs:
    known = a["known"] & b["known"]
    distance = coordinates.distance(manifold, a["embedding"], b["embedding"])
    return {"distance": tf.where(known, distance, tf.zeros_like(distance)), "known": known}


def clipped(k: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """A request's `k` as a column that can be answered, and the largest."""
    k = tf.clip_by_value(tf.reshape(k, (-1, 1)), 0, min(most, MAX_K))
    return k, tf.maximum(tf.reduce_max(k), 0)


class Table(tf.Module):
    """Serves `Vectors`. With a `tokenizer`, a text is known if it is one known token."""

    def __init__(self, vectors: Vectors, tokenizer: strings.Tokenizer | None = None) -> None:
        super().__init__()
        self.manifold, self.tokenizer = vectors.manifold, tokenizer
        self.cosine = vectors.metric == "cosine"
        self.rows = strings.hash_table(vectors.key_index.spellings())
        self.keys = constant(np.array(vectors.keys, object))
        if tokenizer is None:
            self.folded = FoldedKeys(vectors.key_index)
        names = [vectors.key_index.name(key) for key in vectors.keys]
        self.names = constant(np.array(names, object)) if vectors.names else self.keys
        self.vectors = constant(vectors.vectors)
        self.index = index_of(Sphere() if self.cosine else self.manifold, vectors.vectors)
        self.columns = constant(self.index.right.T)

    def signatures(self) -> Signatures:
        return {
            "serving_default": (self.embed, {"text": TEXT}),
            "distance": (self.distance, {"a": TEXT, "b": TEXT}),
            "neighbors": (self.neighbors, {"text": TEXT, "k": K}),
        }

    def find(self, text: Tensor) -> Tensor:
        """Each text's row, or -1."""
        if self.tokenizer is None:
            rows = self.rows.lookup(text := strings.cleaned(text))
            return tf.where(rows >= 0, rows, self.folded(text))
        ids = self.tokenizer.ids(text, self.rows)
        alone = tf.where(ids.row_lengths() == 1, tf.reduce_max(ids, axis=1), -1)
        # A pair of characters is a word, although its text has each of them as a token too.
        return tf.where(alone >= 0, alone, self.rows.lookup(strings.cleaned(text)))

    def embed(self, text: Tensor) -> Outputs:
        rows = self.find(text)
        return outputs(tf.gather(self.vectors, tf.maximum(rows, 0)), rows >= 0, self.manifold)

    def distance(self, a: Tensor, b: Tensor) -> Outputs:
        return distance_between(self.embed(a), self.embed(b), self.manifold)

    def neighbors(self, text: Tensor, k: Tensor) -> Outputs:
        found = self.embed(text)
        return self.nearest(found["embedding"], found["known"], self.find(text), k)

    def nearest(self, points: Tensor, known: Tensor, own: Tensor, k: Tensor) -> Outputs:
        """The `k` rows nearest `points` besides their `own`, with distances or cosines.

        The answers are as wide as the largest `k`, and a row that asked for fewer is filled up.
        """
        k, width = clipped(k, len(self.index.vectors) - (own is not None))

        def search(block: slice) -> list[Tensor]:
            allowed = None if own is None else tf.range(self.keys.shape[0]) != own[block][:, None]
            return self.search(points[block], width, allowed)

        rows, distances = in_blocks(search, tf.size(known), self.block_size(width))
        asked = known[:, None] & (tf.range(width) < k)
        if self.cosine:
            return self.ranked(rows, asked, known, similarities=tf.cos(distances))
        return self.ranked(rows, asked, known, distances=distances)

    def search(self, points: Tensor, width: Tensor, allowed: Tensor = None) -> list[Tensor]:
        """The `width` nearest rows and their distances, which are infinite if not `allowed`."""
        scores = tf.matmul(-self.index.left(points), self.columns)
        if allowed is not None:
            scores = tf.where(allowed, scores, np.float64(-np.inf))
        rows = tf.math.top_k(scores, self._shortlist(width), sorted=False).indices
        rows = tf.sort(rows)  # So that ties fall as in Python.
        exact = self.index.distance(points[:, None], tf.gather(self.vectors, rows))
        if allowed is not None:
            exact = tf.where(tf.gather(allowed, rows, batch_dims=1), exact, np.float64(np.inf))
        best = tf.math.top_k(-exact, width)
        return [tf.gather(rows, best.indices, batch_dims=1), -best.values]

    def block_size(self, width: Tensor) -> Tensor:
        """How many points to `search` at once."""
        size, dim = self.vectors.shape
        return tf.maximum(_BLOCK // (size + self._shortlist(width) * dim), 1)

    def _shortlist(self, width: Tensor) -> Tensor:
        size = self.keys.shape[0]
        return tf.minimum(width + _SHORTLIST, size) if self.index.orders else size

    def ranked(self, rows: Tensor, asked: Tensor, known: Tensor, **values: Tensor) -> Outputs:
        """The `keys`, `names` and `values` of rows, which are empty where not `asked`."""
        return {
            "keys": tf.where(asked, tf.gather(self.keys, rows), ""),
            "names": tf.where(asked, tf.gather(self.names, rows), ""),
            **{name: tf.where(asked, x, tf.zeros_like(x)) for name, x in values.items()},
            "known": known,
        }
