"""The texts that a run compares new ones with, as it has read and stored them."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from keras_hyperbolic.placement.features import Encoded, Features
from keras_hyperbolic.placement.spelling import grams_of
from keras_hyperbolic.placement.texts import Text


class Known:
    """A row of the encoder's `features`, and one of subwords, for each of `texts`."""

    def __init__(self, texts: list[Text], features: np.ndarray, grams: sparse.csr_array) -> None:
        self.texts, self.features, self.grams = texts, features, grams
        self._rows = dict(zip(texts, itertools.count()))

    @classmethod
    def of(cls, texts: Sequence[Text], features: Features, old: "Known | None" = None) -> "Known":
        """These texts, and their names by themselves. Those that are `old` are not read again."""
        wanted = dict.fromkeys([*texts, *(Text(text.name) for text in texts)])
        new = [text for text in wanted if old is None or text not in old._rows]
        found = features.of(new, shown=True), grams_of([text.whole for text in new])
        if old is None:
            return cls(new, *found)
        kept = [text for text in wanted if text in old._rows]
        rows = old.rows(kept)
        grams = sparse.vstack([old.grams[rows], found[1]], "csr")
        return cls(kept + new, np.vstack([old.features[rows], found[0]]), grams)

    def rows(self, texts: Iterable[Text]) -> np.ndarray:
        return np.fromiter(map(self._rows.__getitem__, texts), int)

    def encoded(self, texts: Sequence[Text]) -> Encoded:
        names = self.rows(Text(text.name) for text in texts)
        return Encoded.of(texts, self.features[names], self.features[self.rows(texts)])
