"""Kernel ridge regression from the examples to their classes, by spelling and by meaning."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import linalg, sparse

from keras_hyperbolic._utils.typing import Tensor

_PENALTY = 0.1
_SHARD = 16_000  # Examples solved for at once, whose kernel takes a gigabyte.
_NEIGHBOURS = 1000  # Examples solved for again around corrections.


def kernel(spellings: list[Tensor], meanings: list[Tensor]) -> Tensor:
    """How alike two records are, from 0 to 1. Each list has the names' and the wholes' cosines."""
    name, whole = (tf.exp(3 * (cosines - 1)) for cosines in meanings)
    return 0.2 * spellings[0] + 0.45 * spellings[1] + 0.1 * name + 0.25 * whole


def rescaled(cosines: Tensor, typical: float) -> Tensor:
    """Cosines with 0 for that of two unrelated texts, which differs by encoder."""
    return tf.maximum((cosines - typical) / (1 - typical), -1.0)


class Ridge(NamedTuple):
    """The examples, as lists of their names' and their whole texts' rows."""

    spellings: list[sparse.csr_array]
    meanings: list[np.ndarray]
    typical: float
    targets: sparse.csr_array
    """`[examples, labels]`: 1 at each of an example's classes."""

    def fit(self, masks: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
        """For each mask over the examples, the `[examples, labels]` coefficients from those alone.

        Many examples are dealt into shards, and the shards' regressions are averaged.
        """
        size = self.targets.shape[0]
        shards = np.array_split(rng.permutation(size), -(-size // _SHARD))
        found = [np.zeros(self.targets.shape, np.float32) for _ in masks]
        for shard in shards:
            alike = self._between(shard, shard)
            for mask, coefficients in zip(masks, found, strict=True):
                kept, rows = mask[shard], shard[mask[shard]]
                solved = _solve(alike[np.ix_(kept, kept)], self.targets[rows].toarray())
                coefficients[rows] = solved / len(shards)
        return found

    def correct(self, coefficients: np.ndarray, changed: np.ndarray) -> None:
        """Solves again, in place, for the `changed` examples and for those most like them."""
        everyone = np.arange(len(coefficients))
        nearness = self._between(changed, everyone).max(axis=0)
        rows = np.union1d(changed, np.argsort(-nearness)[:_NEIGHBOURS])
        alike = self._between(rows, everyone)
        coefficients[rows] = 0
        residuals = self.targets[rows].toarray() - alike @ coefficients
        coefficients[rows] = _solve(alike[:, rows], residuals)

    def _between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        spellings = [(x, x[columns].T.tocsr()) for x in self.spellings]
        meanings = [(x, x[columns].T) for x in self.meanings]
        found = np.empty((len(rows), len(columns)), np.float32)
        for at in range(0, len(rows), 256):
            block = rows[at : at + 256]
            found[at : at + 256] = kernel(
                [(x[block] @ others).toarray() for x, others in spellings],
                [rescaled(x[block] @ others, self.typical) for x, others in meanings],
            )
        return found


def _solve(alike: np.ndarray, targets: np.ndarray) -> np.ndarray:
    alike[np.diag_indices_from(alike)] += _PENALTY
    # The transpose is the same matrix, in the order that LAPACK needs no copy of.
    factor = linalg.cho_factor(alike.T, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, targets, check_finite=False)
