"""What OBO and RDF share: terms with synonyms, some of which are obsolete."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from keras_hyperbolic.io.formats.graph import Graph

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Term:
    name: str = ""
    synonyms: list[str] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)
    definition: str = ""
    examples: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    obsolete: bool = False
    replaced_by: list[str] = field(default_factory=list)


def live_graph(terms: Mapping[str, Term], name: str) -> Graph:
    """The terms that are not obsolete. A link to one that is goes to what stands in for it."""
    live = {key: term for key, term in terms.items() if not term.obsolete}
    log.info("%s: %d terms; dropped %d obsolete", name, len(terms), len(terms) - len(live))
    graph, successors = Graph(nodes=list(live)), _Successors(terms)
    # A synonym must not make another term's own name ambiguous.
    taken = {term.name for term in live.values()}
    for key, term in live.items():
        others = [other for other in (*term.synonyms, *term.other_ids) if other not in taken]
        names = [term.name or key, *others] if others else [term.name]
        graph.describe(key, names, term.definition, term.examples)
        for parent in dict.fromkeys(term.parents):
            found = successors.of(parent)
            graph.pairs += [(key, new) for new in found if new != key]
            if found != [parent]:
                log.info("%s: the parent %r of %r is obsolete; now %r", name, parent, key, found)
    return graph


class _Successors:
    """What stands in for a term: itself, its replacements, or else its own parents."""

    def __init__(self, terms: Mapping[str, Term]) -> None:
        self._terms = terms
        self._found = {
            other: [key]
            for key, term in terms.items()
            for other in term.other_ids
            if other not in terms and not term.obsolete
        }

    def of(self, key: str) -> list[str]:
        if key not in self._found:
            found, pending, seen = [], [key], {key}
            while pending:
                term = self._terms.get(current := pending.pop())
                if current in self._found or term is None or not term.obsolete:
                    found += self._found.get(current, [current])
                    continue
                replacements = [other for other in term.replaced_by if other in self._terms]
                pending += [other for other in replacements or term.parents if other not in seen]
                seen.update(replacements or term.parents)
            self._found[key] = list(dict.fromkeys(found))
        return self._found[key]
