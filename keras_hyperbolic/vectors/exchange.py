"""Vectors to and from the files that other tools read."""

import bz2
import gzip
import io
import json
import lzma
import re
import urllib.parse
import warnings
import zipfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from keras_hyperbolic._utils import atomic, checks, outputs
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.io import files
from keras_hyperbolic.io.csv_writer import inert
from keras_hyperbolic.io.decoding import printable
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.vectors import word2vec
from keras_hyperbolic.vectors.bands import Bands
from keras_hyperbolic.vectors.coordinates import imported, in_unit_ball, lost_in_float32
from keras_hyperbolic.vectors.table import Vectors

COORDINATES = ("native", "hyperboloid", "bands")
FORMATS = ("npz", "word2vec", "word2vec-binary", "projector")
LONG_KEY = 500

_COMPRESSORS: dict[str, Callable[..., io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}

# White space and control characters, and a percent sign that would read as an escape.
_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f\ufeff]|%(?=[0-9A-F]{2})")
_ESCAPES = re.compile("(?:%[0-9A-F]{2})+")


_PROJECTOR_CONFIG = (
    b'embeddings {\n  tensor_name: "vectors"\n  tensor_path: "vectors.tsv"\n'
    b'  metadata_path: "metadata.tsv"\n}\n'
)


def _is_npz(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = {name.removeprefix("long_") for name in archive.namelist()}
    return names - {"names.npy", "directions.npy", "bands.npy"} == {
        "keys.npy",
        "vectors.npy",
        "known.npy",
    }


def _is_word2vec(path: Path) -> bool:
    with _open(path, "rb") as file:
        size = re.fullmatch(rb"\d+ (\d+)\n", file.readline(40))
        row = file.readline(2**20)
    # A binary row is cut at any byte that happens to be a line feed.
    return bool(size and (not row.isascii() or b"\0" in row or row.count(b" ") == int(size[1])))


def _is_metadata(path: Path) -> bool:
    return outputs.head(path).startswith((b"key\tradius\n", b"key\tradius\tname\n"))


NPZ = outputs.Kind("a file of vectors from `embed` or `export`", _is_npz)
_WORD2VEC = outputs.Kind("a word2vec file", _is_word2vec)
_PROJECTOR: dict[str, Callable[[Path], bool]] = {
    "metadata.tsv": _is_metadata,
    "projector_config.pbtxt": lambda path: (
        outputs.head(path).replace(b"\r", b"") == _PROJECTOR_CONFIG
    ),
    "vectors.tsv": lambda path: _is_metadata(path.with_name("metadata.tsv")),
}


def save(
    table: Vectors, path: files.PathLike, format: str, coordinates: str, sources: Collection[str]
) -> None:
    """Writes a run's table in one of `FORMATS`, but not over any of the run's `sources`."""
    if format == "projector":
        return save_projector(table, path, coordinates)
    outputs.check(path, NPZ if format == "npz" else _WORD2VEC, sources=sources)
    if format == "npz":
        return save_npz(table, path, coordinates)
    return save_word2vec(table, path, format == "word2vec-binary", coordinates)


def escape(key: str) -> str:
    """Percent-encodes what would split a key in a word2vec file: `a b` becomes `a%20b`."""
    return _UNSAFE.sub(lambda match: urllib.parse.quote(match[0]), key)


def unescape(key: str) -> str:
    """The inverse of `escape`. A key that `escape` cannot have written is left as it is."""
    plain = _ESCAPES.sub(lambda match: urllib.parse.unquote(match[0]), key)
    return plain if escape(plain) == key else key


def coordinates_of(table: Vectors, coordinates: str = "native") -> np.ndarray:
    """The table's rows, or its hyperbolic points on the `"hyperboloid"`."""
    if checks.one_of("coordinates", coordinates, COORDINATES) == "native":
        return table.vectors
    if coordinates == "bands":
        raise checks.invalid("coordinates", "'bands' only for the format npz", coordinates)
    unit = in_unit_ball(table.manifold, table.vectors)
    return poincare.to_hyperboloid(poincare.to_polar(unit)) * table.known[:, None]


def save_npz(table: Vectors, path: files.PathLike, coordinates: str = "native") -> None:
    """Writes vectors as a NumPy archive, which `np.load` opens without pickle.

    The archive has the arrays `keys`, `vectors` (float64) and `known`, and any `names`.

    Args:
        table: The `Vectors` to write.
        path: The file. An existing one is replaced only if it is such an archive.
        coordinates: `"native"`; `"hyperboloid"` for hyperbolic points; or `"bands"`, which adds
            the `directions` and `bands` of `kh.vectors.Bands`.
    """
    banded = coordinates == "bands"
    vectors = coordinates_of(table, "native" if banded else coordinates)
    arrays = _text_arrays("keys", table.keys) | {"vectors": vectors, "known": table.known}
    if banded:
        bands = Bands(table)
        arrays |= {"directions": bands.directions, "bands": bands.bands}
    if table.names:
        arrays |= _text_arrays("names", [table.key_index.name(key) for key in table.keys])
    with outputs.writing(path, NPZ) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def save_word2vec(
    table: Vectors, path: files.PathLike, binary: bool = False, coordinates: str = "native"
) -> None:
    """Writes vectors in word2vec's format, which gensim and many other tools read.

    White space in a key is percent-encoded, so `a b` becomes `a%20b`.

    Args:
        table: The `Vectors` to write.
        path: The file, which is compressed if its name ends in `.gz`, `.bz2` or `.xz`. An existing
            one is replaced only if it is a word2vec file.
        binary: Whether to write float32 instead of text with every digit of float64. Points that
            are too far from the origin for float32 then raise a `ValueError`.
        coordinates: `"native"`, or `"hyperboloid"` for hyperbolic points.
    """
    if Path(path).suffix.lower() in (".zip", ".tar", ".tgz", ".zst", ".7z", ".lz4"):
        raise ValueError(f"{path}: the compressed forms are {', '.join(_COMPRESSORS)}.")
    vectors = coordinates_of(table, coordinates)
    if binary and coordinates == "native" and (lost := lost_in_float32(table.manifold, vectors)):
        raise ValueError(
            f"{lost:,} points are too deep for the binary format, whose float32 would move "
            "them. Use the format word2vec or npz, which keep every digit."
        )
    with outputs.writing(path, _WORD2VEC) as draft, _open(draft, "wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for key, row in zip(table.keys, vectors, strict=True):
            data = (
                row.astype("<f4").tobytes()
                if binary
                else " ".join(map(repr, row.tolist())).encode()
            )
            file.write(b"%s %s\n" % (escape(key).encode(), data))


def save_projector(table: Vectors, folder: files.PathLike, coordinates: str = "native") -> None:
    """Writes vectors for TensorBoard's embedding projector: `tensorboard --logdir FOLDER`.

    In the metadata a tab becomes `\\t`, and a key that looks like a formula gets an apostrophe.

    Args:
        table: The `Vectors` to write.
        folder: The folder. Other files in it stay, and one of the same name is never replaced
            unless an earlier export wrote it.
        coordinates: `"native"`, or `"hyperboloid"` for hyperbolic points.
    """
    vectors, folder = coordinates_of(table, coordinates), Path(folder)
    atomic.check_writable(folder)
    for name, matches in _PROJECTOR.items():
        outputs.check(folder / name, outputs.Kind("a file of a projector export", matches))
    radii = table.radius(table.vectors).tolist()
    columns = {"key": table.keys, "radius": [f"{radius:.4f}" for radius in radii]}
    if table.names:
        columns["name"] = [table.key_index.name(key) for key in table.keys]
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    lines = ("\t".join(f"{inert(printable(cell))}" for cell in row) + "\n" for row in rows)
    with atomic.replacing_together(folder) as draft:
        np.savetxt(draft / "vectors.tsv", vectors, "%.17g", "\t")
        (draft / "metadata.tsv").write_bytes("".join(lines).encode())
        (draft / "projector_config.pbtxt").write_bytes(_PROJECTOR_CONFIG)


def load_word2vec(
    path: files.PathLike, geometry: Geometry = "euclidean", encoding: str | None = None
) -> Vectors:
    """Reads vectors in word2vec's text or binary format, or in GloVe's, which has no header.

    Args:
        path: The file, which may be compressed.
        geometry: The space of the vectors: `"poincare"` for gensim's Poincaré vectors, `"sphere"`
            for JoSE's, or a `kh.manifolds.Manifold`.
        encoding: The encoding of the keys. By default it is detected.

    Returns:
        A `Vectors`.
    """
    entries = [(unescape(key), row) for key, row in word2vec.read_entries(path, encoding)]
    rows = word2vec.without_repeats(entries, str(path))
    keys, vectors = list(rows), np.array(list(rows.values()), float)
    try:
        vectors, known = imported(get_manifold(geometry), vectors)
        return Vectors(keys, vectors, geometry, known=known)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _open(path: Path, mode: str) -> io.BufferedIOBase:
    """Opens a file, which is compressed if its name says so."""
    return _COMPRESSORS.get(path.suffix.lower(), open)(path, mode)


def _text_arrays(field: str, texts: Sequence[str]) -> dict[str, np.ndarray]:
    """NumPy pads strings to the longest, so those that are far longer than the rest stand apart."""
    limit = max(LONG_KEY, 10 * np.median([len(text) for text in texts] or [0]))
    long = {row: text for row, text in enumerate(texts) if len(text) > limit}
    if not long:
        return {field: np.array(texts, str)}
    warnings.warn(
        f"{len(long):,} {field} of over {limit:,.0f} characters are shortened in `{field}`. "
        f"`long_{field}` has them whole, as JSON by row.",
        stacklevel=3,
    )
    short = [f"{text[:12]}…{row}" if row in long else text for row, text in enumerate(texts)]
    return {field: np.array(short, str), f"long_{field}": np.array(json.dumps(long).encode())}
