"""Tells a hierarchy's format from its content."""

import re

from keras_hyperbolic.io.formats import codes, layouts, outline, paths, titles
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import SEPARATOR
from keras_hyperbolic.io.tables import simplify

_IRI = r"(<[^\s<>]*>|_:\S+)"
_STRING = r'"(?:\\.|[^"\\\n])*+"'
_SIGNATURES = {
    "rdf": (
        r"(@prefix|@base|(?i:prefix)\s+\S*:|(?i:base))\s*(\S*:\s*)?<[^\s>]*>",
        rf'{_IRI}([ \t]+<[^\s<>]*>[ \t]+[<"_\[]|\s+(a|\w*:\w+)\s+(<[^\s<>]*>|\w*:\w+)\s*[;,.]\s)',
        r'(\[\s*)?\{\s*"@(context|graph|id)"',
    ),
    "json": (
        rf"\{{\s*({_STRING}\s*:|\}}\s*$)",
        rf'\[\s*(\{{\s*["}}]|\[\s*["\d]|{_STRING}\s*[,\]]|\]\s*$)',
    ),
    "newick": (r"(\[[^\]]*\]\s*)?\((?s:.*)\)[^()\t]*;\s*$",),
}
"""How each format starts, past any blank lines and comments."""
_SUFFIXES = {
    **dict.fromkeys((".ttl", ".nt"), "rdf"),
    **dict.fromkeys((".nwk", ".newick"), "newick"),
}
_UNREAD = {
    r"(strict\s+)?(di)?graph(\s+\S+)?\s*\{": ("Graphviz's DOT", "GraphML or a table of edges"),
    r"(Creator .*\s+)?graph\s*\[": ("GML", "GraphML or a table of edges"),
    r"(?i:\*vertices)\s+\d": ("Pajek's format", "GraphML or a table of edges"),
    r"(Prefix|Ontology)(\(|: +(<|\S*: +<))": (
        "OWL in a syntax that is not RDF",
        "RDF/XML or Turtle",
    ),
    r"(?i:(insert\s+into|create\s+table)\s.*\()": ("SQL", "CSV"),
}
"""How some formats with no reader start, what they are, and what to convert them to."""
_XML_START = re.compile(r"<(\?xml|!--|!DOCTYPE|[\w:]+\s+[\w:]+\s*=)", re.I)
_XML_END = re.compile(r"</[\w:]+>\s*$")
_XML_ROOT = re.compile(r"(?:<!--(?s:.*?)(?:-->|\Z)|<\W|[^<])*+<(?:\w+:)?(\w+)")


def detect(source: Source) -> str:
    """The format that the user names or the content shows. JSON may be laid out as any table."""
    said = source.options.format
    if said in layouts.LAYOUTS and source.parts is None and _starts_as("json", source):
        return "json"
    if said not in (None, "xlsx"):
        return str(said)
    if source.parts is not None:
        return "wordnet"
    return _layout(source) if source.sheet else _syntax(source) or _layout(source)


def _starts_as(format: str, source: Source) -> bool:
    return any(
        re.compile(x).match(source.text, source.past_comments()) for x in _SIGNATURES[format]
    )


def is_xml(source: Source) -> bool:
    text, start = source.text, source.past_comments()
    closed = text.startswith("<", start) and _XML_END.search(text[-1000:])
    return bool(closed or _XML_START.match(text, start))


def _syntax(source: Source) -> str | None:
    """The format, if it is one with a syntax of its own."""
    text, start = source.text, source.past_comments()
    if is_xml(source):
        root = match[1] if (match := _XML_ROOT.match(text)) else ""
        if root == "Ontology":
            raise _unread(source, "OWL/XML", "RDF/XML or Turtle")
        if root not in ("RDF", "graphml"):
            raise _unread(source, f"XML with the root <{root}>", "RDF/XML, GraphML or a table")
        return root.lower()
    if "[Term]" in text and re.search(r"^[ \t]*\[Term\][ \t]*(!.*)?$", text, re.M):
        return "obo"
    for format in _SIGNATURES:
        if _starts_as(format, source):
            return format
    for pattern, (what, instead) in _UNREAD.items():
        if re.compile(pattern).match(text, start):
            raise _unread(source, what, instead)
    if text.lstrip()[:6].upper() == "#NEXUS":
        raise _unread(source, "NEXUS", "Newick")
    if source.suffix in (".yaml", ".yml"):
        raise _unread(source, "YAML", "JSON")
    return _SUFFIXES.get(source.suffix)


def _layout(source: Source) -> str:
    """The format of plain lines or of a table."""
    if layout := layouts.by_columns(source.options.columns):
        return layout
    head = source.lines[:2000]
    has_paths = paths.fits_lines(head)
    if has_paths and 2 * sum(SEPARATOR in line for line in head) > len(head):
        return "paths"
    # A header outweighs the look of the lines below it, whose cells may hold anything.
    titled = any(map(_is_header, head[:12])) and source.grid.titles
    if titled and (layout := layouts.recognize(source.grid)):
        return layout
    if has_paths:
        return "paths"
    if codes.fits_lines(source):
        return "codes"
    if outline.fits(head):  # Tabs also indent a staircase of codes, whose titles follow them.
        has_cells = any("\t" in line.strip() for line in head)
        return "codes" if has_cells and codes.fits(source.grid) else "outline"
    return layouts.recognize(source.grid) or "table"


def _is_header(line: str) -> bool:
    cells = re.split("[\t,;|]", line[:2000])
    if len(cells) == 1:  # Spaces part the words of names too, so it takes the plainest titles.
        words = set(map(simplify, line[:2000].split()))
        return bool(words & set(titles.NODE)) and bool(words & {*titles.PARENT, "target", "isa"})
    return ">" not in line and sum(titles.is_title(simplify(cell)) for cell in cells) > 1


def _unread(source: Source, what: str, instead: str) -> ValueError:
    return source.error(f"this is {what}, which is not read. Convert it to {instead}.")
