"""Pairs of sentences labelled for inference, in the formats that SNLI and MultiNLI come in."""

from keras_hyperbolic.data.hierarchy import warn_of_near_duplicates
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.schema import Role, Schema, holds_labels, holds_text
from keras_hyperbolic.io.tables import Columns, Reading

_SCHEMA = Schema(
    Role("premise", ("sentence1", "premise", "texta"), holds_text, needed=True),
    Role("hypothesis", ("sentence2", "hypothesis", "textb"), holds_text, needed=True),
    Role("label", ("goldlabel", "label"), holds_labels, needed=True),
    delimiters="\t;,",
)


def read_nli(
    path: PathLike, columns: Columns = None, encoding: str | None = None, sheet: str | None = None
) -> list[tuple[str, str, str]]:
    """Reads `(premise, hypothesis, label)` from any table, less the pairs with the label `-`."""
    table = _SCHEMA.whole(path, Reading(columns, encoding, sheet))
    rows = _SCHEMA.records(table, _SCHEMA.settle(table, columns))
    labelled = [(a, b, label) for _, (a, b, label) in rows if label not in ("-", "", "-1")]
    if not labelled:
        raise ValueError(f"{path} holds no labelled pair. See --columns.")
    warn_of_near_duplicates(sorted({label for _, _, label in labelled}), str(path), "classes")
    return labelled
