"""What people call the columns and fields of a hierarchy, as `tables.simplify` spells them."""

import re

from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.io.tables import simplify

_ENDINGS = ("id", "", "code", "key", "node", "name", "term", "category")
_CHILD_WORDS = ("child", "hyponym", "descendant", "subclass", "subcategory", "narrower", "specific")
_PARENT_WORDS = (
    "parent",
    "hypernym",
    "ancestor",
    "superclass",
    "supercategory",
    "broader",
    "general",
)

CHILD = tuple(word + ending for ending in _ENDINGS for word in _CHILD_WORDS)
PARENT = tuple(word + ending for ending in _ENDINGS for word in _PARENT_WORDS)
SOURCE = ("id1", "fromnodeid", "from", "source", "src", "node1")
TARGET = ("isa", "id2", "tonodeid", "to", "target", "dst", "node2")
ID = ("uniqueid", "id", "nodeid", "categoryid", "code", "key")
ANY_ID = (*ID, "uri", "iri", "identifier", "conceptid", "termid", "taxid")
NODE = (*CHILD, *SOURCE, *ID, "node", "term", "category", "name", *ANY_ID, "*id", "*uri", "*code")
NAME = (
    *("name", "label", "title", "categoryname", "preferredlabel", "preflabel", "preferredname"),
    *("displayname", "text"),
)
CHILDREN = (
    *("children", "childids", "childrenids", "childnodes", "subcategories", "subclasses"),
    *("subtypes", "hyponyms", "kids"),
)
DESCRIPTION = ("description", "definition", "definitions", "desc", "gloss", "comment", "intro")
SYNONYMS = ("synonyms", "synonym", "aliases", "alias", "altlabels", "altlabel")
ITEMS = (
    *("includes", "alsoincludes", "includesalso", "thisitemincludes", "thisitemalsoincludes"),
    *("inclusions", "examples", "example", "illustrativeexamples", "keywords"),
)
PATH = ("path", "fullpath", "categorypath", "breadcrumb", "breadcrumbs", "taxonomy", "category")
RANKS = (
    *("domain", "superkingdom", "kingdom", "phylum", "class", "order", "family", "genus"),
    "species",
)
WEIGHT = ("weight", "weights")
LEAVES = ("name", "item", "product", "productname", "leaf", "term")
DEPTH = ("level", "depth", "indent", "lvl", "hierarchylevel")
QUANTITIES = (*DEPTH, "rank", "order", "position", "sort", "sortorder", "count", "size")

_TEXTS = (
    Role("name", (*NAME, "*name", "*title", "*label", "en", "english")),
    Role("description", (*DESCRIPTION, "*description", "*definition")),
    Role("synonyms", SYNONYMS),
    Role("items", ITEMS, takes_all=True),
)
TEXTS = Schema(*_TEXTS)
CODES = Schema(Role("code"), *_TEXTS[:2], _TEXTS[3])
EDGES = Schema(
    *(
        Role("child", NODE, lambda cells: 10 * cells.count("") <= len(cells)),
        Role("parent"),
        Role("weight", WEIGHT),
        *_TEXTS,
    ),
    others=(*TARGET, *CHILDREN, *PATH, *RANKS),
)

_OTHER_PARENT = re.compile(
    r"(parent(?!al|ing|hes|hood|age)|broader|hypernym|superclass|supertype|reportsto|manager(?!s))"
    r"\w*|sub(class|type|category)of|supervisor(id)?|pid|\w+parent(id|code)"
)
_LEVEL = re.compile(
    r"(?:\w*(?:level|tier|category)|l|lv|lvl|cat|rank|depth|layer|niveau|nivel|ebene)(\d{1,2})"
    r"(?:[a-z]*(?:name|label|title|category|code|id))?"
)
_CATEGORY = re.compile("(?:main|top)?((?:sub)*)(?:category|class|group|topic|type|department)")


def known(cell: str) -> int:
    """Whether a cell is a usual title. That of a column of parents counts twice."""
    title = simplify(cell) if len(cell) < 100 else ""
    if is_parent(title) and (title in PARENT or len(cell.split()) < 3):
        return 2
    return level(title) is not None or EDGES.knows(cell)


def is_parent(title: str) -> bool:
    """Whether a title says that its column holds parents, as `target` does not."""
    return title in PARENT or bool(_OTHER_PARENT.fullmatch(title))


def level(title: str) -> int | None:
    """How deep a column's level is, for a title such as `tier2` or `subcategory`."""
    if numbered := _LEVEL.fullmatch(title):
        return int(numbered[1])
    return len(nested[1]) // len("sub") if (nested := _CATEGORY.fullmatch(title)) else None
