"""Carries a trained model over to a changed hierarchy, and trains a few of its rows."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.sampler import Sampler
from keras_hyperbolic.models.hierarchy import initializers
from keras_hyperbolic.models.hierarchy.changes import Revision
from keras_hyperbolic.models.hierarchy.growth_sampler import GrowthSampler
from keras_hyperbolic.models.hierarchy.model import build_hierarchy_model
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.models.ranking import RankingModel, table_model
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam

_RATE = 0.02


def grow(
    old: RankingModel,
    hierarchy: Hierarchy,
    revision: Revision,
    moving: np.ndarray,
    s: HierarchySettings,
    steps: int | None,
) -> RankingModel:
    """A compiled model of `hierarchy`, whose nodes keep their `old` rows unless `moving`."""
    manifold, rng = old.encoder.manifold, np.random.default_rng(s.seed)
    rows = ops.convert_to_numpy(_table(old))[revision.old_ids]
    initial = initializers.among_settled(hierarchy, _features(rows, old), moving, manifold, rng)
    model = table_model(initial, manifold, s.sharpness)
    if moving[hierarchy.edges].any():
        _train(model, GrowthSampler(hierarchy, moving, s, steps), hierarchy, moving)
    if _holds_coordinates(old):
        # A step of zero brings the points within the optimizer's margin of any boundary.
        points = model.points(len(rows))[moving]
        rows[moving] = manifold.retract_transport(points, 0 * points, 0 * points)[0]
        model = build_hierarchy_model(
            hierarchy, s.dim, geometry=manifold, optimizer=s.optimizer, sharpness=s.sharpness
        )
        _table(model).assign(rows)
    model.compile_from_config(old.get_compile_config())
    return model


def _train(
    model: RankingModel, nodes: GrowthSampler, hierarchy: Hierarchy, moving: np.ndarray
) -> None:
    free = np.repeat(moving[:, None], _table(model).shape[1], axis=1)
    # The loss would push a leaf outward for ever, far beyond its siblings.
    free[hierarchy.sizes == 1, free.shape[1] - model.encoder.manifold.extra_features :] = False
    _descend(model, nodes, free)


def _descend(model: RankingModel, sampler: Sampler, free: np.ndarray) -> None:
    """A bare loop, as `fit` and XLA would take longer to start than these few steps take."""
    steps = sampler.steps_per_epoch
    rate = FitDecay(_RATE, hold=0.5, power=2, total_steps=steps)
    model.compile(MaskedAdam(rate, free), jit_compile=False)
    model.optimizer.build(model.trainable_variables)
    step = tf.function(lambda batch: model.train_step(sampler.element(batch)), autograph=False)
    for stack in sampler.stacks(0, steps):
        for arrays in zip(*stack.values(), strict=True):
            step(dict(zip(stack, arrays, strict=True)))


def _table(model: RankingModel) -> keras.Variable:
    return model.encoder.steps[0].embeddings


def _holds_coordinates(model: RankingModel) -> bool:
    """Whether the table is one for Riemannian SGD."""
    return not getattr(model.encoder.steps[0], "reparameterize", True)


def _features(rows: np.ndarray, model: RankingModel) -> np.ndarray:
    rows, manifold = rows.astype(float), model.encoder.manifold
    if not _holds_coordinates(model):
        return rows
    return manifold.to_features(rows)


class MaskedAdam(LazyAdam):
    """Moves only the entries of a table that are `free`. The rest stay bit-identical."""

    def __init__(self, rate: FitDecay, free: np.ndarray) -> None:
        super().__init__(rate, beta_1=0.0, beta_2=0.95, epsilon=1e-8)
        self._free = free.astype(np.float32)

    def update_step(
        self, gradient: Tensor, variable: keras.Variable, learning_rate: Tensor
    ) -> None:
        super().update_step(backend.scale_rows(gradient, self._free), variable, learning_rate)
