"""Standard input and named pipes, which give their bytes only once."""

import contextlib
import functools
import io
import os
import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from typing import IO

from keras_hyperbolic._utils import atomic

STANDARD_INPUT = Path("-")


class Pipe(type(Path())):  # type: ignore[misc]
    """The path of a pipe. It keeps what came in a temporary file, so readers may look twice."""

    def replay(self) -> io.BufferedReader:
        """All that the pipe gave, from its start."""
        stream = os.fdopen(os.dup(self._spool.fileno()), "rb")
        stream.seek(0)
        return stream

    @functools.cached_property
    def _spool(self) -> IO[bytes]:
        spool = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the path)
        weakref.finalize(self, spool.close)
        with self._open_source() as source, atomic.naming_temporary():
            shutil.copyfileobj(source, spool)
            spool.flush()
        return spool

    def _open_source(self) -> contextlib.AbstractContextManager[IO[bytes]]:
        return (
            contextlib.nullcontext(sys.stdin.buffer) if self == STANDARD_INPUT else self.open("rb")
        )


def as_path(path: str | os.PathLike[str]) -> Path:
    """A `Pipe` for a pipe or `-`, and a plain `Path` for the rest."""
    if isinstance(path, Pipe):
        return path
    plain = Path(path)
    is_input = plain in (STANDARD_INPUT, Path("/dev/stdin")) and not plain.is_file()
    return Pipe(plain) if is_input or plain.is_fifo() else plain
