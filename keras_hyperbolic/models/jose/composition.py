"""A document's vector as the direction of a sum over its tokens, with the words frozen.

Training gives a short document too few steps to leave its random start, though its words are
learned. A sum needs no steps and no sampling, so it also serves for texts that JoSE never saw.
"""

import numpy as np

from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.workers import Workers
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.models.jose.sampler import NEGATIVE_POWER, keep_probabilities

_OWN_SHARE = 0.5  # Of a word's own vector, against that of its documents.
_SHORT = 60  # Up to so many tokens, a document's trained vector is mostly noise.
_EVEN = 200  # With so many more, it counts as much as the sum.


def pulls(words: np.ndarray, counts: np.ndarray, subsample: float) -> np.ndarray:
    """For each word, how a token of it moves its document in training.

    A token that subsampling keeps pulls toward its word and away from a negative. The hinge then
    lets go of the directions that many words share, for which whitening stands in here.
    """
    chances = counts**NEGATIVE_POWER / np.sum(counts**NEGATIVE_POWER)
    centred = words - chances @ words
    variances, axes = np.linalg.eigh(centred.T @ (centred * chances[:, None]))
    # The floor keeps a small vocabulary's empty directions from being blown up.
    scales = np.maximum(variances, 0.01 * variances.max() + 1e-12) ** -0.5
    return centred @ (axes * scales @ axes.T) * keep_probabilities(counts, subsample)[:, None]


def topical(own: np.ndarray, corpus: Corpus, known: np.ndarray, workers: Workers) -> np.ndarray:
    """Adds to each word's `own` pull the mean of the documents that it occurs in, times its IDF.

    A word that keeps to one topic then counts for much, and one that is everywhere for nothing.
    `known` marks the documents that have a word.
    """
    counts = np.maximum(corpus.vocabulary.counts, 1)
    documents = sphere.normalize(corpus.sums(own))
    size = workers.sum(known.sum())
    documents -= workers.sum(known @ documents) / size
    totals = workers.sum(corpus._word_sums(documents))
    usual = totals * (np.log1p(size / counts) / counts)[:, None]

    def to_unit_token(rows: np.ndarray) -> np.ndarray:
        return rows / np.sqrt(np.average(np.sum(rows**2, axis=1), weights=counts) + 1e-12)

    return to_unit_token(usual) + _OWN_SHARE * to_unit_token(own)


def blended(
    composed: np.ndarray, trained: np.ndarray, lengths: np.ndarray, workers: Workers
) -> np.ndarray:
    """The longer a document, the more its trained vector knows that the sum does not."""
    weights = (np.maximum(lengths - _SHORT, 0) / _EVEN) ** 2
    trust = np.minimum(weights, 1)
    if not (total := workers.sum(trust.sum())):
        return composed
    # Sampling leaves noise on all axes alike, so those on which documents vary most are surest.
    mean = workers.sum(trust @ trained) / total
    spread = workers.sum(trained.T @ (trained * trust[:, None])) / total - np.outer(mean, mean)
    variances, axes = np.linalg.eigh(spread)
    scales = np.maximum(variances, 0.05 * variances.mean() + 1e-12) ** 0.5
    denoised = sphere.normalize(trained @ (axes * scales @ axes.T))
    return sphere.normalize(composed + denoised * weights[:, None])
