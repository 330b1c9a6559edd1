"""What the readers of corpora take and give."""

from collections.abc import Iterable
from typing import NamedTuple

from keras_hyperbolic.io.tables import Columns

ROLES = {
    "text": ("text", "body", "content", "document", "sentence", "review", "message", "abstract"),
    "id": ("id", "key", "docid", "documentid", "postid", "uuid", "name", "filename"),
}
"""The usual names of the columns or fields, from the likeliest down."""


class Document(NamedTuple):
    """A key, and text in pieces that must be read before the next document is."""

    key: str
    pieces: Iterable[str]


class Source(NamedTuple):
    """Where documents come from."""

    name: str
    """What messages call it."""
    columns: Columns = None
    prefix: str = ""
    """What tells its numbered documents from those of other files."""

    def key(self, number: int) -> str:
        """The key of a document that has no id."""
        return f"{self.prefix}{number}"
