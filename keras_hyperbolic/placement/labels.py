"""What a reviewer's cell means. One that could mean two things means nothing."""

import collections
import functools
import re
import textwrap
from collections.abc import Sequence

from keras_hyperbolic.data.keys import KeyIndex, fold
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.placement.classes import USUAL, Tree

_OK = "ok"
_HINTS = 30  # Finding a near spelling takes a while in a large taxonomy.


def entry(key: str, name: str) -> str:
    """How the pick list shows a class. No spreadsheet takes it for a number or a date."""
    return f"{name} [{key}]"


def refusal(name: str, problems: Sequence[str]) -> ValueError:
    lines = (textwrap.fill(x, 98, initial_indent="  ", subsequent_indent="    ") for x in problems)
    return ValueError("\n".join([f"{name}: no label was taken, as these cannot be read.", *lines]))


class Labels:
    def __init__(self, tree: Tree) -> None:
        self.tree, self._hints = tree, _HINTS
        self._index = KeyIndex(tree.hierarchy.keys, tree.hierarchy.names)

    def keys(self, cell: object, suggestion: str, depth: int, typed: bool) -> list[str]:
        """The classes in a cell, which may list several with `|` between them.

        Args:
            cell: Its value.
            suggestion: The key that `ok` stands for.
            depth: That of the classes on the sheet.
            typed: Whether the file tells text from numbers, as a CSV file does not.
        """
        if isinstance(cell, bool) or not isinstance(cell, str | int | float):
            raise ValueError(
                f"the spreadsheet has made {cell} of it. Pick the class from the list."
            )
        text, is_text = clean(str(cell)), typed and isinstance(cell, str)
        if self._meanings(text, suggestion, is_text) or not re.search(r"[|\n]", text):
            parts = [text]
        else:
            parts, is_text = list(filter(None, map(str.strip, re.split(r"[|\n]", text)))), True
        nodes = {self._node(part, suggestion, depth, is_text) for part in parts or [text]}
        return sorted(self.tree.hierarchy.keys[node] for node in nodes)

    def _node(self, text: str, suggestion: str, depth: int, is_text: bool) -> int:
        nodes = sorted(self._meanings(text, suggestion, is_text))
        if not nodes:
            self._hints -= 1
            hint = self._index.suggestion(text) if self._hints > 0 else ""
            if fold(text) == _OK:
                raise ValueError(f"the suggestion {suggestion!r} is not in the taxonomy.")
            raise ValueError(f"{text[:60]!r} is no key or name in the taxonomy.{hint}")
        # A class may share its name with an ancestor or a descendant, and is then what is meant.
        related = self.tree.lineages[nodes][:, nodes].nnz == len(nodes) * (len(nodes) + 1) // 2
        names = {fold(self.tree.labels[node][1]) for node in nodes}
        if related and names == {fold(text)} and depth != USUAL:
            nodes = [node for node in nodes if self.tree.cut(depth)[node]] or nodes
        if len(nodes) > 1:
            options = " or ".join(entry(*self.tree.labels[node][:2]) for node in nodes[:4])
            raise ValueError(f"{text[:60]!r} could mean {options}. Pick one from the list.")
        return nodes[0]

    def _meanings(self, text: str, suggestion: str, is_text: bool) -> set[int]:
        """An exact spelling goes before another letter case."""
        found = set(self._spellings.get(text) or self._folded.get(fold(text), set()))
        if fold(text) == _OK:
            found = self._folded.get(_OK, set()) | {self._index.rows.get(suggestion, -1)} - {-1}
        number = None if is_text else to_number(text)
        # A spreadsheet writes 1.10 as 1.1, and 007 as 7, but never the other way round.
        if number is not None and not (found and re.fullmatch(r"0\d.*|.*[.,]\d*0", text)):
            found |= self._numbers.get(number, set())
        return found

    @functools.cached_property
    def _spellings(self) -> dict[str, set[int]]:
        found = collections.defaultdict(set)
        for node, (key, name, path) in enumerate(self.tree.labels):
            for spelling in (key, name, path, entry(key, name)):
                found[spelling].add(node)
        synonyms = {name: set(nodes) for name, nodes in self._index.senses.items()}
        return synonyms | found

    @functools.cached_property
    def _folded(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = collections.defaultdict(set)
        for spelling, nodes in self._spellings.items():
            found[fold(spelling)] |= nodes
        return dict(found)

    @functools.cached_property
    def _numbers(self) -> dict[float | None, set[int]]:
        found = collections.defaultdict(set)
        for node, key in enumerate(self.tree.hierarchy.keys):
            found[to_number(key)].add(node)
        return dict(found)
