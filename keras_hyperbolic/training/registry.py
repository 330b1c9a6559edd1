"""The recipes by name."""

from keras_hyperbolic.models.hierarchy.recipe import HierarchyRecipe
from keras_hyperbolic.models.jose.recipe import JoseRecipe
from keras_hyperbolic.models.sentences.recipe import SentenceRecipe
from keras_hyperbolic.models.words.recipe import WordRecipe
from keras_hyperbolic.training.recipe import Recipe

RECIPES: dict[str, type[Recipe]] = {
    "hierarchy": HierarchyRecipe,
    "words": WordRecipe,
    "sentences": SentenceRecipe,
    "jose": JoseRecipe,
}
