"""Directions for words, from a factorization of the graph of their co-occurrences."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import linalg, sparse

from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.geometry import sphere

_CONTEXTS = 30_000
_PARTS = 4  # Of the matrix, each for a thread. Their number is fixed, so that a seed repeats.
_MAX_PAIRS = 25_000_000  # Of a larger graph, the rarest pairs are left out, to bound memory.


def spectral_directions(graph: Cooccurrences, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Unit vectors from the leading singular vectors of the positive PMI matrix."""
    matrix = _positive_pmi(graph)
    # The noise parts words with the same contexts, and fills dimensions that a tiny graph lacks.
    directions = 1e-3 * rng.normal(size=(matrix.shape[0], dim))
    left, values = _leading(matrix, dim + 1, rng)
    # The first vector says little more than how frequent a word is, which is the radius's job.
    found = left[:, 1:] * values[1:] ** 0.25
    directions[:, : found.shape[1]] += found / (
        np.linalg.norm(found, axis=1, keepdims=True) + 1e-12
    )
    return sphere.normalize(directions)


def _leading(
    matrix: sparse.csr_array, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The first left singular vectors and values, by the randomized SVD of Halko et al. (2011).

    scikit-learn's takes the sparse products, which are most of its time, on one thread.
    """
    ends = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, _PARTS + 1)[1:-1])
    parts = [slice(*span) for span in itertools.pairwise([0, *ends, matrix.shape[0]])]
    blocks = [matrix[rows] for rows in parts]
    left = rng.standard_normal((matrix.shape[0], count + 10), np.float32)
    with ThreadPoolExecutor(_PARTS) as pool:
        for _ in range(5):
            right = sum(pool.map(lambda block, x: block.T @ x, blocks, [left[p] for p in parts]))
            right = np.ascontiguousarray(linalg.qr(right, mode="economic")[0])
            left = np.vstack(list(pool.map(lambda block, x: block @ x, blocks, [right] * _PARTS)))
    squares, axes = np.linalg.eigh((wide := left.astype(float)).T @ wide)
    values = np.sqrt(np.maximum(squares[::-1][:count], 1e-12))
    return wide @ axes[:, ::-1][:, :count] / values, values


def _positive_pmi(graph: Cooccurrences) -> sparse.csr_array:
    size = len(graph.vocabulary)
    degrees, histogram = np.zeros(size), np.zeros(1000, np.int64)
    for pairs in graph.chunks():
        degrees += sum(np.bincount(pairs[end], pairs["count"], size) for end in ("first", "second"))
        histogram += np.bincount(np.minimum(pairs["count"], 999), minlength=1000)
    least = min(np.count_nonzero(np.cumsum(histogram[::-1]) > _MAX_PAIRS), 999)
    scale = (np.sqrt(degrees.sum()) / np.maximum(degrees, 1)).astype(np.float32)
    entries = []
    for pairs in graph.chunks():
        pmi = np.log(
            pairs["count"].astype(np.float32) * scale[pairs["first"]] * scale[pairs["second"]]
        )
        useful = (pmi > 0) & (pairs["count"] >= least)
        for word, context in (("first", "second"), ("second", "first")):
            kept = useful & (pairs[context] < _CONTEXTS)
            entries.append((pmi[kept], pairs[word][kept], pairs[context][kept]))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    del entries
    return sparse.csr_array((values, (rows, columns)), (size, min(size, _CONTEXTS)))
