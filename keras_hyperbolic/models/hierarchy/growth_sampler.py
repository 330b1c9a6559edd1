"""Batches that dwell on the few nodes of a hierarchy that are being trained."""

import dataclasses
import math

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.sampler import Arrays, Draw, batch_for
from keras_hyperbolic.models.hierarchy.sampler import HierarchySampler
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings

_PASSES = 20  # Examples for each edge of a changed node.
_MIN_STEPS = 200


class GrowthSampler(HierarchySampler):
    """Every example has a node that has `changed`, and an epoch is all of the training.

    Half have it at an end of an edge. The rest have it as a negative of a node nearby, so that it
    does not come between that node and its ancestors.
    """

    def __init__(
        self, hierarchy: Hierarchy, changed: np.ndarray, s: HierarchySettings, steps: int | None
    ) -> None:
        self._changed_edges = np.flatnonzero(changed[hierarchy.edges].any(axis=1))
        self.changed, self._closed = changed, hierarchy.closed
        examples = _PASSES * len(self._changed_edges)
        rows = batch_for(examples, _MIN_STEPS, 64, 1024)
        super().__init__(hierarchy, dataclasses.replace(s, batch_size=rows, min_steps=1), False)
        self.steps_per_epoch = steps or max(math.ceil(examples / rows), _MIN_STEPS)
        self.chunk_steps = min(32768 // rows, self.steps_per_epoch)

    def sample(self, draw: Draw) -> Arrays:
        rng = draw.rng
        leads = rng.choice(self._changed_edges, draw.size)
        nodes, ancestors = self._nodes[leads], self._ancestors[leads]
        changed_ends = np.where(self.changed[nodes], nodes, ancestors)
        others = self._nearby(rng, nodes[:, None], 1)[:, 0] if self._closed else ancestors
        others = np.where(rng.random(draw.size) < 0.25, ancestors, others)
        as_negative = (rng.random(draw.size) < 0.5) & (self._counts[others] > 0)
        leads[as_negative] = self._edges_of(rng, others[as_negative, None], 1)[:, 0]
        nodes = self._nodes[leads, None]
        negatives = self._negatives(rng, nodes)
        negatives[as_negative, -1] = changed_ends[as_negative]
        edges = np.hstack([leads[:, None], self._edges_of(rng, nodes, self.positives - 1)])
        return self._examples(rng, edges, negatives)
