"""The model behind hierarchies and words: distances from anchors to candidates."""

from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Point, Tensor
from keras_hyperbolic.data.sampler import RankingSampler, Sampler, Share
from keras_hyperbolic.distribute.strategies import row_multiple
from keras_hyperbolic.layers.embedding import PoincareEmbedding
from keras_hyperbolic.losses.softmax_ranking import SoftmaxRankingLoss
from keras_hyperbolic.manifolds import Manifold, PoincareBall
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.models.base import EmbeddingModel
from keras_hyperbolic.models.encoder import Encoder, embedding
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam
from keras_hyperbolic.training.fused.conditions import is_plain

_FAR = 1e4  # Finite, as the loss multiplies it.


@keras.saving.register_keras_serializable(PACKAGE)
class RankingModel(EmbeddingModel):
    """Returns `[batch, p, 1 + k]` distances: to each positive, and then to the `k` negatives.

    The inputs are ids: `anchors` of shape `[batch, p]`, or `[batch, 1]` to share one, `positives`
    of `[batch, p]`, and `negatives` of `[batch, k]`. If there is an input `excluded`, of
    `[batch, p, k]`, a negative is infinitely far where that is not zero.

    Args:
        encoder: Turns `[n]` ids into points of its manifold.
        sharpness: That of the default loss.
        exact: If false, distances to the negatives are a matrix product, for small radii.
        features_shape: If given, the encoder takes an id's row of the weight `features`.
        features_dtype: The dtype of that weight.
    """

    _node_inputs: ClassVar[tuple[str, ...]] = ("anchors", "positives", "negatives")

    any_length = ("negatives",)  # `fit` may draw more of them than the dataset shows.

    def __init__(
        self,
        encoder: Encoder,
        sharpness: float = 1.0,
        exact: bool = True,
        features_shape: tuple[int, ...] | None = None,
        features_dtype: str = "float32",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.encoder, self.sharpness, self.exact = encoder, sharpness, exact
        self.features_shape, self.features_dtype = features_shape, features_dtype
        self.features: keras.Variable = features_shape and self.add_weight(
            features_shape,
            "zeros",
            "int" if keras.backend.is_int_dtype(features_dtype) else features_dtype,
            trainable=False,
            autocast=False,
            name="features",
        )
        if not encoder.built:
            encoder.build((None, *(features_shape or ())[1:]))
        self.built = True

    def default_loss(self) -> keras.Loss:
        return SoftmaxRankingLoss(self.sharpness)

    def _table_sizes(self) -> dict[str, int]:
        first = self.encoder.steps[0]
        size = self.features_shape[0] if self.features_shape else getattr(first, "input_dim", None)
        return dict.fromkeys(self._node_inputs, size) if size else {}

    def _fused_step(self, sampler: Sampler, share: Share) -> Any:
        table, shapes = self.encoder.steps[0], sampler.shapes()
        if not (
            (type(self), type(self.loss)) == (RankingModel, SoftmaxRankingLoss)
            and self.loss.reduction == "sum_over_batch_size"
            and [type(step) for step in self.encoder.steps] == [PoincareEmbedding]
            and (table.reparameterize, table.coordinates) == (True, "polar")
            and repr(table.manifold) == repr(PoincareBall())
            and is_plain(self, LazyAdam)
            and not self.optimizer.beta_1
            and isinstance(sampler, RankingSampler)
            # Either a hierarchy's weighted examples, or groups of words with the matrix product.
            and (shapes["anchors"][0] == (1,)) == ("weights" in shapes) == self.exact
        ):
            return None
        from keras_hyperbolic.models import fused_ranking

        self._prepare_to_fuse(sampler)
        return fused_ranking.step_of(self, sampler, sampler.rows // share.workers)

    def encode(self, ids: Tensor, training: bool = False) -> Point:
        """The points of `[n]` ids."""
        inputs = (
            ids if self.features is None else backend.gather(self.features, ops.cast(ids, "int32"))
        )
        return self.encoder(inputs, training=training)

    def points(self, count: int) -> np.ndarray:
        """The first `count` ids' points in float64, as coordinates."""
        parts = np.array_split(np.arange(count, dtype=np.int32), 1 + count // 16384)
        return np.concatenate([self.encoder.stored(self.encode(ids)) for ids in parts])

    def encode_rows(self, ids: Tensor, training: bool) -> Point:
        """The points of `[batch, n]` ids."""
        points = self.encode(ops.reshape(ids, (-1,)), training)
        width = ops.shape(ids)[1]
        return map_point(lambda x: ops.reshape(x, (-1, width, *x.shape[1:])), points)

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        # One lookup for all ids gives the optimizer one sparse gradient.
        ids = ops.concatenate([inputs[k] for k in ("anchors", "positives", "negatives")], axis=1)
        count = inputs["anchors"].shape[1]
        anchors, candidates = _split(self.encode_rows(ids, training), count)
        # A slice of any number of ids has lost its static shape.
        anchors = map_point(lambda x: ops.reshape(x, (-1, count, *x.shape[2:])), anchors)
        distances = self.candidate_distances(anchors, candidates, inputs["positives"].shape[1])
        if "excluded" not in inputs:
            return distances
        return ops.where(ops.pad(inputs["excluded"], [[0, 0], [0, 0], [1, 0]]) > 0, _FAR, distances)

    def candidate_distances(self, anchors: Point, candidates: Point, p: int) -> Tensor:
        """`[batch, p, 1 + k]` distances, where the first `p` candidates are the anchors' own."""
        manifold = self.encoder.manifold
        if keras.tree.flatten(anchors)[0].shape[1] == 1:
            near, far = _split(manifold.distance(anchors, candidates), p)
            far = ops.tile(far[:, None], (1, p, 1))
        else:
            positives, negatives = _split(candidates, p)
            near = manifold.distance(anchors, positives)
            far = manifold.pairwise_distance(anchors, negatives, exact=self.exact)
        return ops.concatenate([near[..., None], far], axis=-1)

    def get_config(self) -> Config:
        return super().get_config() | {
            "encoder": keras.saving.serialize_keras_object(self.encoder),
            "sharpness": self.sharpness,
            "exact": self.exact,
            "features_shape": self.features_shape,
            "features_dtype": self.features_dtype,
        }


def _split(points: Point, at: int) -> tuple[Point, Point]:
    return map_point(lambda x: x[:, :at], points), map_point(lambda x: x[:, at:], points)


def table_model(
    rows: np.ndarray, manifold: Manifold, sharpness: float, exact: bool = True
) -> RankingModel:
    """A model whose encoder is a table that starts with the features `rows`."""
    rows = np.pad(rows, ((0, -len(rows) % row_multiple()), (0, 0)), "edge")
    dim = rows.shape[1] - manifold.extra_features + manifold.extra_coordinates
    table = embedding(manifold, len(rows), dim)
    model = RankingModel(Encoder([table]), sharpness, exact)
    table.embeddings.assign(rows)
    return model


def compile_ranking(
    model: RankingModel, optimizer: str, learning_rate: float, total_steps: int | None = None
) -> RankingModel:
    """Compiles with the paper's `"adam"`, or with `"lazy-adam"` on a decaying rate."""
    if optimizer == "adam":
        model.compile(keras.optimizers.Adam(learning_rate, global_clipnorm=5.0))
    else:
        # Momentum does not help a row that is seldom touched, and costs a gather and a scatter.
        rate = FitDecay(learning_rate, hold=0.5, power=2, total_steps=total_steps)
        model.compile(LazyAdam(rate, beta_1=0.0, beta_2=0.95, epsilon=1e-8))
    return model


def near_origin(size: int, dim: int, manifold: Manifold, rng: np.random.Generator) -> np.ndarray:
    """The papers' initial rows: uniform within ±0.001, and any norm around `sigmoid(-5)`."""
    rows = rng.uniform(-0.001, 0.001, (size, dim + manifold.extra_features))
    rows[:, dim:] -= 5
    return rows
