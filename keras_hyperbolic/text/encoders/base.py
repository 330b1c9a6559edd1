"""What every encoder does."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor

TEXT = tf.TensorSpec([None], tf.string)

_UNREAD = 1e-4
_EAGER_CALLS = 8


class Coverage(NamedTuple):
    """How much of each text an encoder reads."""

    read: Tensor
    """The share of its words' tokens that are known."""
    cut: Tensor
    """Whether its end is left out."""

    @property
    def unread(self) -> Tensor:
        return self.read < 0.5


class Encoder(tf.Module):
    """Turns strings into unit vectors of `width` float32 numbers.

    Attributes:
        identity: What tells this encoder's features from another's, if that can be known.
        file: The name under which `save` writes it in a run, if it has anything to write.
        from_0_2: Whether it is a stored run's of 0.2.0, which reads and answers as it did then.
    """

    width: int
    identity: str | None = None
    file: str | None = None
    from_0_2 = False

    def __call__(self, texts: Tensor) -> Tensor:
        """From `[n]` strings to `[n, width]`, in ops that TF Serving runs."""
        raise NotImplementedError

    def uncased(self, texts: Tensor) -> Tensor:
        """The texts in lower case, if their case would change their features."""
        return texts

    def coverage(self, texts: Tensor) -> Coverage:
        return Coverage(tf.ones_like(texts, tf.float32), tf.zeros_like(texts, tf.bool))

    def belief(self, coverage: Coverage) -> Tensor:
        """A factor on each text's probabilities, which falls toward 0 as less than half is read."""
        return tf.clip_by_value(2 * coverage.read, 1.0 if self.from_0_2 else _UNREAD, 1.0)

    def words(self) -> list[str]:
        """Ordinary words, to make up texts from that belong nowhere."""
        return []

    def save(self, path: Path) -> None:
        raise NotImplementedError

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        """Some of the texts at a time, in any order, with their features."""
        for batch in self._grouped(list(texts)):
            yield batch, self._encode(batch)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """`[n, width]` features. A repeat is read once."""
        found: dict[str, np.ndarray] = {}
        for batch, features in self.batches(list(dict.fromkeys(texts))):
            found.update(zip(batch, features, strict=True))
        return np.array([found[text] for text in texts], np.float32).reshape(-1, self.width)

    def covers(self, texts: Sequence[str]) -> Coverage:
        """`coverage`, of any number of Python's strings."""
        chunks = range(0, max(len(texts), 1), 1024)
        parts = [self._coverage_graph(strings(texts[at : at + 1024])) for at in chunks]
        return Coverage(*map(np.concatenate, zip(*parts, strict=True)))

    def _grouped(self, texts: list[str]) -> Iterator[list[str]]:
        return (texts[at : at + 256] for at in range(0, len(texts), 256))

    def _encode(self, texts: list[str]) -> np.ndarray:
        return self._graph(strings(texts)).numpy()

    @functools.cached_property
    def _graph(self) -> Callable[[Tensor], Tensor]:
        return traced(self.__call__)

    @functools.cached_property
    def _coverage_graph(self) -> Callable[[Tensor], Coverage]:
        return traced(self.coverage)


def traced(function: Callable[..., Tensor], *specs: tf.TensorSpec) -> Callable[..., Tensor]:
    """A graph for Python's use alone: a plain function hides it from a SavedModel.

    The first calls run eagerly, since tracing takes longer than a short job does.
    """
    specs, calls = specs or (TEXT,), itertools.count()
    graph = functools.cache(tf.function(function, specs, autograph=False).get_concrete_function)

    def call(*inputs: Tensor) -> Tensor:
        def convert(spec: tf.TensorSpec, value: Tensor) -> Tensor:
            return tf.convert_to_tensor(value, spec.dtype)

        chosen = function if next(calls) < _EAGER_CALLS else graph()
        return chosen(*tf.nest.map_structure(convert, specs, inputs))

    return call


def strings(texts: Sequence[str]) -> Tensor:
    return tf.constant([text.encode(errors="replace") for text in texts], tf.string)


def start_of(texts: Tensor, characters: int) -> Tensor:
    return tf.strings.substr(texts, 0, characters, unit="UTF8_CHAR")


def as_words(texts: Tensor) -> Tensor:
    """Parts `snake_case` and `CamelCase` into words."""
    texts = tf.strings.regex_replace(texts, r"(\p{Ll}{2})(\p{Lu}\p{Ll})", r"\1 \2")
    return tf.strings.regex_replace(texts, "_", " ")
