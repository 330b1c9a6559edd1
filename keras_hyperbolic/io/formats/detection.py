"""Tells a hierarchy's format from its content."""

import re

from keras_hyperbolic.io.formats import layouts, lines, outline
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.records import past_comments

_IRI = r"(<[^\s<>]*>|_:\S+)"
_STRING = r'"(?:\\.|[^"\\\n])*+"'
_SIGNATURES = {
    "rdf": (
        r"(@prefix|@base|(?i:prefix)\s+\S*:|(?i:base))\s*(\S*:\s*)?<[^\s>]*>",
        rf'{_IRI}([ \t]+<[^\s<>]*>[ \t]+[<"_\[]|\s+(a|\w*:\w+)\s+(<[^\s<>]*>|\w*:\w+)\s*[;,.]\s)',
        r'(\[\s*)?\{\s*("@context"\s*:\s*"[^"]*",\s*)?"@(graph|id|context"\s*:\s*[\[{])',
    ),
    "json": (
        rf"\{{\s*({_STRING}\s*:|\}}\s*$)",
        rf'\[\s*(\{{\s*["}}]|\[\s*["\d]|{_STRING}\s*[,\]]|\]\s*$)',
    ),
    "newick": (r"(\[[^\]]*\]\s*)?\((?s:.*)\)[^()\t]*;\s*$",),
}
"""How each format starts, past any blank lines and comments."""
_SUFFIXES = {".ttl": "rdf", ".nt": "rdf", ".nwk": "newick", ".newick": "newick"}
_UNREAD = {
    "Graphviz's DOT": r"(strict\s+)?(di)?graph(\s+\S+)?\s*\{",
    "GML": r"(Creator .*\s+)?graph\s*\[",
    "Pajek's format": r"(?i:\*vertices)\s+\d",
    "OWL in a syntax that is not RDF": r"(Prefix|Ontology)(\(|: +(<|\S*: +<))",
    "SQL": r"(?i:(insert\s+into|create\s+table)\s.*\()",
    "NEXUS": r"(?i:begin\s+\w+;)",
}
"""How some formats with no reader start."""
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
    if not source.sheet and (format := _syntax(source)):
        return format
    is_outline = not source.options.columns and outline.fits(source.lines[:2000])
    return "outline" if is_outline and not lines.undelimited(source) else "table"


def _starts_as(format: str, source: Source) -> bool:
    start = past_comments(source.text)
    return any(re.compile(pattern).match(source.text, start) for pattern in _SIGNATURES[format])


def is_xml(source: Source) -> bool:
    text, start = source.text, past_comments(source.text)
    closed = text.startswith("<", start) and _XML_END.search(text[-1000:])
    return bool(closed or _XML_START.match(text, start))


def _syntax(source: Source) -> str | None:
    """The format, if it is one with a syntax of its own."""
    text, start = source.text, past_comments(source.text)
    unread = [what for what, pattern in _UNREAD.items() if re.compile(pattern).match(text, start)]
    unread += ["YAML"] * (source.suffix in (".yaml", ".yml"))
    if is_xml(source):
        if (root := match[1] if (match := _XML_ROOT.match(text)) else "") in ("RDF", "graphml"):
            return root.lower()
        unread = ["OWL/XML" if root == "Ontology" else f"XML with the root <{root}>"]
    elif "[Term]" in text and re.search(r"^[ \t]*\[Term\][ \t]*(!.*)?$", text, re.M):
        return "obo"
    elif format := next((x for x in _SIGNATURES if _starts_as(x, source)), None):
        return format
    if unread:
        raise source.error(f"this is {unread[0]}. Convert it to RDF, JSON, Newick or a table.")
    return _SUFFIXES.get(source.suffix)
