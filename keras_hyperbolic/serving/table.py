"""The signatures of a table: lookup, distance and neighbours."""

from typing import Any

import numpy as np
import tensorflow as tf

from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.manifolds import search
from keras_hyperbolic.serving import text as strings
from keras_hyperbolic.vectors.table import Vectors

TEXT = tf.TensorSpec([None], tf.string)
K = tf.TensorSpec([], tf.int32)
_SHORTLIST = 64  # Rows beyond the k best by matrix product that are measured exactly.


def constant(array: np.ndarray) -> Any:
    """A variable, as a constant would count against the graph's limit of 2 GB."""
    return tf.Variable(array, trainable=False)


def outputs(points: Any, known: Any, geometry: str) -> dict[str, Any]:
    """What `serving_default` returns."""
    points = tf.where(known[:, None], points, tf.zeros_like(points))
    radius = {"radius": poincare.radius(points)} if geometry == "poincare" else {}
    return {"embedding": points, "known": known, **radius}


class Table(tf.Module):
    """Serves `Vectors`. With a `tokenizer`, a text is known if it is one known token."""

    def __init__(self, vectors: Vectors, tokenizer: str | None = None) -> None:
        super().__init__()
        self.geometry, self.tokenizer = vectors.geometry, tokenizer
        self.cosine = vectors.metric == "cosine"
        self.rows = strings.hash_table(vectors.key_index.spellings())
        self.keys = constant(np.array(vectors.keys, object))
        self.vectors = constant(vectors.vectors)
        space = search.space(vectors.vectors, "sphere" if self.cosine else self.geometry)
        self.columns = constant(space.right.T)

    def signatures(self) -> dict[str, Any]:
        return {
            "serving_default": (self.embed, {"text": TEXT}),
            "distance": (self.distance, {"a": TEXT, "b": TEXT}),
            "neighbors": (self.neighbors, {"text": TEXT, "k": K}),
        }

    def find(self, text: Any) -> Any:
        """Each text's row, or -1."""
        if self.tokenizer is None:
            return self.rows.lookup(strings.cleaned(text))
        ids = strings.token_ids(text, self.rows, self.tokenizer)
        return tf.where(ids.row_lengths() == 1, tf.reduce_max(ids, axis=1), -1)

    def embed(self, text: Any) -> dict[str, Any]:
        rows = self.find(text)
        return outputs(tf.gather(self.vectors, tf.maximum(rows, 0)), rows >= 0, self.geometry)

    def distance(self, a: Any, b: Any) -> dict[str, Any]:
        return distance_between(self.embed(a), self.embed(b), self.geometry)

    def neighbors(self, text: Any, k: Any) -> dict[str, Any]:
        found = self.embed(text)
        return self.nearest(found["embedding"], found["known"], self.find(text), k)

    def nearest(self, points: Any, known: Any, own: Any, k: Any) -> dict[str, Any]:
        """The `k` rows nearest `points` besides their `own`: `keys`, and distances or cosines."""
        geometry, size = "sphere" if self.cosine else self.geometry, self.vectors.shape[0]
        k = tf.clip_by_value(k, 0, size - (own is not None))
        scores = tf.matmul(-search.SPACES[geometry].left(points), self.columns)
        rows = tf.math.top_k(scores, tf.minimum(k + _SHORTLIST, size), sorted=False).indices
        rows = tf.sort(rows)  # So that ties fall as in Python.
        exact = _distance(points[:, None], tf.gather(self.vectors, rows), geometry)
        if own is not None:
            exact = tf.where(rows == own[:, None], tf.constant(np.inf, tf.float64), exact)
        best = tf.math.top_k(-exact, k)
        keys = tf.gather(self.keys, tf.gather(rows, best.indices, batch_dims=1))
        name, values = (
            ("similarities", tf.cos(best.values)) if self.cosine else ("distances", -best.values)
        )
        return {
            "keys": tf.where(known[:, None], keys, ""),
            name: tf.where(known[:, None], values, tf.zeros_like(values)),
            "known": known,
        }


def distance_between(a: dict[str, Any], b: dict[str, Any], geometry: str) -> dict[str, Any]:
    known, distance = a["known"] & b["known"], _distance(a["embedding"], b["embedding"], geometry)
    return {"distance": tf.where(known, distance, tf.zeros_like(distance)), "known": known}


def _distance(u: Any, v: Any, geometry: str) -> Any:
    return search.SPACES[geometry].distance(u, v)
