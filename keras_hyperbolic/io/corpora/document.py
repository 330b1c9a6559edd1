"""What the readers of corpora take and give."""

from collections.abc import Iterable
from typing import NamedTuple


class Document(NamedTuple):
    """A key, and text in pieces that must be read before the next document is."""

    key: str
    pieces: Iterable[str]


class Source(NamedTuple):
    """Where documents come from."""

    name: str
    """What messages call it."""
    prefix: str = ""
    """What tells its numbered documents from those of other files."""

    def key(self, number: int) -> str:
        """The key of a document that has no id."""
        return f"{self.prefix}{number}"
