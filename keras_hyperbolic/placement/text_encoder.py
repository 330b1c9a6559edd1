"""A pretrained keras-hub encoder, from strings to unit vectors."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_hyperbolic import _extras
from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.placement.texts import Text, spelled_out

MAX_TOKENS = 64
MAX_CHARACTERS = 1000
_BATCH = 64


def import_keras_hub() -> ModuleType:
    try:
        import keras_hub
    except ImportError as error:
        hint = _extras.install_hint("pretrained")
        raise ImportError(
            f"An encoder other than 'table' and 'text' needs keras-hub ({error}): {hint}."
        ) from error
    return keras_hub


def strings(texts: Sequence[str]) -> Tensor:
    return tf.constant([t[:MAX_CHARACTERS].encode(errors="replace") for t in texts], tf.string)


def readable(texts: Tensor) -> Tensor:
    """The start of each text, as valid UTF-8, with `snake_case` and `CamelCase` as words."""
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
    texts = tf.strings.substr(texts, 0, MAX_CHARACTERS, unit="UTF8_CHAR")
    texts = tf.strings.regex_replace(texts, r"(\p{Ll}{2})(\p{Lu}\p{Ll})", r"\1 \2")
    return tf.strings.regex_replace(texts, "_", " ")


class Encoded(NamedTuple):
    """Texts, with the features of their names and of each as a whole."""

    names: Tensor
    descriptions: Tensor
    name_features: Tensor
    whole_features: Tensor

    def take(self, rows: np.ndarray | slice) -> "Encoded":
        return Encoded(*(part[rows] for part in self))

    def bare(self) -> "Encoded":
        """The same texts without their descriptions."""
        blank = np.full(len(self.names), b"", object)
        return self._replace(descriptions=blank, whole_features=self.name_features)

    @classmethod
    def of(cls, texts: Sequence[Text], features: np.ndarray) -> "Encoded":
        """`features` has a row for each name, and then one for each whole text."""
        names, descriptions = (strings([text[i] for text in texts]).numpy() for i in (0, 1))
        return cls(names, descriptions, *np.split(features, 2))

    def spec(self) -> "Encoded":
        return Encoded(*(tf.TensorSpec((None, *x.shape[1:]), tf.as_dtype(x.dtype)) for x in self))


class TextEncoder:
    """Runs a `keras_hub.models.TextEmbedder` with no more padding than a batch needs."""

    def __init__(self, embedder: keras.Model) -> None:
        self.embedder = embedder
        self.width = int(embedder.output.shape[-1])
        embedder.preprocessor.sequence_length = min(
            embedder.preprocessor.sequence_length, MAX_TOKENS
        )

    @classmethod
    def from_preset(cls, preset: str) -> "TextEncoder":
        """Loads `hf://owner/name`, a keras-hub preset, or a folder in either's layout."""
        models = import_keras_hub().models
        try:
            embedder = models.TextEmbedder.from_preset(preset)
        except ImportError as error:
            raise ImportError(f"{error} To get it, {_extras.install_hint('pretrained')}.") from None
        except Exception as error:  # Each hub's client has errors of its own.
            reason = str(error).strip().partition("\n")[0][:300]
            raise ValueError(
                f"Cannot load the encoder {preset!r}. Expected 'table', 'text', hf://OWNER/NAME, "
                f"a keras-hub preset of a text embedder, or a folder. keras-hub says: {reason}"
            ) from error
        embedder.compiled = False  # Or else its unused optimizer is saved with it.
        return cls(embedder)

    @classmethod
    def load(cls, path: Path) -> "TextEncoder":
        return cls(keras.saving.load_model(path, compile=False, safe_mode=True))

    def save(self, path: Path) -> None:
        self.embedder.save(path)

    def tokens(self, texts: Tensor) -> dict[str, Tensor]:
        tokens = self.embedder.preprocessor(readable(texts))
        longest = tf.reduce_max(tf.math.count_nonzero(tokens["padding_mask"], axis=1))
        return {name: ids[:, :longest] for name, ids in tokens.items()}

    def __call__(self, texts: Tensor) -> Tensor:
        features = self.embedder(self.tokens(texts), training=False)
        return sphere.normalize(tf.cast(features, tf.float32))

    def read(self, texts: Sequence[Text], seen: Mapping[str, np.ndarray] | None = None) -> Encoded:
        """Encodes `texts`, but for the strings whose features have been `seen`."""
        wanted, seen = spelled_out(texts), seen or {}
        new = [text for text in wanted if text not in seen]
        features = {**seen, **dict(zip(new, self.encode(new), strict=True))}
        return Encoded.of(texts, np.array([features[text] for text in wanted]))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """`[n, width]` features. Texts of like length go together, and a repeat is read once."""
        rows = {text: row for row, text in enumerate(sorted(dict.fromkeys(texts), key=len))}
        distinct, features = list(rows), np.empty((len(rows), self.width), np.float32)
        for at in range(0, len(rows), _BATCH):
            features[at : at + _BATCH] = self._graph(strings(distinct[at : at + _BATCH]))
        return features[[rows[text] for text in texts]]

    def words(self) -> list[str]:
        """The vocabulary's whole words."""
        pieces = (
            str(p).lstrip("▁Ġ") for p in self.embedder.preprocessor.tokenizer.get_vocabulary()
        )
        return [piece for piece in pieces if piece.isalpha()]

    @functools.cached_property
    def _graph(self) -> Callable[[Tensor], Tensor]:
        return tf.function(self.__call__, [tf.TensorSpec([None], tf.string)], autograph=False)
