"""What a JoSE run can be evaluated on."""

from typing import TYPE_CHECKING, Any

from keras_hyperbolic import evaluation
from keras_hyperbolic._typing import Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.run import Task
from keras_hyperbolic.runs.text import SIMILARITY

if TYPE_CHECKING:
    from keras_hyperbolic.models.jose.run import JoseRun


def clustering(run: "JoseRun", labels: PathLike | None = None, **reading: Any) -> Scores:
    """Give a file of labels, unless the documents are in folders by class."""
    known = run._labels(labels, **reading)
    return evaluation.clustering(run.tables["documents"].vectors[known.rows], known.labels)


def classification(run: "JoseRun", labels: PathLike | None = None, **reading: Any) -> Scores:
    """Give a file of labels, unless the documents are in folders by class."""
    known = run._labels(labels, **reading)
    return evaluation.classification(
        run.tables["documents"].vectors[known.rows], known.labels, known.test
    )


TASKS = (
    SIMILARITY,
    Task("clustering", clustering, "[LABELS]"),
    Task("classification", classification, "[LABELS]"),
)
