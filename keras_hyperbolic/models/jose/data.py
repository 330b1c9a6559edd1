"""What a JoSE run holds."""

import dataclasses
import functools
from typing import Any

import numpy as np

from keras_hyperbolic.data import labels as label_files
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose import composition
from keras_hyperbolic.runs.data import TextData


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JoseData(TextData):
    contributions: np.ndarray | None = None
    """For each word, what a token adds to its document, if the documents were composed."""

    @functools.cached_property
    def token_vectors(self) -> np.ndarray:
        """For each word, what a token adds to a new document."""
        if self.contributions is not None:
            return self.contributions.astype(float)
        centres = self.tables["centres"].vectors
        return composition.pulls(centres, self.counts, self.settings["subsample"])

    @property
    def keyword_vectors(self) -> np.ndarray:
        """What words name a cluster by. Rare ones point most surely at it, but say little."""
        if self.contributions is not None:
            return self.token_vectors * self.counts[:, None] ** 0.5
        return self.tables["centres"].vectors[: max(len(self.counts) // 10, 200)]

    def composed(self, corpus: Corpus) -> np.ndarray:
        return sphere.normalize(corpus.sums(self.token_vectors))

    def labels(self, path: PathLike | None, **reading: Any) -> label_files.Labels:
        keys = self.tables["documents"].keys
        return (
            label_files.from_file(path, keys, **reading) if path else label_files.from_folders(keys)
        )
