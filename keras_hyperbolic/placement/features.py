"""Encodes many texts, with a progress bar, and keeps the features through an interruption."""

import hashlib
import itertools
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from rich import progress
from rich.console import Console

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.texts import SEPARATOR, Text
from keras_hyperbolic.text.encoders.base import TEXT, Coverage, Encoder, as_words, strings
from keras_hyperbolic.text.encoders.simple import Custom, Function

log = logging.getLogger(__name__)


class Encoded(NamedTuple):
    """Texts, with the features of their names and of each as a whole."""

    names: Tensor
    descriptions: Tensor
    name_features: Tensor
    whole_features: Tensor

    def take(self, rows: np.ndarray | slice) -> "Encoded":
        return Encoded(*(part[rows] for part in self))

    def blocks(self, size: int) -> list[slice]:
        return [slice(at, at + size) for at in range(0, len(self.names), size)]

    def bare(self) -> "Encoded":
        """The same texts without their descriptions."""
        blank = np.full(len(self.names), b"", object)
        return self._replace(descriptions=blank, whole_features=self.name_features)

    @classmethod
    def spec(cls, width: int) -> "Encoded":
        return cls(TEXT, TEXT, *[tf.TensorSpec([None, width])] * 2)


def wholes(names: Tensor, descriptions: Tensor) -> Tensor:
    joined = tf.strings.join([names, descriptions], SEPARATOR)
    return tf.where(tf.equal(descriptions, ""), names, joined)


def worded(names: Tensor, descriptions: Tensor, encoder: Encoder) -> Tensor:
    """What the encoder reads: each name, and then each whole. An identifier becomes words."""
    if not encoder.from_0_2:
        names = tf.where(tf.strings.regex_full_match(names, r"\S*"), as_words(names), names)
    return tf.concat([names, wholes(names, descriptions)], 0)


class Journal:
    """A file to which features are appended, each under a hash of its encoder and its text."""

    def __init__(self, path: Path, identity: str, width: int) -> None:
        self.path, self._salt = path, identity.encode()
        self._record = np.dtype([("hash", "V16"), ("features", "<f4", width)])
        self._rows: dict[bytes, int] = {}
        header = self._hash("")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        with path.open("ab+") as file:
            file.seek(0)
            if file.read(len(header)) != header:
                file.truncate(0)
                file.write(header)
            # An interruption may have left part of a record.
            count = (file.seek(0, os.SEEK_END) - len(header)) // self._record.itemsize
            file.truncate(len(header) + count * self._record.itemsize)
        if count:
            self._kept = np.memmap(path, self._record, "r", len(header), count)
            self._rows = {key: row for row, key in enumerate(self._kept["hash"].tolist())}

    def find(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """The features that the file had when it was opened."""
        rows = {text: self._rows.get(self._hash(text)) for text in texts}
        return {t: np.array(self._kept["features"][r]) for t, r in rows.items() if r is not None}

    def add(self, texts: Sequence[str], features: np.ndarray) -> None:
        with self.path.open("ab") as file:
            records = [*zip(map(self._hash, texts), features, strict=True)]
            file.write(np.array(records, self._record).tobytes())

    def _hash(self, text: str) -> bytes:
        return hashlib.sha256(self._salt + text.encode(errors="replace")).digest()[:16]


class Features:
    """An `encoder`'s features, of which the `known` ones are not computed again."""

    def __init__(self, encoder: Encoder, known: dict[str, np.ndarray] | None = None) -> None:
        self.encoder, self.known = encoder, known or {}
        self._journal: Journal | None = None

    def journal_in(self, path: Path | None) -> None:
        """From now on keeps new features in this file, and uses those that it holds."""
        identity = path and self.encoder.identity
        self._journal = Journal(path, identity, self.encoder.width) if path and identity else None

    def use(self, function: Function) -> None:
        """Takes the function of a loaded run, if it gives the features that the run has."""
        if not isinstance(self.encoder, Custom):
            raise ValueError("This run has an encoder of its own, and takes no function.")
        encoder, texts = Custom(function), list(itertools.islice(self.known, 8))
        if encoder.width != self.encoder.width or not np.allclose(
            encoder.encode(texts), self.of(texts), atol=0.01
        ):
            raise ValueError("This function gives other features than the run was trained with.")
        self.encoder = encoder

    def read(self, texts: Sequence[Text], keep: bool = True) -> Encoded:
        features = np.split(self.of(self.worded(texts), keep), 2)
        return Encoded(*(part.numpy() for part in _parts(texts)), *features)

    def covers(self, texts: Sequence[Text]) -> Coverage:
        """How much of each whole text is read. An empty one lacks nothing."""
        read, cut = self.encoder.covers(self.worded(texts)[len(texts) :])
        return Coverage(np.where([bool(text.name) for text in texts], read, np.float32(1)), cut)

    def worded(self, texts: Sequence[Text]) -> list[str]:
        return [text.decode() for text in worded(*_parts(texts), self.encoder).numpy()]

    def of(self, texts: Sequence[str], keep: bool = True) -> np.ndarray:
        """`[n, width]`. With `keep` the features stay known, and their progress is shown."""
        new = [text for text in dict.fromkeys(texts) if text not in self.known]
        found = self._journal.find(new) if self._journal else {}
        new = [text for text in new if text not in found]
        for batch, features in self._shown(new) if keep else self.encoder.batches(new):
            found.update(zip(batch, features, strict=True))
            if self._journal:
                self._journal.add(batch, features)
        rows = [found[text] if text in found else self.known[text] for text in texts]
        self.known |= found if keep else {}
        return np.array(rows, np.float32).reshape(len(texts), self.encoder.width)

    def _shown(self, texts: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        """A bar on a terminal, and elsewhere a line for each tenth of a long job."""
        if not texts:
            return
        log.info("Encoding %s texts", f"{len(texts):,}")
        console, total, done = Console(stderr=True), sum(map(len, texts)) or 1, 0
        shown = console.is_terminal and log.isEnabledFor(logging.INFO)
        with progress.Progress(console=console, disable=not shown, transient=True) as bar:
            task = bar.add_task("Encoding", total=total)
            for batch, features in self.encoder.batches(texts):
                yield batch, features
                before, done = done, done + sum(map(len, batch))
                bar.update(task, completed=done)
                if not shown and len(texts) > 2000 and 10 * done // total > 10 * before // total:
                    log.info("Encoded %d%%", 100 * done // total)


def _parts(texts: Sequence[Text]) -> tuple[Tensor, Tensor]:
    return strings([x.name for x in texts]), strings([x.description for x in texts])
