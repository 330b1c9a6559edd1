"""The rule for outputs: a file is replaced only if it is an earlier output of the same kind."""

import contextlib
import csv
import hashlib
import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from keras_hyperbolic._utils import atomic

PathLike = str | os.PathLike[str]

_RUN_FILE = re.compile(r"run\.json|checkpoint\.npz|content-\d+", re.IGNORECASE)


class Kind(NamedTuple):
    """A kind of file that we write: its name in a message, and a test of whether a file is one."""

    name: str
    matches: Callable[[Path], bool]


# Matplotlib signs each of its formats, at a place that differs between them.
PICTURE = Kind("a picture from `plot`", lambda path: b"Matplotlib" in path.read_bytes())
PAGE = Kind("a page from `plot`", lambda path: b"'none'; script-src 'sha256-" in head(path))


def table(name: str, *columns: str) -> Kind:
    """A CSV file that starts with the first two `columns`, and has no column but those listed."""

    def matches(path: Path) -> bool:
        header = next(csv.reader([head(path).decode("utf-8-sig", "replace").splitlines()[0]]))
        return header[:2] == list(columns[:2]) and set(header) <= set(columns)

    return Kind(name, matches)


def head(path: Path, size: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def check(
    path: PathLike, kind: Kind, inputs: Iterable[object] = (), sources: Collection[str] = ()
) -> None:
    """Raises unless a file of `kind` can be written at `path` without any loss.

    Args:
        path: The output.
        kind: What will be written there.
        inputs: The command's arguments. Those that name files or folders are protected.
        sources: The `marks` of the files that the run was trained on.
    """
    atomic.check_file(path)
    check_outside_runs(path)
    if not (target := Path(path)).exists():
        return
    places = [target, *target.resolve().parents]
    if any(given.samefile(place) for given in _existing(inputs) for place in places):
        reason = "is an input of this command"
    elif set(marks([target])) & set(sources):
        reason = "is a file that the run was trained on"
    elif not os.access(target, os.W_OK):
        reason = "is read-only"
    elif not is_replaceable(target, kind):
        reason = f"exists, and is not {kind.name}"
    else:
        return
    raise FileExistsError(f"{path} {reason}. Choose another name for the output.")


def check_outside_runs(path: PathLike) -> None:
    """Raises if `path` is, or lies in, one of the names that a run folder keeps for itself."""
    whole = Path(path).resolve()
    for part in (whole, *whole.parents):
        if _RUN_FILE.fullmatch(part.name) and _is_run(part.parent):
            raise FileExistsError(
                f"{path} belongs to the run {part.parent}. Choose another name for the output."
            )


def is_replaceable(path: Path, kind: Kind) -> bool:
    """Whether `path` is missing, empty or a file of `kind`."""
    try:
        return not path.exists() or not path.stat().st_size or kind.matches(path)
    except (OSError, ValueError, LookupError, EOFError, csv.Error, zipfile.BadZipFile):
        return False


@contextlib.contextmanager
def writing(path: PathLike, kind: Kind) -> Iterator[Path]:
    """Checks `path`, and yields the name of a draft that replaces it on success."""
    check(path, kind)
    with atomic.replacing(path) as draft:
        yield draft


def marks(inputs: Iterable[object]) -> list[str]:
    """Hashes by which to know the files among `inputs` again, after an edit or after a move.

    A run stores these rather than the paths, which would travel with it to other people.
    """
    facts = []
    for path in filter(Path.is_file, _existing(inputs)):
        path, status = path.resolve(), path.stat()
        facts += [str(path), f"{path.name}/{status.st_size}/{status.st_mtime_ns}"]
    return [hashlib.sha256(os.fsencode(fact)).hexdigest()[:16] for fact in facts]


def _existing(inputs: Iterable[object]) -> Iterator[Path]:
    """The paths among some arguments. In a list, a string is a text and only a `Path` is one."""
    for given in inputs:
        if isinstance(given, list | tuple):
            yield from _existing(item for item in given if isinstance(item, os.PathLike))
        elif isinstance(given, str | os.PathLike) and os.path.exists(given):  # noqa: PTH110
            yield Path(given)


def _is_run(folder: Path) -> bool:
    """Whether `folder` has a run's manifest, or a checkpoint whose run has not finished."""
    manifest, checkpoint = folder / "run.json", folder / "checkpoint.npz"
    if manifest.is_file():
        return b"keras_hyperbolic run" in head(manifest, 100)
    return is_checkpoint(checkpoint)


def is_checkpoint(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "keras_hyperbolic.npy" in archive.namelist()
