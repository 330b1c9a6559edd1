"""The files inside a path: itself, a folder's or an archive's. Nothing is ever unpacked."""

import bz2
import contextlib
import gzip
import io
import itertools
import lzma
import os
import posixpath
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import pipes
from keras_hyperbolic.io.decoding import Decoder, printable

PathLike = str | os.PathLike[str]

MAX_EXPANSION = 200
FREE_EXPANSION = 1 << 28
"""Past this many bytes, an archive may hold at most `MAX_EXPANSION` times its own size."""

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    *(EOFError, NotImplementedError, OSError, UnicodeError),
    *(lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error),
)
_STRAY = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}


@dataclass(frozen=True)
class File:
    """An open file, valid until the next one is asked for."""

    stream: IO[bytes]
    name: str
    """What messages call it."""
    key: str | None
    """Its path within the folder or archive, or `None` if it is the input itself."""
    is_workbook: bool = False

    def text(self, decoder: Decoder, sure: bool = True) -> tuple[str, Iterator[str]]:
        """The start of its text, and all of it in pieces. A workbook has none."""
        chunks = iter(()) if self.is_workbook else decoder.chunks(self.stream, self.name, sure)
        first = next(chunks, "")
        return first, itertools.chain([first], chunks)

    @property
    def suffix(self) -> str:
        """The extension under any compression: `.csv` for `posts.CSV.gz`."""
        stem, suffix = posixpath.splitext(self.name.lower())
        return posixpath.splitext(stem)[1] if suffix in (".gz", ".bz2", ".xz") else suffix


def as_paths(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    """One path or several, as a list. Each can be read again and again, even a pipe's."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(several, Sequence) or not several:
        raise checks.invalid("path", "a path or a list of paths", paths)
    return [pipes.as_path(path) for path in several]


def is_paths(source: Any) -> bool:
    """Whether `source` names files. A list of strings does not: it holds texts."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], os.PathLike)
    return isinstance(source, str | os.PathLike)


def walk(path: PathLike) -> Iterator[File]:
    """Yields the files of `path`: a folder's by name, and an archive's in its own order."""
    path = pipes.as_path(path)
    if not isinstance(path, pipes.Pipe) and not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder.")
    if path.is_dir():
        for inner in sorted(_descendants(path)):
            key = inner.relative_to(path).as_posix()
            if inner.is_file() and not _is_stray(key):
                with inner.open("rb") as raw:
                    yield _member(_decompress(raw, _Budget(inner, raw)), path, key)
        return
    with path.replay() if isinstance(path, pipes.Pipe) else path.open("rb") as raw:
        budget = _Budget(path, raw)
        with budget.reporting_damage():
            if raw.peek(4)[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
                yield from _zip_members(raw, path, budget)
                return
            stream = _decompress(raw, budget)
            if stream.peek(512)[257:263] in (b"ustar\0", b"ustar "):
                yield from _tar_members(stream, path, budget)
            else:
                yield File(stream, str(path), None)


def read_bytes(path: PathLike) -> bytes:
    """The content of one file, which may be compressed or alone in an archive."""
    data = None
    for file in walk(path):
        if data is not None:
            raise ValueError(f"{path}: expected one file, but it holds several.")
        data = file.stream.read()
    return data or b""


def read_lines(path: PathLike, encoding: str | None = None) -> list[str]:
    return list(Decoder(encoding).lines(io.BytesIO(read_bytes(path)), str(path)))


def _descendants(folder: Path) -> Iterator[Path]:
    """Unlike `rglob`, this follows links to folders, except those that lead back up."""
    pending = [(folder, {folder.resolve()})]
    while pending:
        parent, above = pending.pop()
        for path in parent.iterdir():
            if not path.is_dir():
                yield path
            elif not _is_stray(path.name) and path.resolve() not in above:
                pending.append((path, above | {path.resolve()}))


def _zip_members(raw: IO[bytes], path: Path, budget: "_Budget") -> Iterator[File]:
    with zipfile.ZipFile(raw) as archive:
        if "xl/workbook.xml" in archive.namelist():
            raw.seek(0)
            yield File(raw, str(path), None, is_workbook=True)
            return
        if "[Content_Types].xml" in archive.namelist():
            raise ValueError(f"{path} is an Office document. Save it as CSV or plain text.")
        for info in archive.infolist():
            if not info.is_dir() and not _is_stray(info.filename):
                if info.flag_bits & 1:
                    raise ValueError(f"{path}: {info.filename!r} is encrypted.")
                stream = _decompress(_Metered(archive.open(info), budget), budget)
                yield _member(stream, path, info.filename)


def _tar_members(stream: IO[bytes], path: Path, budget: "_Budget") -> Iterator[File]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for info in archive:
            if info.isfile() and not _is_stray(info.name):
                member = _decompress(_Metered(archive.extractfile(info), budget), budget)
                yield _member(member, path, info.name)


def _decompress(raw: Any, budget: "_Budget") -> io.BufferedReader:
    stream = io.BufferedReader(raw)
    head = stream.peek(8)
    for magic, opener in _OPENERS.items():
        if head.startswith(magic):
            return io.BufferedReader(_Metered(opener(stream), budget))
    return stream


def _is_stray(key: str) -> bool:
    parts = [part for part in key.lower().split("/") if part not in (".", "..")]
    return any(p.startswith((".", "~$")) or p.endswith("~") or p in _STRAY for p in parts)


def _member(stream: IO[bytes], parent: Path, key: str) -> File:
    """A file of a folder or archive, whose name may hold any bytes."""
    text = key.encode(errors="surrogateescape").decode(errors="backslashreplace")
    spelling = unicodedata.normalize("NFC", PurePosixPath(text).as_posix())
    return File(stream, printable(f"{parent}/{key}"), spelling, key.lower().endswith(".xlsx"))


class _Budget:
    """How much more one file on disk may expand."""

    def __init__(self, path: Path, raw: IO[bytes]) -> None:
        self.path = path
        self.left = max(FREE_EXPANSION, MAX_EXPANSION * os.fstat(raw.fileno()).st_size)

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise ValueError(
                f"{self.path} expands to over {MAX_EXPANSION} times its size. If that is meant, "
                "unpack it and pass the result."
            )

    @contextlib.contextmanager
    def reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ValueError(f"{self.path} is damaged or cut short: {error}") from None


class _Metered(io.RawIOBase):
    def __init__(self, stream: Any, budget: _Budget) -> None:
        self._stream, self._budget = stream, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._budget.reporting_damage():
            data = self._stream.read(len(buffer))
        self._budget.spend(len(data))
        buffer[: len(data)] = data
        return len(data)
