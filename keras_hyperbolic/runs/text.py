"""What the runs over text share."""

from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from keras_hyperbolic import evaluation
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.data.word_pairs import read_word_pairs
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.data import Task, TextData
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.vectors.table import Vectors

D = TypeVar("D", bound=TextData)


class TextRun(Run[D]):
    """A run with a table of `words`."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The run's words, with how often each occurs in the training corpus."""
        return self._data.vocabulary

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        folded = key.casefold()
        return folded if key not in table and folded in table else key


def similarity(data: TextData, pairs: PathLike, *more: PathLike, **reading: Any) -> Scores:
    """Give files of rated word pairs, such as WordSim-353, MEN or SimLex-999."""
    return {
        name: evaluation.word_similarity(data.tables["words"], read_word_pairs(path, **reading))
        for name, path in by_name(pairs, *more).items()
    }


SIMILARITY = Task("similarity", similarity, "FILE...")


def by_name(*paths: PathLike) -> dict[str, PathLike]:
    """The paths under their files' names, or in full where those repeat."""
    short = {Path(path).name: path for path in paths}
    return short if len(short) == len(paths) else {str(path): path for path in paths}
