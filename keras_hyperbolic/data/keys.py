"""Finds a row by its key, or by another name that only it has, in any letter case."""

import collections
import difflib
import functools
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from keras_hyperbolic.io.decoding import clean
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

    @functools.cached_property
    def _folded(self) -> dict[str, list[int]]:
        """The rows that each key or name may mean, once it is folded."""
        folded = collections.defaultdict(list)
        for row, key in enumerate(self._keys):
            for spelling in {fold(name) for name in (key, *self._names.get(key, ()))}:
                folded[spelling].append(row)
        return dict(folded)

    def spellings(self) -> dict[str, int]:
        """Every string that means one row as it stands."""
        return _unambiguous(self.senses) | self.rows

    def folded_spellings(self) -> dict[str, int]:
        """What a string that is none of the `spellings` may `fold` to, and mean one row."""
        return _unambiguous(self._folded)

    def name(self, key: str) -> str:
        """What to call a key: its main name, or else itself."""
        return (self._names.get(key) or [key])[0]

    def get(self, key: object, exact: bool = False) -> int | None:
        if isinstance(key, str) and key in self.rows:
            return self.rows[key]
        rows = self._meanings(as_key(key), exact)
        return rows[0] if len(rows) == 1 else None

    def __getitem__(self, key: object) -> int:
        if (row := self.get(key)) is not None:
            return row
        key = as_key(key)
        if rows := self._meanings(key):
            options = _listed(self._keys[row] for row in rows[:8])
            raise UnknownKeyError(f"{key!r} is ambiguous. Use a full key, such as {options}.")
        raise UnknownKeyError(f"Unknown key {key!r}.{self.suggestion(key)}")

    def suggestion(self, key: str) -> str:
        """A sentence with the keys and names that are spelled most like `key`, if any are."""
        near = difflib.get_close_matches(fold(key), self._folded, n=3)
        return f" Did you mean {_listed(map(self._as_written, near))}?" if near else ""

    def _as_written(self, folded: str) -> str:
        key = self._keys[self._folded[folded][0]]
        return next(name for name in (key, *self._names.get(key, ())) if fold(name) == folded)

    def _meanings(self, key: str, exact: bool = False) -> list[int]:
        """A key goes before a name, and a name before another letter case."""
        rows = [self.rows[key]] if key in self.rows else self.senses.get(key, [])
        return rows if rows or exact else self._folded.get(fold(key), [])


def fold(name: str) -> str:
    """One spelling for names that differ in letter case, or in `_` for a space."""
    return name.casefold().replace("_", " ")


def warn_unanswered(keys: Sequence[object], index: KeyIndex) -> None:
    """One warning for the `keys` of a batch that could not be looked up."""
    try:
        index[keys[0]]
        reason = f"{keys[0]!r} has no vector."
    except UnknownKeyError as error:
        reason = str(error)
    warnings.warn(f"{len(keys):,} of the queries got an empty answer. {reason}", stacklevel=4)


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


def _unambiguous(senses: Mapping[str, list[int]]) -> dict[str, int]:
    return {name: rows[0] for name, rows in senses.items() if len(rows) == 1}


def _listed(keys: Iterable[str]) -> str:
    return " or ".join(map(repr, keys))
