"""The map model: a table of points, trained beside its flat twin."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.distribute.strategies import row_multiple
from keras_hyperbolic.manifolds import Euclidean, Manifold, Product, Sphere
from keras_hyperbolic.manifolds.base import Geometry, get_manifold, map_point
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.models.base import EmbeddingModel, check_memory
from keras_hyperbolic.models.encoder import Encoder, embedding
from keras_hyperbolic.models.map import start
from keras_hyperbolic.models.map.items import Items
from keras_hyperbolic.models.map.sampler import kernel_scale
from keras_hyperbolic.models.map.settings import MapSettings
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam


@keras.saving.register_keras_serializable(PACKAGE)
class MapModel(EmbeddingModel):
    """Returns `[batch, spaces, p, k + q]` scaled distances, from each anchor to other items.

    The inputs are ids: `anchors` of `[batch, p]`, `near` of `[batch, p, k]` and `others` of
    `[batch, q]`. With `weights` of `[batch, p, k + q]`, and any `distances` to keep, it adds its
    loss.

    Args:
        encoders: For each space, what turns ids into its points. They share no weight.
        keep: `"distances"` or `"neighbors"`.
    """

    def __init__(self, encoders: list[Encoder], keep: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoders, self.keep = list(encoders), keep
        self.log_scales = self.add_weight(
            (len(encoders),), "zeros", trainable=keep == "distances", autocast=False, name="scales"
        )
        for encoder in self.encoders:
            if not encoder.built:
                encoder.build((None,))
        self.built = True

    def _table_sizes(self) -> dict[str, int]:
        return dict.fromkeys(("anchors", "near", "others"), self.encoders[0].steps[0].input_dim)

    def points(self, count: int, space: int = 0) -> np.ndarray:
        """The first `count` ids' points in float64, as coordinates. Space 1 is the flat twin."""
        encoder = self.encoders[space]
        return encoder.stored(encoder(np.arange(count, dtype=np.int32)))

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        found = [
            _distances(encoder, inputs, ops.exp(self.log_scales[i]))
            for i, encoder in enumerate(self.encoders)
        ]
        if "weights" in inputs:
            self.add_loss(sum(self._loss_of(near, far, inputs) for near, far in found) / len(found))
        return ops.stack([ops.concatenate(pair, axis=-1) for pair in found], axis=1)

    def _loss_of(self, near: Tensor, far: Tensor, inputs: dict[str, Tensor]) -> Tensor:
        k = near.shape[-1]
        pull, push = inputs["weights"][..., :k], inputs["weights"][..., k:]
        if self.keep == "distances":
            near = pull * ops.abs(near - inputs["distances"][..., :k])
            far = push * ops.abs(far - inputs["distances"][..., k:])
        else:
            near, far = pull * ops.log1p(near * near), ops.log(1 + push / (1 + far * far))
        return ops.mean(ops.sum(near, axis=-1) + ops.sum(far, axis=-1))

    def get_config(self) -> Config:
        encoders = [keras.saving.serialize_keras_object(encoder) for encoder in self.encoders]
        return super().get_config() | {"encoders": encoders, "keep": self.keep}


def _distances(encoder: Encoder, inputs: dict[str, Tensor], scale: Tensor) -> list[Tensor]:
    _, p, k = inputs["near"].shape
    ids = [inputs["anchors"], ops.reshape(inputs["near"], (-1, p * k)), inputs["others"]]
    points = encoder(ops.concatenate(ids, axis=1))  # One lookup gives one sparse gradient.
    anchors = map_point(lambda x: x[:, :p], points)
    near = map_point(lambda x: ops.reshape(x[:, p : p + p * k], (-1, p, k, *x.shape[2:])), points)
    others = map_point(lambda x: x[:, p + p * k :], points)
    to_near = encoder.manifold.distance(map_point(lambda x: x[:, :, None], anchors), near)
    return [scale * to_near, scale * encoder.manifold.pairwise_distance(anchors, others)]


def build_map_model(
    items: Items,
    dim: int = MapSettings.dim,
    *,
    geometry: Geometry = MapSettings.geometry,
    keep: str | None = MapSettings.keep,
    learning_rate: float | None = MapSettings.learning_rate,
    seed: int = MapSettings.seed,
    total_steps: int | None = None,
) -> MapModel:
    """Builds the map model, which has a point for each item.

    A second table, of as many flat coordinates, trains on the same batches to compare with.

    Args:
        items: What `kh.data.read_items` returns.
        dim: The number of coordinates of a point. A product has its own.
        geometry: The space, by name or as a `kh.manifolds.Manifold`. In a product, each hyperbolic
            factor learns its curvature.
        keep: `"distances"` lowers the mean of `|d / D - 1|`, after one learned scale.
            `"neighbors"` keeps each item's nearest near, as t-SNE does. By default, it is
            `"neighbors"` for vectors and `"distances"` for the rest.
        learning_rate: The initial learning rate. By default it suits the input.
        seed: The seed of the initial weights.
        total_steps: The step at which the learning rate reaches zero. By default, the end of each
            call of `fit`.

    Returns:
        A compiled `keras.Model` to fit on `kh.data.map_dataset(items)`. `points(len(items))`
        returns the coordinates.
    """
    s, keep = MapSettings.of(locals()), keep or items.usually_kept
    manifold, exact = _with_free_curvatures(get_manifold(geometry)), keep == "distances"
    check_memory(len(items), s.dim, copies=20)
    rows = len(items) + -len(items) % row_multiple()
    spaces = [manifold] if isinstance(manifold, Euclidean) else [manifold, Euclidean()]
    model = MapModel([Encoder([embedding(space, rows, s.dim)]) for space in spaces], keep)
    # The mean distance at the start. The twin's gives it the steps that it would take alone.
    sizes, rate = ([2.0, 2.0], 0.15) if exact else ([1.5, 1.5], 0.1)
    if exact and isinstance(manifold, Hyperbolic):
        size = start.mean_distance(items, s.dim - manifold.extra_coordinates, False)
        slower = 2 / max(size, 4)  # A step turns a direction, which moves deep points further.
        sizes, rate = [size / manifold.curvature**0.5, 2 * slower], rate * slower
    if exact and isinstance(manifold, Sphere):
        sizes, rate = [start.mean_distance(items, s.dim, True), 0.4], rate / 5
    sizes = sizes[: len(spaces)]
    for encoder, size in zip(model.encoders, sizes, strict=True):
        table = encoder.steps[0].embeddings
        found = start.features(items, encoder.manifold, s.dim, table.shape[1], size, exact, seed)
        table.assign(np.pad(found, [(0, rows - len(items)), (0, 0)], "edge"))
    spread = np.full(len(spaces), kernel_scale(len(items)))
    model.log_scales.assign(-np.log(sizes) if exact else np.log(spread))
    decay = FitDecay(learning_rate or rate, power=3 if exact else 2, total_steps=total_steps)
    model.compile(LazyAdam(decay, beta_1=0.9 if exact else 0.0, beta_2=0.99, epsilon=1e-12))
    return model


def _with_free_curvatures(manifold: Manifold) -> Manifold:
    """One scale stands for one space's curvature, but the factors of a product each need theirs."""
    if not isinstance(manifold, Product):
        return manifold
    return Product(
        (
            type(space)(space.curvature, learnable=True)
            if isinstance(space, Hyperbolic)
            else space,
            n,
        )
        for space, n in manifold.factors
    )
