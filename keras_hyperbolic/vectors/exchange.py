"""Vectors to and from the files that other tools read."""

import gzip
import io
import re
import unicodedata
import urllib.parse
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np

from keras_hyperbolic import _atomic, _checks
from keras_hyperbolic.data.keys import printable
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.io import files
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.manifolds import search
from keras_hyperbolic.vectors.table import Vectors

COORDINATES = ("native", "hyperboloid")

# White space and control characters, and a percent sign that would read as an escape.
_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f\ufeff]|%(?=[0-9A-F]{2})")
_ESCAPES = re.compile("(?:%[0-9A-F]{2})+")


def escape(key: str) -> str:
    """Percent-encodes what would split a key in a word2vec file: `a b` becomes `a%20b`."""
    return _UNSAFE.sub(lambda match: urllib.parse.quote(match[0]), key)


def unescape(key: str) -> str:
    """The inverse of `escape`. A key that `escape` cannot have written is left as it is."""
    plain = _ESCAPES.sub(lambda match: urllib.parse.unquote(match[0]), key)
    return plain if escape(plain) == key else key


def coordinates_of(table: Vectors, coordinates: str = "native") -> np.ndarray:
    """The table's rows, or with `"hyperboloid"` its ball points as `(cosh r, direction sinh r)`.

    Negate a query's first coordinate, and its inner product with a row is `-cosh(distance)`.
    """
    if _checks.one_of("coordinates", coordinates, COORDINATES) == "native":
        return table.vectors
    _checks.one_of("geometry", table.geometry, ("poincare",))
    return poincare.to_hyperboloid(poincare.to_polar(table.vectors)) * table.known[:, None]


def save_npz(table: Vectors, path: files.PathLike, coordinates: str = "native") -> None:
    """Writes `keys`, `vectors` (float64) and `known`, which open without pickle."""
    vectors = coordinates_of(table, coordinates)
    with _atomic.replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, keys=np.array(table.keys, str), vectors=vectors, known=table.known)


def save_word2vec(
    table: Vectors, path: files.PathLike, binary: bool = False, coordinates: str = "native"
) -> None:
    """Writes word2vec's format, with keys percent-encoded where they hold white space.

    Text has every digit of float64. Binary is float32, which cannot hold a radius over about 14.
    """
    vectors = coordinates_of(table, coordinates)
    if binary and table.geometry == "poincare" and coordinates == "native":
        single = poincare.project(vectors.astype(np.float32))
        if lost := np.count_nonzero(poincare.radius(vectors) - poincare.radius(single) > 0.5):
            warnings.warn(
                f"{lost:,} points are too deep for the binary format's float32, and are written "
                "nearer the origin. The text format keeps them.",
                stacklevel=2,
            )
        vectors = single
    with _atomic.replacing(path) as draft, _create(draft) as file:
        file.write(b"%d %d\n" % vectors.shape)
        for key, row in zip(table.keys, vectors, strict=True):
            data = (
                row.astype("<f4").tobytes()
                if binary
                else " ".join(map(repr, row.tolist())).encode()
            )
            file.write(b"%s %s\n" % (escape(key).encode(), data))


def save_projector(table: Vectors, folder: files.PathLike, coordinates: str = "native") -> None:
    """Writes a folder for `tensorboard --logdir`. A tab in a key becomes `\\t`, and so on."""
    vectors, folder = coordinates_of(table, coordinates), Path(folder)
    radii = table.radius(table.vectors).tolist()
    with _atomic.replacing(folder / "vectors.tsv") as draft:
        np.savetxt(draft, vectors, "%.17g", "\t")
    with _atomic.replacing(folder / "metadata.tsv") as draft:
        rows = (f"{printable(k)}\t{r:.4f}\n" for k, r in zip(table.keys, radii, strict=True))
        draft.write_bytes(("key\tradius\n" + "".join(rows)).encode())
    with _atomic.replacing(folder / "projector_config.pbtxt") as draft:
        draft.write_text(
            'embeddings {\n  tensor_name: "vectors"\n  tensor_path: "vectors.tsv"\n'
            '  metadata_path: "metadata.tsv"\n}\n'
        )


def load_word2vec(
    path: files.PathLike, geometry: str = "euclidean", encoding: str | None = None
) -> Vectors:
    """Reads word2vec's text or binary format, or text without a header, as GloVe's.

    Args:
        path: The file, which may be compressed.
        geometry: `"poincare"` for gensim's Poincaré vectors, and `"sphere"` for JoSE's.
        encoding: That of the keys, if it is not Unicode or Windows-1252.
    """
    data = files.read_bytes(path)
    entries = _binary_entries(data, str(path), encoding) or _text_entries(data, str(path), encoding)
    keys = [unescape(key) for key, _ in entries]
    vectors = np.array([row for _, row in entries], float)
    try:
        if geometry == "poincare" and np.linalg.norm(vectors, axis=1).max() < 1 + 1e-6:
            vectors = poincare.project(vectors)  # Float32 may have rounded a point onto the edge.
        if geometry != "sphere":
            return Vectors(keys, vectors, geometry)
        known = np.count_nonzero(vectors, axis=1) > 0
        vectors = sphere.normalize(search.checked(vectors, geometry)) * known[:, None]
        return Vectors(keys, vectors, geometry, known=known)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _create(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path, "wb") if path.suffix == ".gz" else path.open("wb")


def _binary_entries(data: bytes, name: str, encoding: str | None) -> list[tuple[str, Any]]:
    """The entries, if `data` is exactly a binary file, and not text that happens to fit."""
    header = re.match(rb"(\d{1,12}) (\d{1,9})\n", data)
    if not header or not int(header[2]):
        return []
    at, size, entries = header.end(), 4 * int(header[2]), []
    if re.fullmatch(
        rb"[^ ]*( +[-+.,\deE]+){%d} *\r?" % min(size // 4, 1 << 20), data[at:].split(b"\n", 1)[0]
    ):
        return []
    for _ in range(int(header[1])):
        space = data.find(b" ", at)
        if space < 0 or space + 1 + size > len(data):
            return []
        entries.append(
            (data[at:space].lstrip(b"\n"), np.frombuffer(data, "<f4", size // 4, space + 1))
        )
        at = space + 1 + size
    if data[at:].strip():
        return []
    decoder = Decoder(encoding)
    keys = ("".join(decoder.chunks(io.BytesIO(key), name)) for key, _ in entries)
    return [(key, row) for key, (_, row) in zip(keys, entries, strict=True)]


def _text_entries(data: bytes, name: str, encoding: str | None) -> list[tuple[str, Any]]:
    count, dim, entries = None, 0, []
    for number, line in enumerate(Decoder(encoding).lines(io.BytesIO(data), name), 1):
        cells = [cell for cell in line.replace("\t", " ").split(" ") if cell]
        if not cells:
            continue
        if (
            not dim
            and len(cells) == 2
            and all(c.isascii() and c.isdecimal() and len(c) < 13 for c in cells)
        ):
            count, dim = map(int, cells)
            continue
        dim = dim or len(cells) - 1
        try:
            row = np.array([cell.replace(",", ".") for cell in cells[1:]], float)
        except ValueError:
            row = np.zeros(0)
        if not dim or len(row) != dim:
            raise ValueError(
                f"{name}, line {number}: expected a key without spaces, and then {dim or 'some'} "
                f"numbers. Found: {line[:60]!r}"
            )
        entries.append((unicodedata.normalize("NFC", cells[0]), row))
    if not entries or count not in (None, len(entries)):
        raise ValueError(f"{name}: expected {count or 'some'} vectors, but found {len(entries)}.")
    return entries
