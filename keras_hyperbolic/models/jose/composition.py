"""Vectors for documents that JoSE never saw, from its frozen words."""

import numpy as np

from keras_hyperbolic.models.jose.sampler import NEGATIVE_POWER, keep_probabilities


def word_contributions(words: np.ndarray, counts: np.ndarray, subsample: float) -> np.ndarray:
    """For each word, what a token adds to its document's vector, which is the sum's direction.

    In training, a token that subsampling keeps pulls its document toward its word and away from a
    negative. The hinge then lets go of the directions that many words share, for which whitening
    stands in here. That needs no sampling, so a vector depends on its text alone.
    """
    chances = counts**NEGATIVE_POWER / np.sum(counts**NEGATIVE_POWER)
    pulls = words - chances @ words
    variances, axes = np.linalg.eigh(pulls.T @ (pulls * chances[:, None]))
    # The floor keeps a small vocabulary's empty directions from being blown up.
    scales = np.maximum(variances, 0.01 * variances.max() + 1e-12) ** -0.5
    return pulls @ (axes * scales @ axes.T) * keep_probabilities(counts, subsample)[:, None]
