"""The sentence model (Dhingra et al. 2018, section 3.3)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Point, Tensor
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.sentences import Sentences
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.layers._points import norm_logit
from keras_hyperbolic.layers.layer_norm_gru import LayerNormGRU
from keras_hyperbolic.layers.row_embedding import RowEmbedding
from keras_hyperbolic.manifolds.base import Geometry, get_manifold, map_point
from keras_hyperbolic.models.base import EmbeddingModel, check_memory
from keras_hyperbolic.models.encoder import Encoder, projection
from keras_hyperbolic.models.sentences.head import build_head
from keras_hyperbolic.models.sentences.pretrained import Memo
from keras_hyperbolic.models.sentences.sampler import CONTEXT
from keras_hyperbolic.models.sentences.settings import SentenceSettings
from keras_hyperbolic.models.sentences.whitening import Whitening
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam
from keras_hyperbolic.optimizers.rowwise import Rate

INITIAL_NORM = 1 / (1 + math.exp(2))  # Appendix A.3.
_WHITENING_SAMPLE = 10_000
_LAMBDA = 10.0  # Where the authors' program starts both.


def build_sentence_model(
    sentences: Sentences,
    dim: int = SentenceSettings.dim,
    *,
    word_dim: int = SentenceSettings.word_dim,
    geometry: Geometry = SentenceSettings.geometry,
    encoder: keras.Layer | None = None,
    start: str = SentenceSettings.start,
    word_bias: bool = SentenceSettings.word_bias,
    pooling: bool = SentenceSettings.pooling,
    whitening: bool = SentenceSettings.whitening,
    learning_rate: float | None = SentenceSettings.learning_rate,
    half_life: int | None = SentenceSettings.half_life,
    seed: int = SentenceSettings.seed,
    total_steps: int | None = None,
) -> "SentenceModel":
    """Builds the sentence model, whose encoder learns by predicting the neighbouring sentences.

    A word `w` of a neighbour has the probability `P(w) ∝ exp(b(w) - λ1 d(w, s) - λ2 d(w, c))`,
    where `s` is the sentence's point and `c` that of the words around `w`. See section 3.3 of
    Dhingra et al. (2018), "Embedding Text in Hyperbolic Spaces", https://arxiv.org/abs/1806.04313.

    Args:
        sentences: A `kh.data.Sentences` of the corpus.
        dim: The dimension of the space.
        word_dim: The width of the word tables.
        geometry: `"poincare"`, `"euclidean"` for the paper's baseline of inner products, or a
            `kh.manifolds.Manifold`.
        encoder: A layer or model to use instead of the bidirectional GRU. It maps ids below
            `len(vocabulary) + 2` to features of shape `(batch, width)`, and should mask id 0.
        start: How the words are initialized. `"frequency"` sets a word's bias to its log
            frequency, or without a bias puts rarer words further out. `"paper"` follows
            appendix A.3.
        word_bias: Whether each word's logit has a bias, as in the authors' program.
        pooling: Whether the mean of the word vectors joins the GRU's states, from a table that is
            shared with the contexts. Without it, the encoder learns little of a sentence's topic.
        whitening: Whether the encoder ends in a layer that whitens directions, so that a few axes
            do not drown the rest. Call `model.whiten(sentences)` after `fit` to set it.
        learning_rate: The initial learning rate. By default it suits the geometry.
        half_life: If given, the learning rate halves in this many steps, as in the paper. By
            default it falls to zero.
        seed: The seed of the initial weights.
        total_steps: The step at which the learning rate reaches zero. By default, the end of each
            call of `fit`.

    Returns:
        A compiled `keras.Model` to fit on `kh.data.sentence_dataset(sentences)`. Its `encoder` maps
        ids of shape `(batch, length)`, the vocabulary's plus 1 and padded with 0, to points.
    """
    s, manifold = SentenceSettings.of(locals(), but=["encoder"]), get_manifold(geometry)
    size, units = len(sentences.vocabulary) + 2, max(32, math.ceil(dim / 2))
    check_memory(3 * size, word_dim, copies=5)
    seed = 10 * s.seed  # Each layer takes one of the next ten.
    if encoder is None:
        steps = [
            RowEmbedding(size, word_dim, mask_zero=True, seed=seed),
            LayerNormGRU(units, seed + 1, pooling),
        ]
    else:
        steps = [encoder]
    steps.append(projection(manifold, dim, seed + 3, INITIAL_NORM))
    pipeline = Encoder([*steps, Whitening(dim, manifold)] if whitening else steps)
    shared = pooling and encoder is None
    model = SentenceModel(pipeline, size, dim, word_dim, seed + 4, word_bias, shared)
    return _started(model, sentences, s, total_steps)


def build_on_features(
    sentences: Sentences, s: SentenceSettings, sample: np.ndarray
) -> "SentenceModel":
    """The model over a pretrained encoder's features, of which `sample` has some rows."""
    manifold, size, seed = get_manifold(s.geometry), len(sentences.vocabulary) + 2, 10 * s.seed
    check_memory(3 * size, s.word_dim, copies=5)
    pipeline = build_head(sample, manifold, s.dim, INITIAL_NORM)
    pipeline.build((None, sample.shape[1]))
    model = SentenceModel(pipeline, size, s.dim, s.word_dim, seed + 4, s.word_bias)
    return _started(model, sentences, s, None)


def _started(
    model: "SentenceModel", sentences: Sentences, s: SentenceSettings, total_steps: int | None
) -> "SentenceModel":
    manifold = model.encoder.manifold
    if s.start == "frequency" and s.word_bias:
        counts = np.r_[1, sentences.counts() + 1]
        model.biases.embeddings.assign(np.log(counts / counts.sum())[:, None])
    elif s.start == "frequency" and manifold.hyperbolic:
        _radii_by_frequency(model, sentences.counts())
    rate = s.learning_rate or (0.007 if manifold.linear else 0.003)
    model.compile(LazyAdam(_schedule(rate, s.half_life, total_steps), beta_1=0.0, beta_2=0.99))
    return model


def _schedule(rate: float, half_life: int | None, total_steps: int | None) -> Rate:
    if half_life is None:
        return FitDecay(rate, hold=0.3, total_steps=total_steps)
    return keras.optimizers.schedules.ExponentialDecay(rate, half_life, 0.5)


def _radii_by_frequency(model: "SentenceModel", counts: np.ndarray) -> None:
    """Puts rarer words further out, by making a word's first feature its norm logit.

    From the paper's start they stay at the origin, where they are near every query.
    """
    radius = 0.5 + 0.1 * np.log((counts.max() + 1) / np.r_[1, counts + 1])
    table, reparam = model.word_encoder.steps
    rows, kernel = np.array(table.get_weights()[0]), np.array(reparam.get_weights()[0])
    rows[:, 0], kernel[0] = poincare.radius_to_logit(radius) - norm_logit(INITIAL_NORM), 0
    table.embeddings.assign(rows)
    reparam.direction_kernel.assign(kernel)
    reparam.norm_kernel.assign(np.eye(len(kernel), 1))
    model.lambdas.assign([6.0, 6.0])  # Distances this short need a sharp softmax.


@keras.saving.register_keras_serializable(PACKAGE)
class SentenceModel(EmbeddingModel):
    """Returns `-log P` of each word of the neighbours, and adds the weighted mean to its losses.

    `P(w) ∝ exp(b(w) - λ1 d(w, sentence) - λ2 d(w, context))`, where the context is the mean of the
    words around `w`. Given `negatives`, the other words' part of the sum is estimated from them.
    `b` is 0 unless `word_bias`. With `shared_table`, contexts use the encoder's first layer.
    The encoder takes the ids in `sentences`, or a pretrained encoder's `features`.
    """

    any_length = ("sentences",)

    def __init__(
        self,
        encoder: Encoder,
        num_ids: int,
        dim: int,
        word_dim: int,
        seed: int = 0,
        word_bias: bool = False,
        shared_table: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.encoder, self.dim, self.seed, manifold = encoder, dim, seed, encoder.manifold
        self.word_bias, self.shared_table = word_bias, shared_table
        self.context_table = (
            encoder.steps[0] if shared_table else RowEmbedding(num_ids, word_dim, seed=seed)
        )
        self.context_head = projection(manifold, dim, seed + 1, INITIAL_NORM)
        self.word_encoder = Encoder(
            [
                RowEmbedding(num_ids, word_dim, seed=seed + 2),
                projection(manifold, dim, seed + 3, INITIAL_NORM),
            ]
        )
        if not manifold.linear:
            start = keras.initializers.Constant(_LAMBDA if word_bias else 1.0)
            self.lambdas = self.add_weight((2,), start, autocast=False, name="lambdas")
        if word_bias:
            self.biases = RowEmbedding(num_ids, 1, embeddings_initializer="zeros")
            self.biases.build()
        if not encoder.built:
            encoder.build((None, None))
        self.word_encoder.build((None,))
        self.context_table.build()
        self.context_head.build((None, word_dim))
        self.autocast, self.built = False, True

    def _table_sizes(self) -> dict[str, int]:
        return dict.fromkeys(("sentences", "neighbors", "negatives"), self.context_table.input_dim)

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        neighbors = ops.cast(inputs["neighbors"], "int32")
        targets = ops.reshape(neighbors[..., CONTEXT:-CONTEXT], (-1,))
        if "negatives" in inputs:
            others = ops.cast(inputs["negatives"][0], "int32")
            correction = -ops.cast(inputs["log_inclusion"][0], "float32")
        else:
            others, correction = ops.arange(1, self.context_table.input_dim, dtype="int32"), 0.0
        width, count = 2 * (neighbors.shape[-1] - 2 * CONTEXT), others.shape[0]

        def part(points: Point, rows: slice, *shape: int) -> Point:
            return map_point(lambda x: ops.reshape(x[rows], (*shape, *x.shape[1:])), points)

        every = slice(None)
        ids = ops.concatenate([others, targets])
        words = self.word_encoder(ids)
        true_words = part(words, slice(count, None), -1, width)
        other_words = part(words, slice(count), count)
        sentence = self._before_whitening(
            inputs["features" if "features" in inputs else "sentences"]
        )
        context = self.context_head(self._mean_around(neighbors))

        true = self._score(0, part(sentence, every, -1, 1), true_words)
        true += self._score(1, part(context, every, -1, width), true_words)
        if self.word_bias:
            biases = self.biases(ids)[:, 0]
            true, correction = (
                true + part(biases, slice(count, None), -1, width),
                correction + biases[:count],
            )
        logits = ops.reshape(
            self._score(1, context, other_words, all_pairs=True), (-1, width, count)
        )
        logits += (self._score(0, sentence, other_words, all_pairs=True) + correction)[:, None]
        logits = ops.where(ops.reshape(targets, (-1, width, 1)) == others, -1e9, logits)
        losses = ops.softplus(ops.logsumexp(logits, axis=-1) - true)
        losses = ops.reshape(losses, (-1, 2, width // 2))
        self.add_loss(ops.mean(losses * ops.cast(inputs["weights"], losses.dtype)))
        return losses

    def _before_whitening(self, ids: Tensor) -> Point:
        """The sentences' points as the words' are compared with them."""
        for step in self.encoder.steps:
            ids = ids if isinstance(step, Whitening) else step(ids)
        return ids

    def whiten(self, sentences: Sentences) -> None:
        """Spreads the encoder's directions evenly, by a sample of `sentences`. Call it after `fit`.

        Radii and perplexity stay as they are. Without `whitening`, so does everything.
        """
        if isinstance(layer := self.encoder.steps[-1], Whitening):
            rows = range(0, len(sentences), 1 + len(sentences) // _WHITENING_SAMPLE)
            layer.reset()
            layer.adapt(self.points([sentences.ids(row) for row in rows]))

    def _mean_around(self, neighbors: Tensor) -> Tensor:
        """`[words, word_dim]`: for each word to predict, the mean of the `2K` around it."""
        rows = self.context_table(neighbors)  # Padding's row marks a sentence's edge.
        size = neighbors.shape[-1] - 2 * CONTEXT
        total = sum(rows[:, :, i : i + size] for i in range(2 * CONTEXT + 1) if i != CONTEXT)
        return ops.reshape(total / (2 * CONTEXT), (-1, rows.shape[-1]))

    def _score(self, term: int, query: Point, words: Point, all_pairs: bool = False) -> Tensor:
        manifold = self.encoder.manifold
        if manifold.linear:
            return (
                ops.matmul(query, ops.transpose(words)) if all_pairs else ops.sum(query * words, -1)
            )
        if all_pairs:
            return -self.lambdas[term] * manifold.pairwise_distance(query, words, exact=False)
        return -self.lambdas[term] * manifold.distance(query, words)

    def points(self, sentences: Sequence[np.ndarray]) -> np.ndarray:
        """The float64 points of sentences given as the vocabulary's ids, of any lengths."""
        lengths = np.array([len(ids) for ids in sentences], int)
        points = np.zeros((len(sentences), self.dim))
        widths = 2 ** np.ceil(np.log2(np.maximum(lengths, 4))).astype(int)
        for width in np.unique(widths):
            alike = np.flatnonzero(widths == width)
            for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * width // 16384)):
                ids = np.concatenate([sentences[row] for row in rows]) + 1
                points[rows] = self.encoder.stored(
                    self.encoder.infer(ragged.padded(ids, lengths[rows], width))
                )
        return points

    def points_in(self, sentences: Sentences, rows: Iterable[int], memo: Memo | None) -> np.ndarray:
        """The float64 points of some of `sentences`."""
        if memo:
            return self.points_of(memo([sentences.text(row) for row in rows]))
        return self.points([sentences.ids(row) for row in rows])

    def points_of(self, features: np.ndarray) -> np.ndarray:
        """The float64 points of sentences given as a pretrained encoder's features."""
        return self.encoder.stored(self.encoder(features))

    def word_points(self) -> np.ndarray:
        """The float64 points of the vocabulary's words."""
        return self.encoder.stored(
            self.word_encoder(np.arange(1, self.context_table.input_dim - 1))
        )

    def word_losses(self, examples: Mapping[str, np.ndarray]) -> np.ndarray:
        """`-log P` by the full softmax, for each word that has a weight in `examples`."""
        count, batch = len(examples["weights"]), 16
        # The last batch is filled up, so that XLA compiles one shape.
        rows = np.arange(math.ceil(count / batch) * batch).reshape(-1, batch) % count
        losses = [self.predict_on_batch({k: v[some] for k, v in examples.items()}) for some in rows]
        return np.concatenate(losses)[:count][examples["weights"] > 0]

    @classmethod
    def from_config(cls, config: Config) -> Self:
        # 0.1.0 also named the geometry, which the encoder knows.
        return super().from_config({k: v for k, v in config.items() if k != "geometry"})

    def get_config(self) -> Config:
        return super().get_config() | {
            "encoder": keras.saving.serialize_keras_object(self.encoder),
            "num_ids": self.context_table.input_dim,
            "dim": self.dim,
            "word_dim": self.context_table.output_dim,
            "seed": self.seed,
            "word_bias": self.word_bias,
            "shared_table": self.shared_table,
        }
