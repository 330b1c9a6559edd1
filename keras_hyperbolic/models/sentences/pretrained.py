"""The frozen, pretrained encoder that a sentence model may stand on."""

import functools
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic.runs.checksums import StoredFile, unchanged
from keras_hyperbolic.runs.data import Writers
from keras_hyperbolic.runs.folder import reporting_damage

if TYPE_CHECKING:
    from keras_hyperbolic.text.encoders.pretrained import Pretrained

_FILE = "encoder.npz"


class StoredEncoder:
    """An encoder in memory, the file from which `get` loads it, or none."""

    def __init__(self, encoder: "Pretrained | None" = None) -> None:
        self._encoder = encoder
        self._file: StoredFile | None = None

    def get(self) -> "Pretrained | None":
        if self._encoder is None and self._file is not None:
            from keras_hyperbolic.text.encoders.pretrained import Pretrained

            with reporting_damage(path := unchanged(self._file)), np.load(path) as file:
                self._encoder = Pretrained.of_arrays(dict(file))
        return self._encoder

    def writers(self) -> Writers:
        if self._encoder is not None:
            return {_FILE: self._encoder.save}
        return (
            {_FILE: functools.partial(shutil.copyfile, unchanged(self._file))} if self._file else {}
        )

    def found_in(self, files: Mapping[str, StoredFile]) -> None:
        self._file = files.get(_FILE)


class Memo:
    """Gives each text's features, and last the logarithm of its length. None is encoded twice."""

    def __init__(self, encoder: "Pretrained") -> None:
        from keras_hyperbolic.placement.features import Features

        self.encoder, self._features = encoder, Features(encoder)
        self.width = encoder.width + 1
        self._known: dict[str, np.ndarray] = {}

    def journal_in(self, path: Path | None) -> None:
        self._features.journal_in(path)

    def learn(self, texts: Sequence[str]) -> None:
        from keras_hyperbolic.placement.texts import Text

        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            named = list(map(Text, new))
            lengths = np.log(self.encoder.lengths(self._features.worded(named)), dtype=np.float32)
            features = self._features.of(named, shown=len(new) > 2000)
            self._known.update(zip(new, np.column_stack([features, lengths]), strict=True))

    def knows(self, texts: Sequence[str]) -> np.ndarray:
        """Which texts are not empty, and have mostly tokens that the encoder knows."""
        from keras_hyperbolic.placement.texts import Text

        filled = np.array([bool(text.strip()) for text in texts], bool)
        return filled & ~self._features.covers(list(map(Text, texts))).unread

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        self.learn(texts)
        rows = [self._known[text] for text in texts]
        return np.array(rows, np.float32).reshape(-1, self.width)
