"""Reads OWL and RDFS classes and SKOS concepts, in RDF/XML, Turtle, N-Triples or JSON-LD."""

import collections
import logging
import re
import urllib.parse
from collections.abc import Iterable, Iterator

import pyoxigraph as ox

from keras_hyperbolic.io import records
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import detection, safe_xml
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.nesting import check_depth
from keras_hyperbolic.io.formats.ontology import Term, live_graph
from keras_hyperbolic.io.formats.source import Source

log = logging.getLogger(__name__)

MAX_DEPTH = 1000

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_OBO = "http://purl.obolibrary.org/obo/"
_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
_TERMS = "http://purl.org/dc/terms/"
_BASE = "file:///"

_UP = (f"{_RDFS}subClassOf", *(f"{_SKOS}broad{x}" for x in ("er", "erTransitive", "Match")))
_DOWN = tuple(f"{_SKOS}narrow{x}" for x in ("er", "erTransitive", "Match"))
_NAMES = (f"{_SKOS}prefLabel", f"{_SKOS_XL}prefLabel", f"{_RDFS}label")
_SYNONYMS = (
    *(f"{_SKOS}altLabel", f"{_SKOS_XL}altLabel", f"{_OBO}IAO_0000118"),
    *(f"{_IN_OWL}has{kind}Synonym" for kind in ("Exact", "Narrow", "Broad", "Related")),
)
_DEFINITIONS = (
    *(f"{_SKOS}definition", f"{_OBO}IAO_0000115", f"{_IN_OWL}hasDefinition"),
    *(f"{_TERMS}description", f"{_SKOS}scopeNote", f"{_RDFS}comment"),
)
"""From the most fitting to the least."""
_REPLACEMENTS = (f"{_OBO}IAO_0100001", f"{_IN_OWL}replacedBy", f"{_TERMS}isReplacedBy")
_OTHER_IDS, _LITERAL_FORM = f"{_IN_OWL}hasAlternativeId", f"{_SKOS_XL}literalForm"
_EXAMPLE, _INTERSECTION = f"{_SKOS}example", f"{_OWL}intersectionOf"
_PARTS = (_INTERSECTION, f"{_RDF}first", f"{_RDF}rest")
_KEPT = {*_NAMES, *_SYNONYMS, *_DEFINITIONS, *_REPLACEMENTS, *_PARTS}
_KEPT |= {_OTHER_IDS, _LITERAL_FORM, _EXAMPLE}
_RETIRED = (f"{_OWL}DeprecatedClass", f"{_IN_OWL}ObsoleteClass")
_OBO_IRI = re.compile(re.escape(_OBO) + r"([A-Za-z]+)_(\w+)")
_TURTLE_TEXT = re.compile(
    r"""(\"{3}|'{3})(?:\\.|(?!\1)[^\\])*+\1?|(["'])(?:\\.|(?!\2)[^\\\n])*+\2?|<[^\s<>]*>|#.*|\\."""
)
"""Its long and short strings, IRIs, comments and escapes."""

_Values = dict[tuple[str, str], list[ox.Literal | str]]
"""The literals and the keys that a subject has for a predicate."""


def read(source: Source) -> Graph:
    """The nodes are the named classes and concepts with a link, and the top concepts."""
    terms: dict[str, Term] = collections.defaultdict(Term)
    values: _Values = collections.defaultdict(list)
    obsolete, defined = set(_RETIRED), []
    for subject, predicate, value in _statements(source):
        if predicate in _KEPT:
            values[subject, predicate].append(value)
        elif isinstance(value, ox.Literal):
            if predicate.endswith("deprecated") and value.value.strip().lower() in ("true", "1"):
                obsolete.add(subject)
        elif value in _RETIRED and (predicate in _UP or predicate.endswith("#type")):
            obsolete.add(subject)
        elif predicate in _UP or predicate in _DOWN:
            defined.append((subject, value) if predicate in _UP else (value, subject))
        elif predicate == f"{_OWL}equivalentClass" and _is_blank(subject) != _is_blank(value):
            defined.append((value, subject) if _is_blank(subject) else (subject, value))
        elif predicate in (f"{_SKOS}hasTopConcept", f"{_SKOS}topConceptOf"):
            terms.setdefault(subject if predicate.endswith("Of") else value, Term())
    defined += [(key, f"_:{key}") for key, predicate in values if predicate == _INTERSECTION]
    for child, above in defined:
        for parent in () if _is_blank(child) else _named_classes(above, values):
            terms[child].parents.append(parent)
            terms.setdefault(parent, Term())
    obsolete |= {f"{_OWL}Thing", f"{_OWL}Nothing"}  # They are above and below every class.
    if not any(term.parents for term in terms.values()):
        raise source.error("found no rdfs:subClassOf or skos:broader between two named nodes.")
    language = _language(terms, values, source)
    for key, term in terms.items():
        term.parents = [parent for parent in term.parents if parent != f"{_OWL}Thing"]
        term.obsolete = key in obsolete
        _describe(term, key, values, language)
    return live_graph(terms, source.name)


def _is_blank(key: str) -> bool:
    return key.startswith("_:")


def _named_classes(key: str, values: _Values) -> Iterator[str]:
    """A named class itself, or those in an intersection. Restrictions and unions have none."""
    pending, seen = [key], {key}
    while pending:
        if not _is_blank(key := pending.pop()):
            yield from [key] * (key != f"{_RDF}nil")
            continue
        # `_:name` stands for the intersection that a named class is said to be.
        parts = [*values.get((key[2:], _INTERSECTION), ())]
        parts += (part for predicate in _PARTS for part in values.get((key, predicate), ()))
        pending += (fresh := [x for x in parts if isinstance(x, str) and x not in seen])
        seen.update(fresh)


def _language(terms: Iterable[str], values: _Values, source: Source) -> str:
    """The one asked for; or English, if it names half as many nodes as any; or the commonest."""
    counts = collections.Counter(
        tag for key in terms for tag in {_tag(x) for x in _literals(values, key, _NAMES)} if tag
    )
    ranked = sorted(counts, key=lambda tag: (-counts[tag] * (2 if tag == "en" else 1), tag))
    asked = (source.options.language or "").lower().replace("_", "-")
    if asked and asked.partition("-")[0] not in counts:
        raise source.error(f"it has no names in the language {asked!r}, but in {ranked}.")
    language = asked or [*ranked, "en"][0]
    if len(ranked) > 1:
        log.info("%s: names are in %r; --language chooses among %s", source.name, language, ranked)
    return language


def _tag(literal: ox.Literal) -> str:
    return (literal.language or "").partition("-")[0].lower()


def _describe(term: Term, key: str, values: _Values, language: str) -> None:
    def texts(predicates: tuple[str, ...]) -> list[str]:
        """Those in the language or in none come first, and those in its variant before them."""
        literals = _literals(values, key, predicates)
        variant = language if "-" in language else None
        literals.sort(key=lambda x: (x.language or "").lower() != variant)
        literals.sort(key=lambda x: _tag(x) not in ("", language.partition("-")[0]))
        return [text for literal in literals if (text := clean(literal.value))]

    term.name, *other_names = texts(_NAMES) or [_local_name(key)]
    term.synonyms = [*texts(_SYNONYMS), *other_names]
    term.other_ids, term.examples = texts((_OTHER_IDS,)), texts((_EXAMPLE,))
    term.definition = next(iter(texts(_DEFINITIONS)), "")
    replacements = (value for p in _REPLACEMENTS for value in values.get((key, p), ()))
    term.replaced_by = [_key(x.value) if isinstance(x, ox.Literal) else x for x in replacements]


def _literals(values: _Values, key: str, predicates: tuple[str, ...]) -> list[ox.Literal]:
    literals = []
    for predicate in predicates:
        for value in values.get((key, predicate), ()):
            found = values.get((value, _LITERAL_FORM), ()) if isinstance(value, str) else [value]
            literals += [x for x in found if isinstance(x, ox.Literal)]
    return literals


def _statements(source: Source) -> Iterator[tuple[str, str, ox.Literal | str]]:
    def key(node: ox.NamedNode | ox.BlankNode) -> str:
        return _key(source.count_key(node.value)) if isinstance(node, ox.NamedNode) else str(node)

    text, syntax = _syntax(source)
    try:
        for subject, predicate, value, _ in ox.parse(text, syntax, base_iri=_BASE, lenient=True):
            if not isinstance(subject, ox.Triple) and not isinstance(value, ox.Triple):
                is_text = isinstance(value, ox.Literal)
                yield (
                    key(subject),
                    source.count_key(predicate.value),
                    value if is_text else key(value),
                )
    except SyntaxError as error:
        raise source.error(f"not valid RDF: {error.msg[:300]!r}.", error.lineno) from None


def _syntax(source: Source) -> tuple[str, ox.RdfFormat]:
    if detection.is_xml(source):
        return safe_xml.vetted(source), ox.RdfFormat.RDF_XML
    if re.match(r'\s*(\[\s*)?\{\s*"', source.text):
        records.parse(source.text, source.name)  # It limits the nesting.
        return source.text, ox.RdfFormat.JSON_LD
    check_depth(source, _TURTLE_TEXT, MAX_DEPTH)
    return source.text, ox.RdfFormat.TRIG  # TriG includes Turtle, which includes N-Triples.


def _key(iri: str) -> str:
    """An IRI, or the id that it has in the ontology's OBO edition."""
    if match := _OBO_IRI.fullmatch(iri):
        return f"{match[1]}:{match[2]}"
    return clean(iri.removeprefix(_BASE))


def _local_name(key: str) -> str:
    return clean(urllib.parse.unquote(re.split("[/#]", key.rstrip("/#"))[-1]))
