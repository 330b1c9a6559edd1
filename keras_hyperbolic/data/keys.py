"""Finds a row by its key, or by another name that only it has."""

import collections
import difflib
import functools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.decoding import printable as printable
from keras_hyperbolic.io.values import as_text, unwrap


class UnknownKeyError(KeyError):
    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote the message.


class KeyIndex:
    """The rows of `keys`. `names` gives some keys other names, which need not be unique."""

    def __init__(self, keys: Sequence[str], names: Mapping[str, Sequence[str]] | None = None):
        self.rows = {key: row for row, key in enumerate(keys)}
        if len(self.rows) < len(keys):
            repeated = collections.Counter(keys).most_common(1)[0][0]
            raise ValueError(f"Expected distinct keys. Received {repeated!r} more than once.")
        self._keys, self._names = keys, names or {}

    @functools.cached_property
    def senses(self) -> dict[str, list[int]]:
        """The rows that each other name may mean."""
        senses = collections.defaultdict(list)
        for key, names in self._names.items():
            for name in names:
                senses[name].append(self.rows[key])
        return dict(senses)

    def spellings(self) -> dict[str, int]:
        """Every string that means one row."""
        return {name: rows[0] for name, rows in self.senses.items() if len(rows) == 1} | self.rows

    def get(self, key: object) -> int | None:
        if isinstance(key, str) and key in self.rows:
            return self.rows[key]
        key = as_key(key)
        rows = [self.rows[key]] if key in self.rows else self.senses.get(key, [])
        return rows[0] if len(rows) == 1 else None

    def __getitem__(self, key: object) -> int:
        if (row := self.get(key)) is not None:
            return row
        key = as_key(key)
        if key in self.senses:
            options = _listed(self._keys[row] for row in self.senses[key][:8])
            raise UnknownKeyError(f"{key!r} is ambiguous. Use a full key, such as {options}.")
        near = difflib.get_close_matches(key, list(self.rows | self.senses), n=3)
        hint = f" Did you mean {_listed(near)}?" if near else ""
        raise UnknownKeyError(f"Unknown key {key!r}.{hint}")


def as_key(value: object) -> str:
    """A string, number, bytes or scalar tensor as a key, which is empty for a missing value."""
    return clean(as_text(value, "key"))


def is_key(value: object) -> bool:
    """Whether `value` is one string or integer, be it Python's, NumPy's or a tensor."""
    return isinstance(unwrap(value, "key"), str | int | np.integer)


def keys_in(query: object) -> Sequence[object] | None:
    """The keys in a list, array or series, or `None` if it holds coordinates, which are floats."""
    if isinstance(query, list | tuple):
        items = query
    elif (array := np.asarray(query)).ndim == 1:
        items = array.tolist()
    else:
        return None
    return items if not items or isinstance(items[0], str) or all(map(is_key, items)) else None


def _listed(keys: Iterable[str]) -> str:
    return " or ".join(map(repr, keys))
