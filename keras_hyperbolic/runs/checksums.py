"""SHA-256 over a run's files, and over the manifest that lists them."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple, Self

from keras_hyperbolic._utils.typing import Config


class StoredFile(NamedTuple):
    """A file as it was saved. Format 1 has sizes alone."""

    path: Path
    size: int
    sha256: str | None

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(path.absolute(), path.stat().st_size, _sha256(path))

    def verified(self) -> Path:
        """The path, if the file is still what was saved."""
        if not self.path.is_file():
            raise ValueError(f"{self.path.name} is missing")
        if (found := self.path.stat().st_size) != self.size:
            raise ValueError(f"{self.path.name} has {found:,} bytes of {self.size:,}")
        if self.sha256 is not None and _sha256(self.path) != self.sha256:
            raise ValueError(f"{self.path.name} does not match its checksum")
        return self.path


def sealed(manifest: Config) -> bytes:
    """The manifest as JSON, with the `checksum` that this very text has when that is empty."""

    def text(checksum: str) -> bytes:
        return json.dumps(manifest | {"checksum": checksum}, indent=2).encode() + b"\n"

    return text(hashlib.sha256(text("")).hexdigest())


def is_sealed(data: bytes, checksum: str) -> bool:
    blank = data.replace(b"\r\n", b"\n").replace(checksum.encode(), b"")  # Git may add the CRs.
    return hashlib.sha256(blank).hexdigest() == checksum


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unchanged(file: StoredFile) -> Path:
    """The path of a loaded run's file, unless the file now belongs to another run."""
    try:
        return file.verified()
    except ValueError:
        raise ValueError(
            f"{file.path} has changed or gone since its run was loaded. Load the run again."
        ) from None
