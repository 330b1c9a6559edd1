"""What a word run can be evaluated on."""

from typing import TYPE_CHECKING, Any

from keras_hyperbolic import evaluation
from keras_hyperbolic._typing import Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.word_pairs import read_word_pairs
from keras_hyperbolic.runs.run import Task
from keras_hyperbolic.runs.text import SIMILARITY, by_name

if TYPE_CHECKING:
    from keras_hyperbolic.models.words.run import WordRun


def hyperlex(run: "WordRun", pairs: PathLike, *more: PathLike, **reading: Any) -> Scores:
    """Give files of pairs rated for entailment, such as HyperLex."""
    results = {}
    for name, path in by_name(pairs, *more).items():
        rated = read_word_pairs(path, **reading)
        scores = {
            s: evaluation.entailment(run.vectors, rated, s) for s in ("paper", "radius-cosine")
        }
        results[name] = scores | {"frequency-ratio": evaluation.frequency_ratio(run._counts, rated)}
    return results


def radius_frequency(run: "WordRun") -> Scores:
    """It takes no files."""
    return evaluation.radius_frequency(run.vectors, run._counts)


TASKS = (
    SIMILARITY,
    Task("hyperlex", hyperlex, "FILE..."),
    Task("radius-frequency", radius_frequency),
)
