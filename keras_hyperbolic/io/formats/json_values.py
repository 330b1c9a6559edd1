"""JSON's values, and the fields that its records may have."""

import json
import re
from collections.abc import Iterable
from typing import TypeAlias

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.tables import simplify

Json: TypeAlias = "str | bool | list[Json] | dict[str, Json] | None"
"""Numbers stay as they are written, so that the id `1.10` is not `1.1`."""
Object: TypeAlias = dict[str, Json]

_SURROGATE = re.compile(r"\\ud[89a-f]", re.I)


def parse(source: Source) -> Json:
    """The document; or a list of them, if there are several as in JSON Lines."""

    def as_object(pairs: list[tuple[str, Json]]) -> Object:
        if len(found := dict(pairs)) < len(pairs):
            repeated = next(key for key, _ in pairs if found.pop(key, found) is found)
            raise source.error(f"an object has the key {repeated[:100]!r} twice.")
        return found

    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=as_object
    )
    documents: list[Json] = []
    end = 0
    try:
        while (start := source.past_comments(end)) < len(source.text):
            document, end = decoder.raw_decode(source.text, start)
            documents.append(document)
        if _SURROGATE.search(source.text):
            json.dumps(documents, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise source.error(f"not valid JSON: {error.msg}.", error.lineno) from None
    except UnicodeEncodeError:
        raise source.error("a string has half of a surrogate pair, which is no text.") from None
    except RecursionError:
        raise source.error("brackets nest over Python's limit, of about 1,000 levels.") from None
    return documents[0] if len(documents) == 1 else documents


def fields(record: Object) -> Object:
    """A record whose fields are spelled as `titles` has them."""
    return {simplify(field): value for field, value in record.items()}


def text(value: Json) -> str:
    """A string or a number; the id or the name of a record that stands for one; else empty."""
    if isinstance(value, dict):
        return first(fields(value), (*titles.ANY_ID, *titles.ANY_NAME, "en"))
    return clean(value) if isinstance(value, str) else ""


def first(record: Object, wanted: Iterable[str]) -> str:
    """The first of these fields that holds text, or English among texts by language."""
    values = (record[field] for field in wanted if field in record)
    found = (value.get("en") if isinstance(value, dict) else value for value in values)
    return next((clean(value) for value in found if isinstance(value, str) and value), "")


def items(value: Json) -> list[Json]:
    """A list's items. Any other value is the only item, unless it is null."""
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: Json) -> list[Object]:
    """A list's items if all are objects, and else none."""
    found = [item for item in items(value) if isinstance(item, dict)]
    return found if isinstance(value, list) and len(found) == len(value) else []
