"""Writes that either happen whole or leave what was there."""

import contextlib
import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial-"
LOCK = ".writer.lock"

_DRAFTS = "keras-hyperbolic-drafts"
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
        copy_modes(path, draft)
        draft.replace(path)


@contextlib.contextmanager
def replacing_together(folder: Path) -> Iterator[Path]:
    """Yields a folder for files that belong together. On success they replace those in `folder`."""
    with naming(folder), locked(folder), _staging(folder) as staging:
        yield staging
        _flush(staging)
        copy_modes(folder, staging)
        drafts = sorted(staging.iterdir())
        for draft in drafts[::-1]:  # A kill from here on leaves files missing, but never a mixture.
            (folder / draft.name).unlink(missing_ok=True)
        for draft in drafts:
            draft.replace(folder / draft.name)


def copy_modes(old: Path, new: Path) -> None:
    """Gives `new`, and each file in it, the permissions of the one that it will replace."""
    for path in [*new.glob("*"), new]:
        if (before := old / path.relative_to(new)).exists():
            shutil.copymode(before, path)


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


def lack_of_room(error: BaseException | None) -> OSError | None:
    """The error of a full disk or quota, if `error` is one or was raised while handling one."""
    while error is not None and not (isinstance(error, OSError) and error.errno in _NO_ROOM):
        error = error.__cause__ or error.__context__
    return error


@contextlib.contextmanager
def scratch(output: Path) -> Iterator[Path]:
    """A folder for the work on `output`, which the same command finds again if it is stopped.

    The next command that writes anything else beside it clears it away.
    """
    import filelock

    name = hashlib.sha256(os.fsencode(output.name)).hexdigest()[:16]
    (staging := output.parent / f"{PARTIAL}{name}").mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(staging / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise BlockingIOError(f"{output} is being written by another process.") from None
    with lock:
        (staging / _DRAFTS).mkdir(exist_ok=True)
        _clear_leftovers(output.parent)
        try:
            yield staging / _DRAFTS
        except Exception:
            shutil.rmtree(staging, ignore_errors=True)
            raise
        shutil.rmtree(staging, ignore_errors=True)


@contextlib.contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    """A folder for drafts. Its lock tells other writers that it is in use."""
    import filelock

    parent.mkdir(parents=True, exist_ok=True)
    _clear_leftovers(parent)
    staging = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=parent))
    try:
        with filelock.FileLock(staging / LOCK):
            (staging / _DRAFTS).mkdir()
            yield staging / _DRAFTS
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _clear_leftovers(parent: Path) -> None:
    """A folder has drafts only once it is locked, so one with a free lock is a killed writer's."""
    import filelock

    for drafts in parent.glob(f"{PARTIAL}*/{_DRAFTS}"):
        with contextlib.suppress(OSError), filelock.FileLock(drafts.parent / LOCK, blocking=False):
            shutil.rmtree(drafts.parent)


def _flush(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file() and os.access(path, os.W_OK):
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
