"""Searches for settings with keras-tuner."""

from keras_hyperbolic.training.hypermodels import HeldOutScore, RecipeHyperModel
from keras_hyperbolic.training.search import tune

__all__ = [
    "HeldOutScore",
    "HierarchyHyperModel",
    "JoseHyperModel",
    "MapHyperModel",
    "SentenceHyperModel",
    "WordHyperModel",
    "tune",
]


class HierarchyHyperModel(RecipeHyperModel):
    """Searches the settings of `train_hierarchy` for the best MAP on held-out edges, `val_map`."""

    kind = "hierarchy"


class WordHyperModel(RecipeHyperModel):
    """Searches the settings of `train_words` for the best `val_spearman` on `validation`."""

    kind = "words"


class SentenceHyperModel(RecipeHyperModel):
    """Searches the settings of `train_sentences` for the lowest held-out `val_perplexity`."""

    kind = "sentences"


class JoseHyperModel(RecipeHyperModel):
    """Searches the settings of `train_jose` for the clusters that best match labels, `val_nmi`."""

    kind = "jose"


class MapHyperModel(RecipeHyperModel):
    """Searches the settings of `train_map` for the lowest `val_error`.

    That is the distortion of held-out pairs, or the share of neighbours lost if those are kept.
    """

    kind = "map"
