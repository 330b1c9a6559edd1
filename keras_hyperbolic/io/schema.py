"""What one use of a table needs of it, and which columns hold that.

`--columns` comes first, then the columns' names, and then their values. Where two readings remain,
the error has the flag that settles it.
"""

import logging
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import files, records, tables
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.tables import Columns, Reading, Table, simplify

log = logging.getLogger(__name__)

Roles = dict[str, tuple[int, ...]]
"""The columns of each role that a table has."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_ENGLISH = {"en", "eng", "english"}
_LANGUAGES = {*_ENGLISH, "us", "gb", "de", "fr", "es", "it", "nl", "pt"}
_TOKEN = re.compile(r"[!-~]*(\d|://|@)[!-~]*|[\W\d]+")  # A code, an address or a date.
_SERIAL = re.compile(r"\d{1,30}|(?=.*\d)(?=.*[^\W\d_])[\w./#-]{2,40}")  # 1001, or INV-7.
_NUMBERED = re.compile(r"(no|nr|num|number|#)\W*$", re.I)
_CLEAR_LEAD = 3


def holds_anything(cells: list[str]) -> float:
    return float(any(cells))


def holds_numbers(cells: list[str]) -> float:
    return float(2 * sum(to_number(cell) is not None for cell in cells) > len(cells))


def holds_ids(cells: list[str]) -> float:
    """An id does not repeat."""
    ids = list(filter(None, cells))
    return float(0 < len(set(ids)) == len(ids))


def holds_text(cells: list[str]) -> float:
    """The characters of distinct text in a row, on average. Codes count for next to nothing."""
    texts = (cell for cell in set(cells) if cell and to_number(cell) is None)
    sizes = (0.01 if len(x) < 500 and _TOKEN.fullmatch(x) else len(x) for x in texts)
    return sum(sizes) / max(1, len(cells))


def holds_labels(cells: list[str]) -> float:
    """How often a value comes, on average."""
    return sum(map(bool, cells)) / max(1, len(set(cells) - {""}))


class Role(NamedTuple):
    """One thing that is read from each row."""

    name: str
    titles: Sequence[str] = ()
    """Its usual names, simplified, from the likeliest down. `*id` is any that ends in that word."""
    fit: Callable[[list[str]], float] = holds_anything
    """How well a column's cells suit it. 0 rules the column out."""
    needed: bool = False
    hints: Sequence[str] = ()
    """Names that it may have, but that settle nothing if another column fits much better."""
    joiner: str = " "
    """What stands between its cells, if it has several columns."""
    takes_all: bool = False
    """Whether it takes every column that has one of its titles."""


TEXT_TITLES = (
    *("text", "body", "content", "document", "sentence", "review", "message", "abstract"),
    *("utterance", "query", "example", "tweet"),
)
ID_TITLES = ("id", "uniqueid", "key", "docid", "documentid", "postid", "uuid", "sku", "*id")


class Schema:
    """The roles of one use of a table, in the order in which `flag` takes their columns.

    >>> text = Role("text", TEXT_TITLES, holds_text, needed=True)
    >>> schema = Schema(text, Role("id", ID_TITLES, holds_ids))
    >>> (table,) = schema.tables([{"ticket_id": 7, "mood": "sad", "body": "It is broken"}])
    >>> list(schema.records(table, schema.settle(table)))
    [(1, ['It is broken', '7'])]
    """

    def __init__(
        self,
        *roles: Role,
        flag: str = "--columns",
        delimiters: str = "\t;,|",
        others: Sequence[str] = (),
    ) -> None:
        self.roles, self.flag, self.delimiters = roles, flag, delimiters
        self._names = {*others, *(name for role in roles for name in (*role.titles, *role.hints))}

    def knows(self, name: str) -> bool:
        """Whether a cell is a usual name for one of its columns, or one of the `others`."""
        found = self._names.intersection(spellings(name)) if len(name) < 100 else ()
        return any(x[0] != "*" or len(name.split()) < 3 for x in found)

    def tables(self, source: Any, reading: Reading | None = None) -> Iterator[Table]:
        """The tables in files, folders or archives, or the one in records or a data frame."""
        reading = reading or Reading()
        if not files.is_paths(source):
            items = records.items(source, "texts", tables.asked_or(self.knows, reading))
            yield tables.from_records(enumerate(items, 1), "The records", self.knows, reading)
            return
        for path in files.as_paths(source):
            for file in files.walk(path):
                yield from tables.from_file(file, self.knows, reading, self.delimiters)

    def whole(self, source: Any, reading: Reading) -> Table:
        """The one table in a file, with all its rows in its head and no titles or footnotes."""
        found = None
        for table in self.tables(source, reading):
            table.drop_margins()
            if found is not None and found.header != table.header:
                raise ValueError(f"{table.name} has other columns than {found.name}.")
            found = table if found is None else replace(found, head=found.head + table.head)
        if found is None:
            raise ValueError(f"{source} holds no file.")
        return found

    def given(self, table: Table, columns: Columns) -> Roles:
        """The columns that the user names. `a+b` gives one role both."""
        wanted = tables.split_columns(columns)
        if len(wanted) > len(self.roles):
            raise checks.invalid("columns", f"at most {self._usage()} for {table.name}", columns)
        return self.in_order([table.joined(name) if name else () for name in wanted])

    def in_order(self, columns: Sequence[tuple[int, ...]]) -> Roles:
        return {role.name: some for role, some in zip(self.roles, columns, strict=False) if some}

    def titled(self, table: Table, found: Mapping[str, tuple[int, ...]]) -> Roles:
        """Adds to the roles that are `found` those that the titles of the other columns show."""
        roles = dict(found)
        for role in self.roles:
            self._by_titles(table, roles, role, role.titles)
        return roles

    def settle(
        self,
        table: Table,
        columns: Columns = None,
        found: Mapping[str, tuple[int, ...]] | None = None,
    ) -> Roles:
        """Gives each role its columns, and says which. The caller's own evidence is in `found`."""
        if not table.head:
            raise ValueError(f"{table.name} holds no rows.")
        roles = self.given(table, columns) if columns else dict(found or {})
        needed = [role for role in self.roles if role.needed]
        for role in needed:
            self._by_titles(table, roles, role, role.titles)
        for role in needed:
            self._by_titles(table, roles, role, role.hints)
        roles = roles if columns else self.titled(table, roles)
        self._by_values(table, roles, [role for role in needed if role.name not in roles])
        for role in () if columns else self.roles:
            self._by_titles(table, roles, role, role.hints)
        roles |= {} if columns else self._serial_ids(table, roles)
        read = {role.name: roles.get(role.name, ()) for role in self.roles}
        log.info("%s: %s", table.name, table.account(read))
        return roles

    def records(self, table: Table, roles: Roles) -> Iterator[Row]:
        """Each row's line, and its text for each role."""
        parts = [(role.joiner, roles.get(role.name, ())) for role in self.roles]
        strict = [i for i, x in enumerate(self.roles) if x.fit in (holds_ids, holds_labels)]
        seen = set[str]()
        for line, cells in table.rows:
            table.check_width(line, cells)
            if "serial" in roles:  # Only the first rows have shown that they differ.
                key = f"{cells[0]}:{line}" if not cells[0] or cells[0] in seen else cells[0]
                seen.add(key)
                cells = [key, *cells[1:]]
            texts = [
                joiner.join([cells[c] for c in columns if c < len(cells) and cells[c]])
                for joiner, columns in parts
            ]
            for i in strict:
                if texts[i] in tables.ERRORS:
                    table.check_values(parts[i][1], [(line, cells)])
            if texts[0] or not len(cells) == 1 < table.width:
                yield line, texts
            else:
                log.info("%s, line %d: skipped the note %r", table.name, line, cells[0][:60])

    def flag_for(self, table: Table, roles: Roles) -> str:
        """The flag that asks for this reading."""
        return f"{self.flag} {shlex.quote(table.flag(roles.get(x.name, ()) for x in self.roles))}"

    def refusal(self, table: Table, roles: Roles) -> ValueError:
        """The error for a table that nothing settles. It suggests the likeliest reading."""
        missing = [role for role in self.roles if role.needed and role.name not in roles]
        roles = dict(roles)
        for role in missing:
            if fits := _fits(table, roles, role):
                roles[role.name] = (max(fits, key=fits.__getitem__),)
        line, cells = table.head[0]
        example = self.flag_for(table, roles | self._serial_ids(table, roles))
        return table.error(
            line,
            f"cannot tell which of {str(table.header or cells)[:300]} holds the "
            f"{' and the '.join(role.name for role in missing)}. Give {self.flag} {self._usage(3)}"
            + (f", such as {example}." if all(role.name in roles for role in missing) else "."),
        )

    def _serial_ids(self, table: Table, roles: Roles) -> Roles:
        """A first column of serial numbers holds the ids, whatever it is called."""
        wanted = "id" not in roles and any(role.fit is holds_ids for role in self.roles)
        if not wanted or not table.header or any(0 in taken for taken in roles.values()):
            return {}
        cells, title = table.column(0), table.header[0]
        if self.knows(title) or len(set(cells)) < max(len(cells), 2):
            return {}
        if not all(map(_SERIAL.fullmatch, cells)):
            return {}
        numbers = [int(cell) for cell in cells if cell.isdecimal()]  # Amounts are in no order.
        is_serial = numbers == sorted(numbers) or _NUMBERED.search(title)
        return {"id": (0,), "serial": (0,)} if is_serial else {}

    def _usage(self, count: int | None = None) -> str:
        return ",".join(role.name.upper() for role in self.roles[:count])

    def _by_titles(self, table: Table, roles: Roles, role: Role, titles: Sequence[str]) -> None:
        if role.name in roles:
            return
        header = [spellings(cell) for cell in table.header or []]
        taken = {column for columns in roles.values() for column in columns}
        free = [c for c, x in enumerate(header) if c not in taken and not x.isdisjoint(titles)]
        free.sort(key=lambda column: "*en" not in header[column])
        if role.takes_all and free:
            roles[role.name] = tuple(free)
            return
        for title in titles:
            for column in (c for c in free if title in header[c]):
                fit = role.fit(cells := table.column(column))
                if titles is role.hints and role.needed:
                    if not fit or holds_labels(cells) > 2:
                        continue
                    others = {x for other in self.roles if other != role for x in other.titles}
                    rivals = _fits(table, roles, role).items()
                    if any(x > 2 * fit and others.isdisjoint(header[c]) for c, x in rivals):
                        raise self.refusal(table, roles)
                if fit or (role.needed and title == role.titles[0]):
                    roles[role.name] = (column,)
                    return

    def _by_values(self, table: Table, roles: Roles, missing: list[Role]) -> None:
        """A role takes the column that fits it by far the best, or else the columns go in order."""
        for role in list(missing):
            fits = _fits(table, roles, role)
            best, second, *_ = [*sorted(fits.values(), reverse=True), 0, 0]
            if best > _CLEAR_LEAD * second and (len(missing) == 1 or not second):
                roles[role.name] = (max(fits, key=fits.__getitem__),)
                missing.remove(role)
        free = table.free(sum(roles.values(), ()))
        pairs = list(zip(missing, free, strict=False))
        if missing and (
            len(free) != len(missing) or not all(r.fit(table.column(c)) for r, c in pairs)
        ):
            raise self.refusal(table, roles)
        roles |= {role.name: (column,) for role, column in pairs}


def _fits(table: Table, roles: Roles, role: Role) -> dict[int, float]:
    """How well each free column suits a role, if it does."""
    free = table.free(sum(roles.values(), ()))
    return {column: fit for column in free if (fit := role.fit(table.column(column)))}


def spellings(name: str) -> set[str]:
    """A title as it is, without its language or brackets, and as `*word` for its last word.

    >>> sorted(spellings("Product name (en-GB)"))
    ['*en', '*name', 'productname', 'productnameengb']
    """
    english = {"*en"} if _ENGLISH.intersection(map(str.casefold, _WORD.findall(name))) else set()
    words = [word.casefold() for word in _WORD.findall(name.partition("(")[0])]
    while len(words) > 1 and words[-1] in _LANGUAGES:
        words.pop()
    return {simplify(name), "".join(words), *(f"*{x}" for x in words[1:][-1:]), *english}
