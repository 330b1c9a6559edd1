"""What people call the columns and fields of a hierarchy, as `tables.simplify` spells them."""

import re

from keras_hyperbolic.io.tables import simplify

_ENDINGS = ("id", "", "code", "key", "node", "name", "term", "category")
_CHILD_WORDS = ("child", "hyponym", "descendant", "subclass", "subcategory", "narrower")
_PARENT_WORDS = ("parent", "hypernym", "ancestor", "superclass", "supercategory", "broader")

CHILD = tuple(word + ending for ending in _ENDINGS for word in _CHILD_WORDS)
PARENT = tuple(word + ending for ending in _ENDINGS for word in _PARENT_WORDS)
SOURCE = ("id1", "fromnodeid", "from", "source", "src", "node1")
TARGET = ("isa", "id2", "tonodeid", "to", "target", "dst", "node2")
ID = ("uniqueid", "id", "nodeid", "categoryid", "code", "key")
NAME = ("name", "label", "title", "categoryname")
WEIGHT = ("weight", "weights")
NODE = (*CHILD, *SOURCE, *ID, "node", "term", "category", "name")

KNOWN = frozenset((*NODE, *PARENT, *TARGET, *WEIGHT, *NAME))
"""Two of these in a row near the top make it the header."""

# Any of the rest may as well be a node, so a row of them is a header only if it stands apart.
ANY_ID = (*ID, "uri", "iri", "identifier", "conceptid", "termid", "taxid")
ANY_NAME = (*NAME, "preferredlabel", "preflabel", "preferredname", "displayname", "text")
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

_OTHER_PARENT = re.compile(
    r"(parent(?!al|ing|hes|hood|age)|broader|hypernym|superclass|supertype|reportsto|manager)\w*"
    r"|sub(class|type|category)of|supervisor(id)?|pid|\w+parent(id|code)"
)
_LEVEL = re.compile(
    r"(?:\w*(?:level|tier|category)|l|lv|lvl|cat|rank|depth|layer|niveau|nivel|ebene)(\d{1,2})"
    r"(?:name|label|title|category)?"
)
_CATEGORY = re.compile("(?:main|top)?((?:sub)*)(?:category|class|group|topic|type|department)")
_OTHERS = frozenset((*ANY_ID, *ANY_NAME, *CHILDREN, *DESCRIPTION, *SYNONYMS, *ITEMS, *PATH, *RANKS))


def is_known(cell: str) -> bool:
    return simplify(cell) in KNOWN


def is_parent(title: str) -> bool:
    """Whether a title says that its column holds parents, as `target` does not."""
    return title in PARENT or bool(_OTHER_PARENT.fullmatch(title))


def level(title: str) -> int | None:
    """How deep a column's level is, for a title such as `tier2` or `subcategory`."""
    if numbered := _LEVEL.fullmatch(title):
        return int(numbered[1])
    return len(nested[1]) // len("sub") if (nested := _CATEGORY.fullmatch(title)) else None


def is_title(title: str) -> bool:
    return title in KNOWN or title in _OTHERS or is_parent(title) or level(title) is not None
