"""From text to Poincaré word vectors."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from keras_hyperbolic import data, evaluation
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.manifolds.learning import frozen
from keras_hyperbolic.models.words.run import WordRun
from keras_hyperbolic.models.words.sampler import WordSampler
from keras_hyperbolic.models.words.settings import WordSettings
from keras_hyperbolic.runs.data import StoredModel, TextData
from keras_hyperbolic.text.stop_words import resolve
from keras_hyperbolic.training.documenting import documented
from keras_hyperbolic.training.recipe import Recipe, SearchSpace
from keras_hyperbolic.training.text import Texts, fingerprint, read_corpus
from keras_hyperbolic.training.train import train
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    from keras_hyperbolic.models.ranking import RankingModel


class WordRecipe(Recipe[WordSettings, WordRun]):
    """Poincaré word vectors, from co-occurrence"""

    run_type = WordRun
    settings_type = WordSettings
    objective = ("val_spearman", "max")
    merge_steps = 128

    def __init__(self, source: Texts | data.Corpus, settings: WordSettings) -> None:
        stop_words = resolve(settings.stop_words)
        corpus, self.settings = read_corpus(source, settings)
        self.graph = data.Cooccurrences(corpus, settings.window, stop_words)

    def build(self) -> "RankingModel":
        from keras_hyperbolic.models.words.model import build_word_model

        return self.settings.call(build_word_model, self.graph)

    def sampler(self) -> WordSampler:
        return WordSampler(self.graph, self.settings)

    def fingerprint(self) -> Config:
        return fingerprint(self.graph.corpus)

    def collect(self, model: "RankingModel") -> TextData:
        words, manifold = self.graph.vocabulary, frozen(model.encoder.manifold)
        table = Vectors(words.words, model.points(len(words)), manifold, metric="cosine")
        return TextData(
            settings=self.settings.as_config(),
            tables={"words": table},
            model=StoredModel(model),
            counts=words.counts,
        )

    def search_space(self) -> SearchSpace:
        return {
            "learning_rate": (0.002, 0.05),
            "sharpness": (2.0, 10.0),
            "count_power": (0.25, 1.0),
            "negative_power": (0.2, 0.75),
        }

    def scorer(self, validation: PathLike | None) -> Callable[["RankingModel"], float]:
        if validation is None:
            raise checks.invalid("validation", "a file of rated word pairs", validation)
        rated = data.read_word_pairs(validation)

        def score(model: "RankingModel") -> float:
            rho = evaluation.word_similarity(self.collect(model).vectors, rated)["spearman"]
            if rho is None:
                raise ValueError(f"The vocabulary covers too few pairs of {validation}.")
            return rho

        return score


@documented(WordRecipe)
def train_words(
    source: Texts | data.Corpus, output: PathLike | None = None, **settings: Any
) -> WordRun:
    """Trains Poincaré word vectors on the graph of words that occur near each other.

    Args:
        source: The text: a path, a list of `Path`s, a list of texts or a `kh.data.Corpus`.
        output: A folder for the run and its checkpoints. Without one, nothing is saved.
        **settings: Any field of `WordSettings`, and the options of `training.train`.

    Returns:
        A `kh.runs.WordRun`, whose `vectors` has a point for each word.
    """
    return train(WordRecipe, source, output, **settings)
