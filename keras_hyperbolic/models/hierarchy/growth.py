"""Adds nodes to a trained hierarchy model, and trains them alone."""

from dataclasses import replace

import keras
import numpy as np
from keras import ops

from keras_hyperbolic import _backend
from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.models.hierarchy.initializers import LEAF_DEPTH
from keras_hyperbolic.models.hierarchy.sampler import hierarchy_dataset
from keras_hyperbolic.models.ranking import RankingModel, compile_ranking, table_model
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam


def grow(
    model: RankingModel, grown: Hierarchy, old: np.ndarray, steps: int, seed: int
) -> RankingModel:
    """A model of `grown`, whose nodes `old` keep the rows that they have in `model`."""
    table = model.encoder.steps[0]
    new = ~np.isin(np.arange(len(grown)), old)
    if not new.any():
        raise ValueError("The pairs bring no new node.")
    rows = np.zeros((len(grown), table.embeddings.shape[1]), table.embeddings.dtype)
    rows[old] = ops.convert_to_numpy(table.embeddings)
    _start_near_neighbours(rows, grown, new, table.output_dim, np.random.default_rng(seed))
    bigger = table_model(rows, model.encoder.manifold, model.sharpness)

    # Half the examples are edges of the new nodes; in the rest they can still be negatives.
    theirs = new[grown.edges].any(axis=1)
    focused = replace(
        grown, weights=grown.weights * np.where(theirs, len(theirs) / theirs.sum(), 1)
    )
    bigger.compile(NewRowsAdam(new))
    bigger.fit(hierarchy_dataset(focused, seed=seed), steps_per_epoch=steps, verbose=0)
    return compile_ranking(bigger, "lazy-adam", 0.07)


def _start_near_neighbours(
    rows: np.ndarray, grown: Hierarchy, new: np.ndarray, dim: int, rng: np.random.Generator
) -> None:
    """Places new nodes outward from the old ones, each beside the neighbours placed before it."""
    placed = ~new
    links = np.vstack([grown.links, grown.links[:, ::-1]])
    while (reached := ~placed[links[:, 0]] & placed[links[:, 1]]).any():
        nodes, counts = np.unique(links[reached, 0], return_counts=True)
        np.add.at(rows, links[reached, 0], rows[links[reached, 1]])
        rows[nodes] /= counts[:, None]
        placed[nodes] = True
    rows[new, :dim] += rng.normal(scale=0.3 / np.sqrt(dim), size=(new.sum(), dim))
    rows[new, dim:] += np.where(grown.sizes[new] == 1, LEAF_DEPTH, 0)[:, None]


class NewRowsAdam(LazyAdam):
    """A row with no gradient stays bit-identical, so the old rows' gradient is dropped."""

    def __init__(self, new: np.ndarray) -> None:
        super().__init__(FitDecay(0.07, hold=0.5, power=2), beta_1=0.0, beta_2=0.95, epsilon=1e-8)
        self._new = new.astype(np.float32)[:, None]

    def update_step(
        self, gradient: Tensor, variable: keras.Variable, learning_rate: Tensor
    ) -> None:
        super().update_step(_backend.scale_rows(gradient, self._new), variable, learning_rate)
