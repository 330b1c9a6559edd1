"""Searches for settings with keras-tuner."""

from keras_hyperbolic.training.hypermodels import HeldOutScore, RecipeHyperModel
from keras_hyperbolic.training.search import tune

__all__ = [
    "HeldOutScore",
    "HierarchyHyperModel",
    "JoseHyperModel",
    "SentenceHyperModel",
    "WordHyperModel",
    "tune",
]


class HierarchyHyperModel(RecipeHyperModel):
    """Maximizes `val_map`, the MAP of held-out edges."""

    kind = "hierarchy"


class WordHyperModel(RecipeHyperModel):
    """Maximizes `val_spearman`, the correlation with the word pairs in `validation`."""

    kind = "words"


class SentenceHyperModel(RecipeHyperModel):
    """Minimizes `val_perplexity`, on held-out documents."""

    kind = "sentences"


class JoseHyperModel(RecipeHyperModel):
    """Maximizes `val_nmi`, the agreement of clusters with labels that training never sees."""

    kind = "jose"
