"""Directions for words, from a factorization of the graph of their co-occurrences."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.geometry import sphere

_CONTEXTS = 30_000
_MAX_PAIRS = 25_000_000  # Of a larger graph, the rarest pairs are left out, to bound memory.


def spectral_directions(
    graph: Cooccurrences, dim: int, rng: np.random.Generator, adjacent: float = 0.0
) -> np.ndarray:
    """Unit vectors from the leading singular vectors of the positive PMI matrix.

    A window tells what a word goes with. The words just before and after it, stop words too, tell
    what could stand in its place: they are further columns, with the weight `adjacent`.
    """
    matrix = _positive_pmi(graph)
    if adjacent:
        corpus = graph._with_stop_words
        rows, after = corpus.vocabulary.ids(graph.vocabulary.words), _adjacent_pmi(corpus)
        sides = (adjacent * side[rows][:, :_CONTEXTS] for side in (after, after.T.tocsr()))
        matrix = sparse.hstack([matrix, *sides], "csr")
    # The noise parts words with the same contexts, and fills dimensions that a tiny graph lacks.
    directions = 1e-3 * rng.normal(size=(matrix.shape[0], dim))
    left, values, _ = randomized_svd(matrix, dim + 1, n_iter=4, random_state=rng.integers(2**31))
    # The first vector says little more than how frequent a word is, which is the radius's job.
    found = left[:, 1:] * values[1:] ** 0.25
    directions[:, : found.shape[1]] += found / (
        np.linalg.norm(found, axis=1, keepdims=True) + 1e-12
    )
    return sphere.normalize(directions)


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


def _adjacent_pmi(corpus: Corpus) -> sparse.csr_array:
    """The positive PMI of each word with the word after it, over as much text as memory allows."""
    size = len(corpus.vocabulary)
    counts = sparse.csr_array((size, size), dtype=np.float32)
    for ids, owners in corpus.chunks():
        kept = (np.maximum(ids[:-1], ids[1:]) < size) & (owners[:-1] == owners[1:])
        entries = np.ones(np.count_nonzero(kept), np.float32), (ids[:-1][kept], ids[1:][kept])
        counts += sparse.csr_array(entries, counts.shape)
        if counts.nnz > _MAX_PAIRS:
            break
    pmi, (rows, columns) = counts.copy(), counts.nonzero()
    expected = counts.sum(axis=1)[rows] * (counts.sum(axis=0)[columns] / max(counts.sum(), 1))
    pmi.data = np.maximum(np.log(counts.data / expected), 0)
    pmi.eliminate_zeros()
    return pmi
