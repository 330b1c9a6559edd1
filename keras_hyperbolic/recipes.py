"""Each model's settings and `train_` function. They are defined in the model's folder."""

from keras_hyperbolic.models.hierarchy.recipe import HierarchySettings, train_hierarchy
from keras_hyperbolic.models.jose.recipe import JoseSettings, train_jose
from keras_hyperbolic.models.sentences.recipe import SentenceSettings, train_sentences
from keras_hyperbolic.models.words.recipe import WordSettings, train_words

__all__ = [
    "HierarchySettings",
    "JoseSettings",
    "SentenceSettings",
    "WordSettings",
    "train_hierarchy",
    "train_jose",
    "train_sentences",
    "train_words",
]
