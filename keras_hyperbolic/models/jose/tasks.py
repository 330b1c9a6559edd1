"""What a JoSE run can be evaluated on."""

from typing import Any

from keras_hyperbolic import evaluation
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.runs.data import Task
from keras_hyperbolic.runs.text import SIMILARITY


def clustering(data: JoseData, labels: PathLike | None = None, **reading: Any) -> Scores:
    """Give a file of labels, unless the documents are in folders by class."""
    known = data.labels(labels, **reading)
    return evaluation.clustering(data.tables["documents"].vectors[known.rows], known.labels)


def classification(data: JoseData, labels: PathLike | None = None, **reading: Any) -> Scores:
    """Give a file of labels, unless the documents are in folders by class."""
    known = data.labels(labels, **reading)
    return evaluation.classification(
        data.tables["documents"].vectors[known.rows], known.labels, known.test
    )


TASKS = (
    SIMILARITY,
    Task("clustering", clustering, "[LABELS]"),
    Task("classification", classification, "[LABELS]"),
)
