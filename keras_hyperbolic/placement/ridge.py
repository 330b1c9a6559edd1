"""Kernel ridge regression from the members to their nodes."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg, sparse

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The similarities of some rows to some members."""

_PENALTY = 0.1
_SHARD = 16_000  # Members solved for at once, whose kernel takes a gigabyte.
_NEIGHBOURS = 1000  # Members solved for again around corrections.


def fit(
    kernel: Kernel,
    targets: sparse.csr_array,
    rng: np.random.Generator,
    trials: Sequence[tuple[np.ndarray, np.ndarray]] = (),
) -> tuple[np.ndarray, np.ndarray]:
    """Many members are dealt into shards, and the shards' regressions are averaged.

    Args:
        kernel: Its first rows are the members, and any further ones are queries.
        targets: `[members, labels]`.
        rng: Deals the shards.
        trials: Each has some queries, counted from 0, and the members that are hidden from them.

    Returns:
        The `[members, labels]` coefficients; and for each query, exactly what a regression without
        its hidden members would predict.
    """
    size, asked = targets.shape[0], sum(len(queries) for queries, _ in trials)
    coefficients = np.zeros(targets.shape, np.float32)
    predictions = np.zeros((asked, targets.shape[1]), np.float32)
    shards = np.array_split(rng.permutation(size), -(-size // _SHARD))
    for shard in map(np.sort, shards):
        factor = _factor(kernel(shard, shard))
        solved = linalg.cho_solve((factor, True), targets[shard].toarray(), check_finite=False)
        coefficients[shard] = solved = np.ascontiguousarray(solved) / len(shards)
        if not asked:
            continue
        lower = linalg.lapack.spotri(factor, lower=True, overwrite_c=True)[0]
        similar = kernel(size + np.arange(asked), shard)
        predictions += similar @ solved
        for queries, hidden in trials:
            gone = np.flatnonzero(np.isin(shard, hidden))
            inverse = lower[gone] + lower[:, gone].T
            inverse[np.arange(len(gone)), gone] /= 2
            owed = np.linalg.solve(inverse[:, gone], inverse @ similar[queries].T)
            predictions[queries] -= owed.T @ solved[gone]
    return coefficients, predictions


def correct(
    kernel: Kernel, targets: sparse.csr_array, coefficients: np.ndarray, changed: np.ndarray
) -> None:
    """Solves again, in place, for the `changed` members and for those most like them."""
    everyone = np.arange(len(coefficients))
    rows = np.union1d(changed, np.argsort(-kernel(changed, everyone).max(axis=0))[:_NEIGHBOURS])
    similar = kernel(rows, everyone)
    coefficients[rows] = 0
    residuals = targets[rows].toarray() - similar @ coefficients
    coefficients[rows] = linalg.cho_solve((_factor(similar[:, rows]), True), residuals)


def _factor(similar: np.ndarray) -> np.ndarray:
    similar[np.diag_indices_from(similar)] += _PENALTY
    # The transpose is the same matrix, in the order that LAPACK needs no copy of.
    return linalg.cholesky(similar.T, lower=True, overwrite_a=True, check_finite=False)
