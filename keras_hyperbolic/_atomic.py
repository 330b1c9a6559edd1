"""Writes that either happen whole or leave what was there."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial-"
LOCK = ".writer.lock"

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a name to write a file, or a new folder, under. On success it becomes `path`."""
    path = Path(path).resolve()  # A link stays, and its target is replaced.
    if path.exists():
        check_file(path)
    with naming(path), _staging(path.parent) as staging:
        yield (draft := staging / path.name)
        _flush(staging)
        draft.replace(path)


@contextlib.contextmanager
def replacing_together(folder: Path) -> Iterator[Path]:
    """Yields a folder for files that belong together. On success they replace those in `folder`."""
    with naming(folder), locked(folder), _staging(folder) as staging:
        yield staging
        _flush(staging)
        drafts = list(staging.iterdir())
        for draft in drafts:  # A kill from here on leaves files missing, but none of the old ones.
            (folder / draft.name).unlink(missing_ok=True)
        for draft in drafts:
            draft.replace(folder / draft.name)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds `folder` for one writer, or raises at once. The system frees a killed one's lock."""
    import filelock  # It takes a quarter of a second, and readers need none of it.

    made = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        with naming(folder):
            lock = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise BlockingIOError(
            f"{folder} is being written by another process. Wait for it, or choose another folder."
        ) from None
    with lock:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Folders go only if nothing was written in them.
                (folder / LOCK).unlink()
                for path in made:
                    path.rmdir()


@contextlib.contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Makes a full disk's error name `path`, where it names a draft or nothing."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and PARTIAL in str(error.filename or PARTIAL):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise


def naming_temporary() -> contextlib.AbstractContextManager[None]:
    """`naming` for an unnamed file."""
    return naming(f"a temporary file in {tempfile.gettempdir()}; TMPDIR sets that folder")


@contextlib.contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=parent))
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _flush(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file)


def check_writable(folder: str | os.PathLike[str]) -> None:
    """Raises now if nothing could be written in `folder` later. Leaves nothing behind."""
    folder = Path(folder)
    existing = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
    try:
        with tempfile.TemporaryFile(dir=existing) as probe:
            probe.write(b"\0")
            probe.flush()
    except OSError as error:
        raise OSError(f"Cannot write in {folder}: {error.strerror}.") from None


def check_file(path: str | os.PathLike[str]) -> None:
    """Raises now if the file `path` could not be written later."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    if Path(path).exists() and not Path(path).is_file():
        raise OSError(f"{path} is a device or a pipe. Give the name of a file.")
    check_writable(Path(path).parent)
