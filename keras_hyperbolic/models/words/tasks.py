"""What a word run can be evaluated on."""

from typing import Any

from keras_hyperbolic import evaluation
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.word_pairs import read_word_pairs
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.data import Task, TextData
from keras_hyperbolic.runs.text import SIMILARITY, by_name


def hyperlex(data: TextData, pairs: PathLike, *more: PathLike, **reading: Any) -> Scores:
    """Give files of pairs rated for entailment, such as HyperLex."""
    results = {}
    for name, path in by_name(pairs, *more).items():
        rated = read_word_pairs(path, **reading)
        scores = {
            s: evaluation.entailment(data.vectors, rated, s) for s in ("paper", "radius-cosine")
        }
        results[name] = scores | {
            "frequency-ratio": evaluation.frequency_ratio(_counts(data), rated)
        }
    return results


def radius_frequency(data: TextData) -> Scores:
    """It takes no files."""
    return evaluation.radius_frequency(data.vectors, _counts(data))


def _counts(data: TextData) -> dict[str, int]:
    return dict(zip(data.vocabulary.words, data.counts.tolist(), strict=True))


TASKS = (
    SIMILARITY,
    Task("hyperlex", hyperlex, "FILE..."),
    Task("radius-frequency", radius_frequency),
)
