"""Finds the nodes that have stayed under another key, as all below a renamed path's step do."""

import collections
import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Mapping

from keras_hyperbolic.data.hierarchy import Hierarchy

_STEP = " > "


class _Side:
    """One version of a hierarchy, with the keys that the other version lacks as `open`."""

    def __init__(self, hierarchy: Hierarchy, taken: Iterable[str]) -> None:
        self.hierarchy, self.open = hierarchy, set(hierarchy.keys).difference(taken)
        self.parents, self.children = collections.defaultdict(list), collections.defaultdict(list)
        for child, parent in hierarchy.links.tolist():
            self.parents[hierarchy.keys[child]].append(hierarchy.keys[parent])
            self.children[hierarchy.keys[parent]].append(hierarchy.keys[child])
        self.words = {key: _words(label(hierarchy, key)) for key in hierarchy.keys}
        self.uses = collections.Counter(self.words.values())

    def sole(self, mark: Callable[[str], Hashable]) -> dict[Hashable, str]:
        """The open keys by their marks, where a mark is not empty and only one key has it."""
        marked = collections.defaultdict(list)
        for key in self.open:
            marked[mark(key)].append(key)
        return {found: keys[0] for found, keys in marked.items() if found and len(keys) == 1}


class Renaming:
    """Pairs the keys that only the `old` hierarchy has with those that only the `new` one has.

    Attributes:
        keys: The new key of each renamed one, starting from those that are `given`.
    """

    def __init__(self, old: Hierarchy, new: Hierarchy, given: Mapping[str, str]) -> None:
        self._old, self._new = _Side(old, new.keys), _Side(new, old.keys)
        self.keys: dict[str, str] = {}
        for before, after in given.items():
            before, after = old.keys[old.index(before)], new.keys[new.index(after)]
            if before not in self._old.open or after not in self._new.open:
                raise ValueError(
                    f"{before!r} cannot be renamed to {after!r}: the first must be in the run "
                    "alone, the second in the new taxonomy alone, and each is renamed once."
                )
            self._pair(before, after)
        rules = (self._same_place, self._same_name, self._same_children, self._longer_name)
        # The surer rules get another turn whenever one has found something.
        while old.directed and (pairs := next(filter(None, (rule() for rule in rules)), None)):
            for before, after in pairs.items():
                self._pair(before, after)

    def possible(self) -> dict[str, str]:
        """The one key that is gone from a parent, and the one that has come to it."""
        return self._alike(lambda side, key: self._place(side, key))

    def _same_place(self) -> dict[str, str]:
        return self._alike(lambda side, key: (self._place(side, key), side.words[key]))

    def _same_name(self) -> dict[str, str]:
        """A name such as "Other" must not stand for several nodes in either version."""
        return self._alike(lambda side, key: side.uses[side.words[key]] == 1 and side.words[key])

    def _same_children(self) -> dict[str, str]:
        """Each is the other's best match, and more than half of either's children are shared."""
        old, new, holders = self._old, self._new, collections.defaultdict(list)
        for key in new.open:
            for words in {new.words[child] for child in new.children[key]}:
                holders[words].append(key)
        found: dict[tuple[str, str], float] = {}
        for key in old.open:
            names = {old.words[child] for child in old.children[key]}
            shared = collections.Counter(itertools.chain(*(holders[words] for words in names)))
            for other, count in shared.items():
                # One shared child with a common name, such as "Other", is no evidence.
                telling = count > 1 or all(old.uses[words] == 1 for words in names)
                if telling and 2 * count > max(len(old.children[key]), len(new.children[other])):
                    found[key, other] = count + (self._place(old, key) == self._place(new, other))
        best: dict[str, list[float]] = collections.defaultdict(list)
        for pair, score in found.items():
            for key in pair:
                best[key].append(score)
        return dict(
            pair
            for pair, score in found.items()
            if all(sum(other >= score for other in best[key]) == 1 for key in pair)
        )

    def _longer_name(self) -> dict[str, str]:
        """As from "Boots" to "Boots & Wellingtons", where nothing else has come or gone."""
        words = ((a, b, self._old.words[a], self._new.words[b]) for a, b in self.possible().items())
        return {a: b for a, b, before, after in words if before < after or after < before}

    def _alike(self, mark: Callable[[_Side, str], Hashable]) -> dict[str, str]:
        old = self._old.sole(lambda key: mark(self._old, key))
        new = self._new.sole(lambda key: mark(self._new, key))
        return {key: new[found] for found, key in old.items() if found in new}

    def _place(self, side: _Side, key: str) -> frozenset[str]:
        """A node's parents, under their new keys."""
        return frozenset(self.keys.get(parent, parent) for parent in side.parents[key] or [""])

    def _pair(self, before: str, after: str) -> None:
        self.keys[before] = after
        self._old.open.remove(before)
        self._new.open.remove(after)


def label(hierarchy: Hierarchy, key: str) -> str:
    """A node's own name, without the path that leads to it."""
    return (hierarchy.names.get(key) or [key])[0].rpartition(_STEP)[2]


def _words(name: str) -> frozenset[str]:
    """What stays of a name when its case, its punctuation or its plural is mended."""
    words = re.findall(r"[^\s,;&_]+", name.casefold())
    return frozenset(re.sub(r"(?<=\w{3})s$", "", word) for word in words if word != "and")
