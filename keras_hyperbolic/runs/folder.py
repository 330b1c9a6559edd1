"""The run folder.

`run.json` names a subfolder that holds the content. A save writes a new subfolder, and then
replaces `run.json`, so that one rename switches from the old run to the new.
"""

import contextlib
import json
import re
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from keras_hyperbolic._utils import atomic, outputs
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.runs import checksums
from keras_hyperbolic.runs.checksums import StoredFile

T = TypeVar("T")

FORMAT_VERSION = 4
MANIFEST = "run.json"
CHECKPOINT = "checkpoint.npz"

_FORMAT = "keras_hyperbolic run"
_CONTENT = re.compile(r"content-(\d+)")
_DAMAGE = (
    *(AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError),
    *(tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


class Stored(NamedTuple):
    """A run's manifest, and its files by name."""

    folder: Path
    manifest: Config
    files: dict[str, StoredFile]


def is_finished(folder: Path) -> bool:
    """Whether `folder` has our manifest, even one that is cut short."""
    manifest = folder / MANIFEST
    return manifest.is_file() and _FORMAT.encode() in manifest.read_bytes()[:100]


def locked(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Refuses any other writer to `folder` meanwhile. Readers take no lock."""
    _check_folder(folder)
    return atomic.locked(folder)


def check_output(folder: Path, overwrite: bool) -> None:
    """Raises unless a run can be written to `folder` without destroying anything unasked."""
    _check_folder(folder)
    if is_finished(folder):
        if not overwrite:
            raise FileExistsError(f"{folder} holds a finished run. Replace it with --overwrite.")
    elif folder.exists() and not _is_unfinished(folder):
        raise FileExistsError(f"{folder} is not empty, and is not a run. Choose another folder.")


def write(
    folder: Path, manifest: Config, writers: Mapping[str, Callable[[Path], object]]
) -> Stored:
    """Saves a run, each of whose files has its writer. Hold the lock, and call `check_output`."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers = [int(m[1]) for p in folder.iterdir() if (m := _CONTENT.fullmatch(p.name))]
    last = max(numbers, default=0)
    content = folder / f"content-{last + 1}"
    with atomic.replacing(content) as draft:
        draft.mkdir()
        for name, writer in writers.items():
            with atomic.naming(content / name):
                writer(draft / name)
        atomic.copy_modes(folder / f"content-{last}", draft)
    files = {name: StoredFile.of(content / name) for name in sorted(writers)}
    head = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "content": content.name,
        "files": {name: file.size for name, file in files.items()},
        "sha256": {name: file.sha256 for name, file in files.items()},
    }
    with atomic.replacing(folder / MANIFEST) as draft:
        draft.write_bytes(checksums.sealed(head | manifest))
    for path in folder.iterdir():
        if path != content and _is_ours(path):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    return Stored(folder, head | manifest, files)


def read(folder: Path, make: Callable[[Stored], T]) -> T:
    """What `make` makes of a run, after checking that it is whole."""
    while True:
        data = _manifest_bytes(folder)
        try:
            return make(_verified(folder, data))
        except ValueError:
            if _manifest_bytes(folder) == data:  # Or else a save has just replaced the run.
                raise


@contextlib.contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if cause := atomic.lack_of_room(error):  # Keras unpacks a large model before reading it.
            raise OSError(
                f"There is no room to unpack {path}: {cause.strerror}. Free some space in "
                f"{path.parent} or in {tempfile.gettempdir()}, which TMPDIR sets."
            ) from None
        if isinstance(error, PermissionError):
            raise
        raise ValueError(f"{path} is truncated or damaged: {error}") from error


def _check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file. A run needs a folder.")
    atomic.check_writable(folder)
    outputs.check_outside_runs(folder)


def _manifest_bytes(folder: Path) -> bytes:
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder}: no such run folder.")
    if not (folder / MANIFEST).is_file():
        if (folder / CHECKPOINT).exists():
            raise ValueError(f"{folder} is unfinished. Repeat its train command with --resume.")
        raise ValueError(f"{folder} is not a run: it has no {MANIFEST}.")
    return (folder / MANIFEST).read_bytes()


def _verified(folder: Path, data: bytes) -> Stored:
    with reporting_damage(folder / MANIFEST):
        manifest = json.loads(data)
        newer = manifest["format_version"] > FORMAT_VERSION
    if newer:
        raise ValueError(
            f"{folder} has the newer format {manifest['format_version']}, and this release reads "
            f"up to {FORMAT_VERSION}. Upgrade keras-hyperbolic."
        )
    with reporting_damage(folder / MANIFEST):
        files = _listed_files(folder.absolute(), manifest, data)
    with reporting_damage(folder):
        for file in files.values():
            file.verified()
    return Stored(folder, manifest, files)


def _listed_files(folder: Path, manifest: Config, data: bytes) -> dict[str, StoredFile]:
    has_checksums = manifest["format_version"] != 1 or manifest.keys() & {"checksum", "sha256"}
    if has_checksums and not checksums.is_sealed(data, manifest.get("checksum", "")):
        raise ValueError("it does not match its checksum")
    if not _CONTENT.fullmatch(content := manifest["content"]):
        raise ValueError(f"its content cannot be in {content!r}")
    sums = manifest.get("sha256", {})
    return {
        name: StoredFile(folder / content / Path(name).name, size, sums.get(name))
        for name, size in manifest["files"].items()
    }


def _is_unfinished(folder: Path) -> bool:
    """Whether `folder` has our checkpoint, or nothing but what a stopped save left."""
    harmless = (".DS_Store", atomic.LOCK)
    leftovers = (_is_ours(path) or path.name in harmless for path in folder.iterdir())
    return _is_ours(folder / CHECKPOINT) or all(leftovers)


def _is_ours(path: Path) -> bool:
    """Whether a save or a checkpoint wrote `path`. Nothing else is ever deleted."""
    if path.is_symlink():
        return False
    if path.name == CHECKPOINT:
        return outputs.is_checkpoint(path)
    if _CONTENT.fullmatch(path.name):
        return (path / "tables.npz").is_file() and (path / "data.json").is_file()
    return path.name.startswith(atomic.PARTIAL)
