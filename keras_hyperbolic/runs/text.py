"""What the runs over text share."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from keras_hyperbolic import evaluation
from keras_hyperbolic._typing import Scores
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.word_pairs import read_word_pairs
from keras_hyperbolic.runs.run import Run, Task
from keras_hyperbolic.vectors.table import Vectors


class TextRun(Run):
    """A run with a table of `words`."""

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """The run's words, and their counts in training."""
        return Vocabulary(self.tables["words"].keys, self._data["counts"])

    def _corpus(self, texts: Any, **reading: Any) -> Corpus:
        """New texts, tokenized and numbered as in training."""
        texts = [texts] if isinstance(texts, str) else texts
        return Corpus.read(
            texts, tokenizer=self.settings["tokenizer"], vocabulary=self.vocabulary, **reading
        )

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        folded = key.casefold()
        return folded if key not in table and folded in table else key


def similarity(run: TextRun, pairs: PathLike, *more: PathLike, **reading: Any) -> Scores:
    """Give files of rated word pairs, such as WordSim-353, MEN or SimLex-999."""
    return {
        name: evaluation.word_similarity(run.tables["words"], read_word_pairs(path, **reading))
        for name, path in by_name(pairs, *more).items()
    }


SIMILARITY = Task("similarity", similarity, "FILE...")


def by_name(*paths: PathLike) -> dict[str, PathLike]:
    """The paths under their files' names, or in full where those repeat."""
    short = {Path(path).name: path for path in paths}
    return short if len(short) == len(paths) else {str(path): path for path in paths}
