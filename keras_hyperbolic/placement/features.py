"""Encodes many texts, with a progress bar, and keeps the features through an interruption."""

import hashlib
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

log = logging.getLogger(__name__)

FEW = 2048  # Texts that are read with no progress shown.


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

    @classmethod
    def of(cls, texts: Sequence[Text], *features: np.ndarray) -> "Encoded":
        return cls(*(part.numpy() for part in _parts(texts)), *features)

    @classmethod
    def joined(cls, *parts: "Encoded") -> "Encoded":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def spec(cls, width: int) -> "Encoded":
        return cls(TEXT, TEXT, *[tf.TensorSpec([None, width])] * 2)


def wholes(names: Tensor, descriptions: Tensor) -> Tensor:
    joined = tf.strings.join([names, descriptions], SEPARATOR)
    return tf.where(tf.equal(descriptions, ""), names, joined)


def worded(names: Tensor, descriptions: Tensor, encoder: Encoder) -> Tensor:
    """What the encoder reads of each text. An identifier becomes words, and case plays no part."""
    if not encoder.from_0_2:
        names = tf.where(tf.strings.regex_full_match(names, r"\S*"), as_words(names), names)
    return encoder.uncased(wholes(names, descriptions))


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
    """An `encoder`'s features. Those that are `given`, by what it reads, are not computed."""

    def __init__(self, encoder: Encoder, given: dict[str, np.ndarray] | None = None) -> None:
        self.encoder, self.given = encoder, given or {}
        self._journal: Journal | None = None

    def journal_in(self, path: Path | None) -> None:
        """From now on keeps new features in this file, and uses those that it holds."""
        identity = path and self.encoder.identity
        self._journal = Journal(path, identity, self.encoder.width) if path and identity else None

    def read(self, texts: Sequence[Text]) -> Encoded:
        names = [Text(text.name) for text in texts]
        return Encoded.of(texts, *np.split(self.of([*names, *texts], len(texts) > FEW), 2))

    def covers(self, texts: Sequence[Text]) -> Coverage:
        """How much of each whole text is read. An empty one lacks nothing."""
        read, cut = self.encoder.covers(self.worded(texts))
        return Coverage(np.where([bool(text.name) for text in texts], read, np.float32(1)), cut)

    def worded(self, texts: Sequence[Text]) -> list[str]:
        return [text.decode() for text in worded(*_parts(texts), self.encoder).numpy()]

    def of(self, texts: Sequence[Text], shown: bool = False) -> np.ndarray:
        """`[n, width]`: the features of the whole texts."""
        read = self.worded(texts)
        found = self._journal.find(read) if self._journal else {}
        found |= {text: self.given[text] for text in read if text in self.given}
        new = [text for text in dict.fromkeys(read) if text not in found]
        for batch, features in self._shown(new) if shown else self.encoder.batches(new):
            found.update(zip(batch, features, strict=True))
            if self._journal:
                self._journal.add(batch, features)
        return np.array([found[text] for text in read], np.float32).reshape(-1, self.encoder.width)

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
