"""Word similarity and lexical entailment, as Spearman correlations with their coverage."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import stats

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.word_pairs import WordPairs
from keras_hyperbolic.vectors import coordinates
from keras_hyperbolic.vectors.table import Vectors

Numbers = np.ndarray | Sequence[float]


def spearman(a: Numbers, b: Numbers) -> float | None:
    """Spearman's ρ, or `None` where it is undefined."""
    if len(a) < 2 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return None
    return float(stats.spearmanr(a, b).statistic)


def word_similarity(words: Vectors, rated: WordPairs) -> Scores:
    """How well cosines follow people's scores, over the pairs that `words` covers."""
    return _correlate(words, rated, words.similarity)


def entailment(words: Vectors, rated: WordPairs, score: str = "paper") -> Scores:
    """How well `words.is_a` follows people's scores."""
    return _correlate(words, rated, lambda a, b: words.is_a(a, b, score))


def frequency_ratio(counts: Mapping[str, int], rated: WordPairs) -> Scores:
    """The baseline for entailment: the rarer word is a kind of the more frequent one."""
    return _correlate(
        counts, rated, lambda a, b: [counts[y] / counts[x] for x, y in zip(a, b, strict=True)]
    )


def radius_frequency(words: Vectors, counts: Mapping[str, int]) -> Scores:
    """The correlation of a word's radius with 1/frequency."""
    rho = spearman(words.radius(words.vectors), [1 / counts[word] for word in words.keys])
    return {"spearman": rho, "words": len(words)}


def sense_entailment(nodes: Vectors, rated: WordPairs, score: str = "paper") -> Scores:
    """`entailment` for a hierarchy, where a word stands for its senses' closest pair."""

    def senses(word: str) -> Sequence[int]:
        names = nodes.key_index.senses
        rows = names.get(word.lower().replace(" ", "_")) or names.get(word)
        return rows or ([nodes.key_index[word]] if word in nodes else [])

    predicted, gold = [], []
    for (a, b), rating in zip(rated.pairs, rated.scores, strict=True):
        x, y = nodes.vectors[senses(a)], nodes.vectors[senses(b)]
        if len(x) and len(y):
            distances = coordinates.distance(nodes.manifold, x[:, None], y[None])
            i, j = np.unravel_index(distances.argmin(), distances.shape)
            predicted.append(nodes.is_a(x[i], y[j], score))
            gold.append(rating)
    return {"spearman": spearman(predicted, gold), "covered": len(gold), "pairs": len(rated.pairs)}


def _correlate(
    words: Vectors | Mapping[str, int],
    rated: WordPairs,
    predict: Callable[[list[str], list[str]], Numbers],
) -> Scores:
    pairs = [[word if word in words else word.casefold() for word in pair] for pair in rated.pairs]
    covered = [i for i, (a, b) in enumerate(pairs) if a in words and b in words]
    predicted = predict([pairs[i][0] for i in covered], [pairs[i][1] for i in covered])
    rho = spearman(predicted, rated.scores[covered])
    return {"spearman": rho, "covered": len(covered), "pairs": len(pairs)}
