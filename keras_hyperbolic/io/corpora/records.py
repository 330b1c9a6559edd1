"""A document a record, be that a JSON object, a `dict` or a row of a data frame."""

import html
from collections.abc import Iterable, Iterator, Mapping

from keras_hyperbolic import _checks
from keras_hyperbolic.io import tables, values
from keras_hyperbolic.io.corpora.document import ROLES, Document, Source
from keras_hyperbolic.io.decoding import clean

Record = Mapping[object, object]

_WIKIEXTRACTOR = {"id", "url", "title", "text"}  # It escapes HTML, even in JSON.


def read(
    records: Iterable[tuple[int, Record]], source: Source, unit: str = "record"
) -> Iterator[Document]:
    """Reads numbered records. The first settles which fields hold the text and the id."""
    fields: dict[str, object] = {}
    for number, record in records:
        try:
            fields = fields or _choose(list(record), source.columns)
            text, *ids = (_cell(record, field) for field in fields.values())
            if ids and not clean(ids[0]):
                raise ValueError("the id is empty")
        except ValueError as error:
            raise ValueError(
                f"{source.name}, {unit} {number}: {error}. Choose among {str(list(record))[:300]} "
                "with --columns TEXT,ID."
            ) from None
        key = clean(ids[0]) if ids else source.key(number)
        yield Document(key, [html.unescape(text) if record.keys() >= _WIKIEXTRACTOR else text])


def named(names: Iterable[object], role: str) -> object | None:
    """The one of `names` that is likeliest to have the role."""
    simple = {tables.simplify(str(name)): name for name in names}
    return next((simple[usual] for usual in ROLES[role] if usual in simple), None)


def _choose(names: list[object], columns: tables.Columns) -> dict[str, object]:
    """The field of the text, and then that of the id, if there is one."""
    if wanted := tables.split_columns(columns):
        if len(wanted) > len(ROLES):
            raise _checks.invalid("columns", "at most the columns text, id", columns)
        return {role: _find(names, one) for role, one in zip(ROLES, wanted, strict=False)}
    text, key = named(names, "text"), named(names, "id")
    others = [name for name in names if name != key]
    if text is None and len(others) != 1:
        raise ValueError("cannot tell which field holds the text")
    return {"text": others[0] if text is None else text} | ({} if key is None else {"id": key})


def _find(names: list[object], wanted: str) -> object:
    """A field by its name, or by its number from 1."""
    spellings = {tables.simplify(name): name for name in names if isinstance(name, str)}
    numbers = {str(number): name for number, name in enumerate(names, 1)}
    return wanted if wanted in names else (numbers | spellings).get(tables.simplify(wanted), wanted)


def _cell(record: Record, field: object) -> str:
    if field not in record:
        raise ValueError(f"there is no field {field!r}")
    try:
        return values.as_text(record[field], str(field))
    except ValueError:
        raise ValueError(f"{field!r} holds no text, but {str(record[field])[:60]}") from None
