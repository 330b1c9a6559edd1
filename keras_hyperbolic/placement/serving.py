"""The signatures that place raw strings, by the same ops as in Python."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.classes import USUAL
from keras_hyperbolic.placement.features import Encoded, worded
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.precision import HeldOut
from keras_hyperbolic.serving.blocks import in_blocks
from keras_hyperbolic.serving.table import TEXT, K, Outputs, Signatures, clipped
from keras_hyperbolic.text import lookup as strings
from keras_hyperbolic.text.encoders.simple import Custom
from keras_hyperbolic.text.lookup import constant

# Each is a scalar, or one for each text.
INNER, DEPTH, PRECISION = (tf.TensorSpec(None, dtype) for dtype in (tf.bool, tf.int32, tf.float32))

_BLOCK = 16  # Texts encoded at once. Attention pads each to the longest.


class Placing(tf.Module):
    """The signatures `place`, `place_described` and `classify`."""

    def __init__(self, placer: Placer) -> None:
        super().__init__()
        if isinstance(placer.features.encoder, Custom):
            raise ValueError(
                "This run's encoder runs only in Python, so no SavedModel can hold it. Train with "
                "a named encoder, or export the table in another format."
            )
        self.encoder, self.coder = placer.features.encoder, placer.coder
        self.head, self.engine, tree = placer.head, placer.engine, placer.tree
        self.labels, self.deepest = constant(np.array(tree.labels, object)), tree.deepest
        self.thresholds, self.precisions = _curves(list(map(placer.held_out, tree.depths)))
        self.block = min(self.coder.evidence.block, _BLOCK)
        self.encode = _shared(self.encoder.__call__, [TEXT])
        each = [tf.TensorSpec([None], dtype) for dtype in (tf.bool, tf.int32)]
        specs = [TEXT, TEXT, *each, tf.TensorSpec([], tf.int32)]
        self.points = _shared(self._points, [TEXT]) if self.head else None
        self.rank_block = _shared(self._rank_block, specs)

    def signatures(self) -> Signatures:
        described = {"text": TEXT, "description": TEXT, "k": K}
        return {
            "place": (self.place, {"text": TEXT, "k": K}),
            "place_described": (self.place_described, described | {"inner": INNER}),
            "classify": (self.classify, described | {"depth": DEPTH, "precision": PRECISION}),
        }

    def place(self, text: Tensor, k: Tensor) -> Outputs:
        return self._answers(text, tf.zeros_like(text), False, USUAL, k)

    def place_described(
        self, text: Tensor, description: Tensor, inner: Tensor, k: Tensor
    ) -> Outputs:
        return self._answers(text, description, inner, USUAL, k)

    def classify(
        self, text: Tensor, description: Tensor, depth: Tensor, precision: Tensor, k: Tensor
    ) -> Outputs:
        depth = tf.clip_by_value(_each(depth, text), -1, self.deepest)
        found, rows = self._answers(text, description, False, depth, k), depth % (self.deepest + 2)
        reached = tf.gather(self.precisions, rows) >= _each(precision, text)[:, None]
        threshold = tf.reduce_min(tf.where(reached, tf.gather(self.thresholds, rows), np.inf), 1)
        return found | {"accepted": tf.reduce_max(found["probabilities"], axis=1) >= threshold}

    def rank(
        self, text: Tensor, description: Tensor, inner: Tensor, depth: Tensor, width: Tensor
    ) -> list[Tensor]:
        """Each text's `width` likeliest nodes, their probabilities, and whether it was read."""
        text, description = strings.cleaned(text), strings.cleaned(description)
        parts = [tf.where(text == "", description, text), tf.where(text == "", "", description)]
        parts += [_each(inner, text), _each(depth, text)]

        def step(at: Tensor, *done: Tensor) -> tuple[Tensor, ...]:
            """`in_blocks` would hold a second copy of this large graph."""
            found = self.rank_block(*(part[at : at + self.block] for part in parts), width)
            return at + self.block, *(tf.concat(x, 0) for x in zip(done, found, strict=True))

        start = 0, tf.zeros((0, width), tf.int32), tf.zeros((0, width)), tf.zeros([0], tf.bool)
        shapes = tuple(map(tf.TensorShape, ([], [None, None], [None, None], [None])))
        _, *ranked = tf.while_loop(
            lambda at, *_: at < tf.size(text), step, start, shapes, parallel_iterations=1
        )
        return ranked

    def _points(self, text: Tensor) -> tuple[Tensor, Tensor]:
        """The head's point for each text, and whether the text was read."""
        assert self.head is not None
        text = worded(strings.cleaned(text), tf.zeros_like(text), self.encoder)
        padded = tf.concat([text, [""]], 0)  # The encoder needs a text, even of an empty request.
        (features,) = in_blocks(lambda rows: [self.encode(padded[rows])], tf.size(padded), _BLOCK)
        return self.head(features[:-1]), (text != "") & ~self.encoder.coverage(text).unread

    def likeliest(self, text: Tensor, width: Tensor) -> list[Tensor]:
        """`rank`, among the classes, or else among the nodes that have children."""
        return self.rank(text, tf.zeros_like(text), self.engine is not self.coder, USUAL, width)

    def parents(self, text: Tensor, width: Tensor) -> Tensor:
        rows, probabilities, _ = self.likeliest(text, width)
        return tf.where(probabilities > 0, rows, -1)

    def _answers(
        self, text: Tensor, description: Tensor, inner: Tensor, depth: Tensor, k: Tensor
    ) -> Outputs:
        """The answers are as wide as the largest `k`, and a shorter row is filled up."""
        k, width = clipped(k, self.labels.shape[0])
        nodes, probabilities, read = self.rank(text, description, inner, depth, width)
        asked = (tf.range(width) < k) & (probabilities > 0)
        labels = tf.where(asked[..., None], tf.gather(self.labels, nodes), "")
        return {
            **dict(zip(("keys", "names", "paths"), tf.unstack(labels, 3, axis=2), strict=True)),
            "probabilities": tf.where(asked, probabilities, 0.0),
            "known": read,
        }

    def _rank_block(
        self, names: Tensor, descriptions: Tensor, inner: Tensor, depth: Tensor, width: Tensor
    ) -> list[Tensor]:
        both = tf.tile(names, [2]), tf.concat([tf.zeros_like(names), descriptions], 0)
        texts = worded(*both, self.encoder)
        distinct, repeats = tf.unique(texts)
        features = tf.split(tf.gather(self.encode(distinct), repeats), 2)
        coverage, filled = self.encoder.coverage(tf.split(texts, 2)[1]), names != ""
        belief = self.encoder.belief(coverage) * tf.cast(filled, tf.float32)
        asked = Encoded(names, descriptions, *features), belief, inner, depth
        if self.engine is self.coder:
            probabilities = self.engine(*asked)[0]
        else:
            usual, none = depth == USUAL, tf.zeros((tf.size(names), self.labels.shape[0]))
            parents = tf.cond(tf.reduce_any(usual), lambda: self.engine(*asked)[0], lambda: none)
            classes = tf.cond(tf.reduce_all(usual), lambda: none, lambda: self.coder(*asked)[0])
            probabilities = tf.where(usual[:, None], parents, classes)
        best = tf.math.top_k(probabilities, width)
        return [best.indices, best.values, filled & ~coverage.unread]


def _shared(function: Callable[..., Tensor], specs: list[tf.TensorSpec]) -> Callable[..., Tensor]:
    """One function for all signatures, so that it is traced, stored and optimized once."""
    attributes = {"_noinline": True}
    return tf.function(function, specs, autograph=False, experimental_attributes=attributes)


def _each(value: Tensor, text: Tensor) -> Tensor:
    return tf.broadcast_to(tf.reshape(value, [-1]), tf.shape(text))


def _curves(held_out: list[HeldOut | None]) -> list[tf.Variable]:
    """For each depth, the thresholds and the precisions that they reach."""
    curves = [np.array(x.precisions()) if x else np.zeros((2, 0)) for x in held_out]
    table = np.full((2, len(curves), 1 + max(x.shape[1] for x in curves)), np.inf, np.float32)
    for row, curve in enumerate(curves):
        table[:, row, : curve.shape[1]] = curve
    return list(map(constant, table))
