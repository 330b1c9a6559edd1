"""The `encoder.keras` of format 2, which is a text embedder of keras-hub's."""

import json
import zipfile
from pathlib import Path
from typing import Any

from keras_hyperbolic.text.encoders import base
from keras_hyperbolic.text.encoders.presets import BERT, read_bert
from keras_hyperbolic.text.encoders.pretrained import Pretrained
from keras_hyperbolic.text.encoders.simple import Custom


def read(path: Path) -> base.Encoder:
    """A BERT is read from the archive itself, with no keras-hub and no room to unpack in."""
    with zipfile.ZipFile(path) as archive:
        if json.loads(archive.read("config.json"))["class_name"] == BERT:
            return Pretrained(read_bert(archive, from_0_2=True))
    return _Other(path)


class _Other(Custom):
    """Any other embedder of a stored run, which keras-hub itself runs."""

    file, from_0_2 = "encoder.keras", True

    def __init__(self, path: Path) -> None:
        import keras
        import keras_hub  # noqa: F401

        self._archive = path.read_bytes()
        embedder = keras.saving.load_model(path, compile=False, safe_mode=True)

        def encode(texts: list[str]) -> Any:
            words = base.as_words(base.start_of(base.strings(texts), 1000))
            return embedder(embedder.preprocessor(words))

        super().__init__(encode)

    def save(self, path: Path) -> None:
        path.write_bytes(self._archive)
