"""Writes one tree in each format of hierarchy. A tree is its names, and each one's parent."""

import csv
import io
import json
import zipfile
from typing import NamedTuple
from xml.sax.saxutils import escape

import openpyxl

SKOS = "http://www.w3.org/2004/02/skos/core#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"


class Tree(NamedTuple):
    names: list[str]
    parents: list[int | None]
    """The position of each name's parent, which comes before it."""

    def links(self):
        return [(i, parent) for i, parent in enumerate(self.parents) if parent is not None]

    def children(self):
        found = {node: [] for node in [None, *range(len(self.names))]}
        for node, parent in enumerate(self.parents):
            found[parent].append(node)
        return found

    def paths(self, labels=None):
        """The steps to each node."""
        found = []
        for label, parent in zip(labels or self.names, self.parents, strict=True):
            found.append([*([] if parent is None else found[parent]), label])
        return found

    def fold(self, join):
        """`join(node, its children's results)` for each root."""
        children, done = self.children(), {}
        for node in reversed(range(len(self.names))):
            done[node] = join(node, [done.pop(child) for child in children[node]])
        return [done[root] for root in children[None]]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def as_workbook(**sheets):
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def rdf_with_entities(entities, body):
    return f'<!DOCTYPE r:RDF [{entities}]><r:RDF xmlns:r="{RDF}">{body}</r:RDF>'


def workbook_with(rows):
    """A workbook whose sheet has this XML for its rows."""
    data = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(as_workbook(Sheet=[["a"]]))) as plain,
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as edited,
    ):
        for name in plain.namelist():
            edited.writestr(name, plain.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    return data.getvalue()


def id_rows(tree):
    parents = (None if parent is None else f"n{parent}" for parent in tree.parents)
    rows = ([f"n{i}", *row] for i, row in enumerate(zip(parents, tree.names, strict=True)))
    return [["id", "parent", "name"], *rows]


def level_rows(tree):
    paths = tree.paths()
    depth = max(map(len, paths))
    header = [f"Level {level + 1}" for level in range(depth)]
    return [header, *(path + [None] * (depth - len(path)) for path in paths)]


def code_rows(tree):
    ranks = {node: i for nodes in tree.children().values() for i, node in enumerate(nodes, 1)}
    codes = tree.paths([str(ranks[node]) for node in range(len(tree.names))])
    return [["Code", "Title"], *zip(map(".".join, codes), tree.names, strict=True)]


def records(tree):
    header, *rows = id_rows(tree)
    return [dict(zip(header, row, strict=True)) for row in rows]


def outline(tree, indent="  ", bullet=""):
    def join(node, below):
        return [bullet + tree.names[node], *(indent + line for lines in below for line in lines)]

    return "".join(f"{line}\n" for lines in tree.fold(join) for line in lines)


def child_ids(tree):
    children = tree.children()
    nodes = enumerate(tree.names)
    return dumps([{"id": i, "name": name, "child_ids": children[i]} for i, name in nodes])


def children_by_name(tree):
    children = tree.children()
    return dumps({x: [tree.names[c] for c in children[i]] for i, x in enumerate(tree.names)})


def nested_names(tree):
    return dumps(dict(tree.fold(lambda node, below: (tree.names[node], dict(below)))))


def obo(tree):
    parents = ("" if parent is None else f"is_a: X:{parent}\n" for parent in tree.parents)
    stanzas = enumerate(zip(tree.names, parents, strict=True))
    return "".join(f"[Term]\nid: X:{i}\nname: {name}\n{is_a}\n" for i, (name, is_a) in stanzas)


def turtle(tree):
    labels = (f":n{i} skos:prefLabel {dumps(name)}@en .\n" for i, name in enumerate(tree.names))
    links = (f":n{parent} skos:narrower :n{child} .\n" for child, parent in tree.links())
    return "".join([f"@prefix skos: <{SKOS}> .\n@prefix : <urn:x:> .\n", *labels, *links])


def n_triples(tree):
    labels = (f"<urn:{i}> <{RDFS}label> {dumps(name)} .\n" for i, name in enumerate(tree.names))
    links = (f"<urn:{a}> <{RDFS}subClassOf> <urn:{b}> .\n" for a, b in tree.links())
    return "".join([*labels, *links])


def rdf_xml(tree):
    classes = (
        f'<s:Class r:about="urn:{i}"><s:label>{escape(name)}</s:label>'
        + ("" if parent is None else f'<s:subClassOf r:resource="urn:{parent}"/>')
        + "</s:Class>\n"
        for i, (name, parent) in enumerate(zip(*tree, strict=True))
    )
    return f'<r:RDF xmlns:r="{RDF}" xmlns:s="{RDFS}">\n{"".join(classes)}</r:RDF>\n'


def graphml(tree):
    names = enumerate(map(escape, tree.names))
    nodes = (f'<node id="{i}"><data key="d">{name}</data></node>\n' for i, name in names)
    edges = (f'<edge source="{a}" target="{b}"/>\n' for a, b in tree.links())
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml><key id="d" attr.name="label"/>\n'
        f'<graph edgedefault="directed">{"".join([*nodes, *edges])}</graph></graphml>\n'
    )


def newick(tree):
    def join(node, below):
        label = tree.names[node].replace("'", "''")
        return f"({','.join(below)})" * bool(below) + f"'{label}':1.5"

    return tree.fold(join)[0] + ";\n"


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


WRITERS = {
    "ids": lambda tree: as_csv(id_rows(tree)),
    "levels": lambda tree: as_csv(level_rows(tree), ";"),
    "codes": lambda tree: as_csv(code_rows(tree)),
    "paths": lambda tree: "".join(" > ".join(path) + "\n" for path in tree.paths()),
    "paths with ids": lambda tree: "".join(
        f"x:{i}  : {' > '.join(path)}\n" for i, path in enumerate(tree.paths())
    ),
    "paths with slashes": lambda tree: "".join(f"/{'/'.join(x)}\n" for x in tree.paths()),
    "outline": outline,
    "outline with tabs": lambda tree: outline(tree, "\t"),
    "outline with bullets": lambda tree: outline(tree, "    ", "- "),
    "xlsx of ids": lambda tree: as_workbook(Sheet=id_rows(tree)),
    "xlsx of levels": lambda tree: as_workbook(Sheet=level_rows(tree)),
    "json records": lambda tree: dumps(records(tree)),
    "json lines": lambda tree: "".join(dumps(record) + "\n" for record in records(tree)),
    "json nodes": lambda tree: dumps(
        tree.fold(lambda node, below: {"name": tree.names[node], "children": below})
    ),
    "json child ids": child_ids,
    "json children by name": children_by_name,
    "json nested names": nested_names,
    "obo": obo,
    "turtle": turtle,
    "n-triples": n_triples,
    "rdf/xml": rdf_xml,
    "graphml": graphml,
    "newick": newick,
}
