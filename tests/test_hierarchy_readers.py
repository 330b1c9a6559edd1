"""Each format of hierarchy gives the right nodes, links, names and descriptions."""

import csv
import io
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hierarchy_writers import RDF, RDFS, SKOS, as_workbook

import keras_hyperbolic as kh
from keras_hyperbolic.io.formats import FORMATS

Hierarchy = kh.data.Hierarchy
pytestmark = pytest.mark.filterwarnings("error")

PETS = "cat<mammal dog<mammal mammal<animal"
TURTLE = (
    f"@prefix : <urn:x#> . @prefix skos: <{SKOS}> . @prefix rdfs: <{RDFS}> .\n"
    "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
)


def links(hierarchy):
    """Each `child<parent` by its main name, where `_` stands for a space."""
    names = [hierarchy.names.get(key, [key])[0].replace(" ", "_") for key in hierarchy.keys]
    return " ".join(sorted(f"{names[a]}<{names[b]}" for a, b in hierarchy.links))


@pytest.fixture
def read(write):
    return lambda content, **options: Hierarchy.from_file(write(content), **options)


@pytest.mark.parametrize(
    "text",
    [
        "| child | parent |\n|---|:-:|\n| dog | mammal |\n| cat | mammal |\n| mammal | animal |\n",
        "dog\t|\tmammal\t|\ta b\t|\ncat\t|\tmammal\t|\ta\t|\nmammal\t|\tanimal\t|\ta\t|\n"
        "animal\t|\tanimal\t|\tno rank\t|\n",
        "id,name,manager_id\n1,animal,NULL\n2,mammal,1\n3,dog,2\n4,cat,2\n",
        "staff_no,name,reports_to\n1,animal,\n2,mammal,1\n3,dog,2\n4,cat,2\n",
        "id,name,team_id,boss_id\n1,animal,7,\n2,mammal,7,1\n3,dog,8,2\n4,cat,8,2\n",
        "employee,manager\ndog,mammal\ncat,mammal\nmammal,animal\n",
        "child,parent\nanimal,NULL\ndog,mammal\ncat,mammal\nmammal,animal\n",
        'name,children\nanimal,mammal\nmammal,"dog, cat"\n',
        'id,parent,comment\nanimal,,"One\n  <b>two</b>\n  three"\nmammal,animal,\ndog,mammal,\n'
        "cat,mammal,\n",
        "Level 1,Level 2,Level 3\nanimal,mammal,dog\nanimal,mammal,cat\n",
        "Our pets\n\nTIER_3;TIER_2;TIER_1\ndog;mammal;animal\ncat;mammal;animal\nAs of May\n",
        "L1,L2,L3\nanimal,mammal,dog\n,,cat\n",
        "animal,,\n,mammal,\n,,dog\n,,cat\n",
        "Category,Subcategory,Name\nanimal,mammal,dog\nanimal,mammal,cat\n",
        "Kingdom,Class,Genus\nanimal,mammal,dog\nanimal,mammal,cat\n",
        "Code,Description\n01,animal\n01.1,mammal\n01.1.1,dog\n01.1.10,cat\n",
        "Code,Description\n31-33,animal\n321,mammal\n3211,dog\n3212,cat\n",
        "code,name\n01,animal\n01.1,mammal\n01.11,dog\n01.12,cat\n",
        "animal;A01\nmammal;A01.236\ndog;A01.236.249\ncat;A01.236.500\n",
        "Code,Text\n1,animal,x,y\n11,mammal,x,y\n111,dog,x,y\n112,cat,x,y\n",
        "1. animal\n1.1 mammal\n1.1.1 dog\n1.1.2 cat\n",
        "# Shop\n\nx://k   : animal\nx://k-1 : animal > mammal\nx://k-2 : animal > mammal > dog\n"
        "x://k-3 : animal > mammal > cat\n",
        "1 - animal\n2 - animal > mammal\n3 - animal > mammal > dog\n4 - animal > mammal > cat\n",
        "id,name,path\n1,animal,animal\n3,dog,animal/mammal/dog\n4,cat,animal/mammal/cat\n",
        "1,animal,\n2,mammal,1\n3,dog,2\n4,cat,2\n",
        "1,0,animal\n2,1,mammal\n3,2,dog\n4,2,cat\n",
        "Class ID,Preferred Label,Parents\nx:1,animal,\nx:2,mammal,x:1\n"
        "x:3,dog,x:2|x:1\nx:4,cat,x:1|x:2\n",
        "11,animal\n111,mammal\n1111,dog\n1112,cat\n",
        "Code,Description,Status\n1.0,animal,ok\n11.0,mammal,ok\n111.0,dog,ok\n112.0,cat,ok\n",
        "# animal\n\n## mammal\n### dog\n### cat\n",
        "Our pets\n\nanimal\n\tmammal\n\t\tdog\n\t\tcat\n",
        "* animal\n** mammal\n*** dog\n*** cat\n",
        '```json\n// Pets\n{"animal": ["mammal"], "mammal": ["dog", "cat"]}\n```\n',
        "animal::mammal::dog\nanimal::mammal::cat\n",
        "animal\n└── mammal\n    ├── cat\n    └── dog\n",
        '[["child", "parent"], ["dog", "mammal"], ["cat", "mammal"], ["mammal", "animal"]]',
        '["animal > mammal > dog", "animal > mammal > cat"]',
        '{"dog": "mammal", "cat": "mammal", "mammal": "animal", "animal": null}',
        '{"animal": {"mammal": ["dog", "cat"]}}',
        '{"animal": [{"mammal": {"dog": 3, "cat": 4}}]}',
        '{"version": 2, "tree": {"name": "animal", "subs": [{"name": "mammal", "subs": '
        '[{"name": "dog"}, "cat"]}]}}',
        '{"data": [{"id": "dog", "parents": ["mammal", "animal"]}, {"id": "cat", "parents": '
        '["mammal"]}, {"id": "mammal", "parents": [{"id": "animal"}]}]}',
        '{"1": {"name": "animal"}, "2": {"name": "mammal", "parent": 1}, "3": {"name": "dog", '
        '"parent": 2}, "4": {"name": "cat", "parent": 2}}',
        '{"child": ["dog", "cat", "mammal"], "parent": ["mammal", "mammal", "animal"]}',
        '{"child": {"0": "dog", "1": "cat", "2": "mammal"}, "parent": {"0": "mammal", '
        '"1": "mammal", "2": "animal"}}',
        '{"nodes": [{"name": "dog"}, {"name": "cat"}, {"name": "mammal"}, {"name": "animal"}], '
        '"links": [{"source": 0, "target": 2}, {"source": 1, "target": 2}, {"source": 2, '
        '"target": 3}]}',
        '[{"name": "animal", "children": ["mammal"]}, {"name": "mammal", "children": '
        '["dog", "cat"]}]',
        f'{{"@context": {{"up": {{"@id": "{SKOS}broader", "@type": "@id"}}}}, "@graph": ['
        '{"@id": "urn:x#dog", "up": "urn:x#mammal"}, {"@id": "urn:x#cat", "up": "urn:x#mammal"}, '
        '{"@id": "urn:x#mammal", "up": "urn:x#animal"}]}',
        TURTLE + ":dog rdfs:subClassOf :mammal, [owl:onProperty :eats] . :cat rdfs:subClassOf "
        ":mammal . :mammal rdfs:subClassOf :animal . :animal rdfs:subClassOf owl:Thing ; "
        "owl:disjointWith owl:DeprecatedClass . :old rdfs:subClassOf :dog ; owl:deprecated true .",
        "[&R] ((dog:1,'cat':2[a, b])\nmam\nmal:1)animal;\n",
    ],
)
def test_one_tree_in_many_forms(read, text):
    assert links(read(text)) == PETS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,parent\na,\nb,\nc,a|b\n", "c<a c<b"),
        ('id,subTypeOf\na,\nc,"a, x:b"\n', "c<a c<x:b"),
        ("id,parent\n1,\n2,\n3,\"['1', '2']\"\n4,[1]\n", "3<1 3<2 4<1"),
        ("id,parent\n1,\n2,\n3,1 2\n", "3<1 3<2"),
        ("id,parent,name\n1,,a\n2,,b\n3,1,c\n3,2,c\n", "c<a c<b"),
        ('child,parent\nx,"Arts, Crafts"\nArts,x\nCrafts,x\n', "Arts<x Crafts<x x<Arts,_Crafts"),
        ('id,parent\n"a, b",\na,\nb,\nc,"a, b"\n', "c<a,_b"),
        ('child,parent\nc,"a, b"\na,r\nb,r\n', "a<r b<r c<a c<b"),
        ("Saws > 1,5 mm\nSaws > 2,5 mm\n", "1,5_mm<Saws 2,5_mm<Saws"),
        ('{"r": {"children": ["a", "b"]}, "a": {"children": ["c"]}}', "a<r b<r c<a"),
        ("source\tnode\nsink\tnode\n", "sink<node source<node"),
        ("dog,manager\ncat,manager\n", "cat<manager dog<manager"),
        ('child,parent\n"a, b",r\n# of x,"a, b"\n', "#_of_x<a,_b a,_b<r"),
        ('# He said, "no\nchild,parent\na,r\n# of x,"two\nlines"\n', "#_of_x<two\nlines a<r"),
        ("2020 - Sales > North\n2021 - Sales > South\n", "North<2020_-_Sales South<2021_-_Sales"),
        ("10 - Sales\n10 - Sales > North\n20 - Sales\n", "North<10_-_Sales"),
        ("/Pets/Dog Food\n/Pets/Cat Food\n/Pets\n", "Cat_Food<Pets Dog_Food<Pets"),
        ("Pet Food\n  Bird Food\n  Cat Litter\n", "Bird_Food<Pet_Food Cat_Litter<Pet_Food"),
        ("1.1,1\n1.2,1\n1.1.1,1.1\n", "1.1.1<1.1 1.1<1 1.2<1"),
        ("/m/1 /m/2\n/m/3 /m/2\n", "/m/1</m/2 /m/3</m/2"),
        ("a/b,a\na/c,a\n", "a/b<a a/c<a"),
        ("<urn:a>\t<urn:r>\n<urn:b>\t<urn:r>\n", "<urn:a><<urn:r> <urn:b><<urn:r>"),
        ("1    2\n  10 2\n  11 2\n", "10<2 11<2 1<2"),
        ("(a)\tr\n[b\tr\nc\tr\n", "(a)<r [b<r c<r"),
        ("1)\t0)\n2)\t1)\n3)\t1)\n", "1)<0) 2)<1) 3)<1)"),
        ("term,broader\n1,0\n2,1\n", "1<0 2<1"),
        ("1.1 1 2.5\n1.2 1.1 2\n2 1.1 1\n", "1.1<1 1.2<1.1 2<1.1"),
        ("subcategory,category\na/b,a/r\na/c,a/r\n", "a/b<a/r a/c<a/r"),
        ("id,category\n1,TV/Audio\n2,TV/Audio\n", "1<TV/Audio 2<TV/Audio"),
        ("category,subcategory\nr,a\nr,b\n", "a<r b<r"),
        (
            "((a_b,c)95,(d,d)0.8);",
            "a_b<node_2 c<node_2 d<node_3 d<node_3 node_2<node_1 node_3<node_1",
        ),
        ("((3,4)2)1;", "2<1 3<2 4<2"),
    ],
)
def test_what_could_be_misread(read, text, expected):
    assert links(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("apple,red\nsky,blue\ngrass,green\n", "3 trees of two nodes.*--format table"),
        ('{"a": "x", "b": "y", "c": "z"}', "3 trees of two nodes.*--format json"),
        ("dog: mammal\ncat: mammal\nmammal: animal\n", "'dog:' under .*another format's syntax"),
        ("animal:\n  mammal:\n    - dog\n  bird:\n", "another format's syntax"),
        ("- dog\n- cat\n- owl\n", "another format's syntax"),
        ("isa(dog, mammal).\nisa(cat, mammal).\n", "another format's syntax"),
        ("Code,Description\n" + "".join(f"{i},t{i}\n" for i in range(1, 30)), "cannot tell"),
        ("id,name,depth\n1,a,0\n2,b,1\n3,c,2\n4,d,1\n", "cannot tell which.*--format levels"),
        ("id,name,price\n1,a,5\n2,b,5\n3,c,7\n", "cannot tell which"),
        ("digraph G {\n a -> b;\n}\n", "DOT"),
        ('<?xml version="1.0"?>\n<!-- <RDF> -->\n<tree><a/></tree>', "root <tree>"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ('<graphml a="b"><graph></graphml>', "line 1: not valid XML"),
        (TURTLE + ":a :b", "line 3: not valid"),
        (TURTLE + ":a rdfs:label 'a' .", "no rdfs:subClassOf"),
        ('{"a": ["b"],\n}', "line 2: not valid JSON"),
        ('{"dog": "pet", "dog": "mammal"}', "'dog' twice"),
        ('{"id": 1, "name": "a", "children": [{"id": 1, "name": "b"}]}', "the same id"),
        ("(a,b)c;\n(d,e)f;\n", "found 2"),
        ("a\n    b\n  c\n", "line 3: 'c' is indented"),
        ("code,name\n1,a\n1.1,b\n1.2,c\n1.1,d\n", "line 5: the code '1.1' comes twice"),
        ('child,parent,weight\na,r,"1,200"\nb,r,900\n', "line 2: .*may be 1200 or 1.200"),
        ("child,parent,weight\na,r,1e39\nb,r,1\n", "line 2: expected a positive weight"),
        ("child,parent,weight\na,r,1\nb,r,inf\n", "line 3: expected a positive weight"),
        ("child,parent\n\x1b[2Ja,b\nb,\x1b[2Ja\n", r"cycle: \\x1b\[2Ja -> b"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=rf"input\.txt.*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("header", "options"),
    [("", {"format": "table"}), ("", {"columns": "1,2"}), ("child,parent\n", {})],
)
def test_pairs_alone_are_read_when_they_are_meant(read, header, options):
    assert links(read(header + "a,x\nb,y\nc,z\n", **options)) == "a<x b<y c<z"


def test_the_samples_in_the_docs_are_read_as_the_docs_say(read, caplog):
    caplog.set_level("INFO", "keras_hyperbolic")
    page = (Path(__file__).parents[1] / "docs/inputs.md").read_text(encoding="utf-8")
    samples = re.findall(r"^\| `(\w+)` \|.*\| (.*<br>.*?) \|", page, re.M)
    assert {format for format, _ in samples} == set(FORMATS)
    for format, sample in samples:
        if format not in ("xlsx", "wordnet"):
            caplog.clear()
            assert len(read(sample.replace("<br>", "\n").replace("`", ""))) > 1
            assert f"read as {FORMATS[format]}\n" in caplog.text


def test_a_repeated_name_among_pairs_makes_no_hierarchy(read):
    with pytest.raises(ValueError, match="18 trees of two nodes"):
        read("".join(f"x{i},y{min(i, 18)}\n" for i in range(20)), header=False)


def test_a_flag_says_whether_there_is_a_header(read):
    assert links(read("child,parent\na,parent\n", header=False)) == "a<parent child<parent"
    assert links(read("Art,Gattung\na,r\nb,r\n", header=True)) == "a<r b<r"
    text = "Land,Region,Ort\na,B,c\na,B,d\na,e,f\n"
    assert len(read(text)) == 6
    with pytest.raises(ValueError, match=r"line 1: .*--no-header"):
        read(text + "g,h,i\ng,h,j\nk,l,m\n")
    assert len(read(text, header=False)) == 9
    assert links(read("L1,L2,L3,L4\na,b,c,d\n", columns="L1,L2,L3")) == "b<a c<b"
    assert links(read(text, format="levels", columns="region,ort")) == "c<B d<B f<e"


@pytest.mark.parametrize(
    ("cells", "weights"),
    [
        (["1,200", "2,000,000"], [1200, 2e6]),
        (["1,200", "0,5"], [1.2, 0.5]),
        (["1.200", "2,5"], [1200, 2.5]),
        (["1.200", "1 300"], [1.2, 1300]),
        (["1e38", "1e38"], [1e38, 1e38]),
    ],
)
def test_a_column_of_weights_shows_its_decimal_mark(read, cells, weights):
    hierarchy = read("child;parent;weight\na;b;{}\nb;c;{}\n".format(*cells))
    np.testing.assert_allclose(hierarchy.weights, [weights[0], np.mean(weights), weights[1]], 1e-6)


@pytest.mark.parametrize("weight", [1e39, 1e-50, 10**400, np.inf, np.nan, 0, "heavy"])
def test_weights_must_fit_float32(weight):
    with pytest.raises(ValueError, match=r"`weights`.*a positive number"):
        Hierarchy.from_pairs([("a", "r"), ("b", "r")], [1, weight])


def test_a_cell_of_megabytes_is_read_with_the_csv_module_left_alone(read):
    before, text = csv.field_size_limit(), 'a "b",\n' * 1000 + "c" * 3_000_000
    quoted = text.replace('"', '""')
    assert read(f'id,parent,description\na,r,"{quoted}"\n').descriptions == {"a": text}
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(
    "text",
    [
        "id,parent,name,synonyms,definition\nX:2,X:1,dog,hound|cur,It barks.\n",
        '[{"id": "X:1", "children": [{"id": "X:2", "name": "dog", "synonyms": ["hound", "cur"], '
        '"description": "It barks."}]}]',
        '[{"id": "X:2", "parent": "X:1", "label": {"en": "dog"}, "synonyms": ["hound", "cur"], '
        '"definition": "It barks."}]',
        '[Term]\nid: X:2\nsynonym: "hound" EXACT []\nname: dog\nsynonym: "cur" BROAD []\n'
        'def: "It barks." [a:b]\nis_a: X:1\n',
        TURTLE + "@prefix obo: <http://purl.obolibrary.org/obo/> . obo:X_2 skos:broader obo:X_1 ; "
        "rdfs:comment 'See below.' ; skos:definition 'Il aboie.'@fr, 'It barks.'@en-GB ; "
        "skos:prefLabel 'cur'@fr, 'dog'@en ; skos:altLabel 'hound' .",
    ],
)
def test_names_synonyms_and_definitions_are_kept(read, text):
    hierarchy = read(text)
    assert hierarchy.names["X:2"] == ["dog", "hound", "cur"]
    assert hierarchy.descriptions == {"X:2": "It barks."}


def test_descriptions_survive_every_edit(read):
    rows = "".join(f"{i},{i - 1 or ''},Node {i},About {i}\n" for i in range(1, 6))
    whole = read("id,parent,name,description\n" + rows)
    assert whole.descriptions == {str(i): f"About {i}" for i in range(1, 6)}
    assert whole.subtree("4").descriptions == {"4": "About 4", "5": "About 5"}
    assert kh.data.Hierarchy.from_pairs([("ab", "c"), ("a", "c")]).without("ab").keys == ("a", "c")
    assert list(whole.without(["5"]).descriptions) == ["1", "2", "3", "4"]
    assert whole.split()[0].descriptions == whole.descriptions
    assert whole.with_links([("6", "5")]).descriptions == whole.descriptions


def test_an_id_beside_a_path_finds_its_node(read):
    hierarchy = read("x://1 : Kitchen\nx://2 : Kitchen > Pans\n")
    assert hierarchy.keys[hierarchy.index("x://2")] == "Kitchen > Pans"


def test_obo_follows_the_guide(read):
    hierarchy = read(
        '[Term] ! the root\nid: X:1\nname: tool {source="a ! b"} ! note\n'
        "[Term]\nid: X:2\nname: Go\\!Saw\\W{2}\nalt_id: X:9\n"
        "[Term]\nid: X:3\nname: Yahoo! !note\nis_a: X:9 {a=b}\n"
        'synonym: "tool" BROAD []\nis_a: X:4 {gci_relation="part_of"}\n'
        "[Term]\nid: X:4\nname: axe\nis_a: X:3\n[Term]\nid: X:2\nis_a: X:1\n"
    )
    assert links(hierarchy) == "Go!Saw_{2}<tool Yahoo!<Go!Saw_{2} axe<Yahoo!"
    assert [hierarchy.index(name) for name in ("tool", "X:9")] == [0, 1]


@pytest.mark.parametrize("successor", ["replaced_by: b", "is_a: b"])
def test_a_link_to_an_obsolete_term_goes_to_its_successor(read, caplog, successor):
    caplog.set_level("INFO", "keras_hyperbolic")
    terms = ["a", "b\nis_a: a", f"old\nis_obsolete: true\n{successor}", "c\nis_a: old"]
    assert links(read("".join(f"[Term]\nid: {term}\n" for term in terms))) == "b<a c<b"
    assert "'old' of 'c' is obsolete" in caplog.text


def test_wordnet_has_glosses_and_its_loop_of_verbs_is_opened(write, caplog):
    caplog.set_level("INFO", "keras_hyperbolic")
    verbs = {"restrain": (1, 2), "inhibit": (2, 1), "curb": (3, 1)}
    write("".join(f"{x} v 1 1 @ 1 0 0{a}\n" for x, (a, _) in verbs.items()), "index.verb")
    lines = (f"0{a} 41 v 01 {x} 0 001 @ 0{b} v 0000 | to {x}\n" for x, (a, b) in verbs.items())
    hierarchy = Hierarchy.from_file(write("".join(lines), "data.verb"))
    assert links(hierarchy) == "curb<restrain inhibit<restrain" and "loop" in caplog.text
    assert hierarchy.descriptions["curb.v.01"] == "to curb"


def test_rdf_xml_with_entities_and_a_declared_encoding(read):
    text = (
        '<?xml version="1.0" encoding="ISO-8859-2"?><!DOCTYPE r:RDF [<!ENTITY x "urn:x#">]>'
        f'<r:RDF xmlns:r="{RDF}" xmlns:s="{RDFS}"><s:Class r:about="&x;1"><s:label>kůň</s:label>'
        '<s:subClassOf r:resource="&x;animal"/></s:Class></r:RDF>'
    )
    assert links(read(text.encode("iso-8859-2"))) == "kůň<animal"


def test_graphml_says_whether_its_edges_have_a_direction(read):
    edges = '<edge source="r" target="a"/><edge source="r" target="b"/>'
    text = f'<graphml xmlns="urn:g"><graph edgedefault="undirected">{edges}</graph></graphml>'
    with pytest.raises(ValueError, match="--undirected"):
        read(text)
    assert len(read(text, undirected=True).edges) == 4
    assert links(read(text, columns="2,1")) == "a<r b<r"


def test_a_workbook_is_read_from_the_sheet_with_a_hierarchy(read):
    notes = [["About this file"], *([f"Note {i}"] for i in range(9))]
    rows = [["Pets"], [], ["id", "parent", "name"], [1, None, "a"], [2.0, 1, '"b" c']]
    assert links(read(as_workbook(Notes=notes, Tree=rows))) == '"b"_c<a'
    assert len(read(as_workbook(Old=rows, New=[*rows, [3, 1, "d"]]), sheet="new")) == 3


def test_a_sheet_is_read_as_it_shows(read):
    def workbook(cells, style):
        book, data = openpyxl.Workbook(), io.BytesIO()
        for row, (value, how) in enumerate(cells, 1):
            style(book.active.cell(row, 1, value), how)
        book.save(data)
        return data.getvalue()

    def indent(cell, steps):
        cell.alignment = openpyxl.styles.Alignment(indent=steps)

    codes = [(1, "00"), (1.1, "00.0"), (1.1, "00.00")]
    numbers = workbook(codes, lambda cell, format: setattr(cell, "number_format", format))
    assert read(numbers).keys == ("01", "01.1", "01.10")
    assert (
        links(read(workbook([("animal", 0), ("mammal", 1), ("dog", 2), ("cat", 2)], indent)))
        == PETS
    )


@pytest.mark.parametrize(
    "pairs",
    [
        {"dog": "mammal", "cat": "mammal", "mammal": "animal", "animal": pd.NA},
        [{"parent": "mammal", "child": x} for x in ("dog", "cat")]
        + [{"parent": ["animal"], "child": "mammal"}],
        pd.DataFrame({"parent": ["mammal", "mammal", "animal"], "child": ["dog", "cat", "mammal"]}),
        np.array([(b"dog", b"mammal"), (b"cat", b"mammal"), (b"mammal", b"animal")]),
        [(np.array(b"dog"), "mammal"), np.array(["cat", "mammal"]), ["mammal", b"animal"]],
    ],
)
def test_pairs_give_their_values(pairs):
    assert links(Hierarchy.from_pairs(pairs)) == PETS


@pytest.mark.parametrize("pairs", [[("a", ["b", "c"])], [{"a", "b"}], [b"ab"], ["ab"], "ab", 3])
def test_what_is_no_pair_is_refused(pairs):
    with pytest.raises(ValueError, match="Invalid value"):
        Hierarchy.from_pairs(pairs)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no named pipes of this kind.")
@pytest.mark.parametrize("as_bytes", [lambda rows: as_workbook(Sheet=rows), None])
def test_a_named_pipe_is_read_whole(tmp_path, as_bytes):
    rows = [(f"n{i}", f"n{i // 2}") for i in range(1, 3001 if as_bytes is None else 30)]
    data = as_bytes(rows) if as_bytes else "".join(f"{a}\t{b}\n" for a, b in rows).encode()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    assert len(Hierarchy.from_file(pipe).links) == len(rows)


def test_standard_input_is_read_whole_and_no_parser_is_imported_for_it():
    code = (
        "import sys, keras_hyperbolic as kh; print(len(kh.data.Hierarchy.from_file('-').links), "
        "*{'tensorflow', 'keras', 'openpyxl', 'pyoxigraph', 'newick'} & sys.modules.keys())"
    )
    edges = "".join(f"n{i}\tn{i // 2}\n" for i in range(1, 3001))
    assert subprocess.check_output([sys.executable, "-c", code], input=edges, text=True) == "3000\n"


def test_the_flag_for_no_header_reaches_the_reader(cli, write, tmp_path):
    path = write("child,parent\nparent,child\n")
    status, _, notes = cli("train", "hierarchy", path, "-o", tmp_path / "run", "--no-header")
    assert status and "cycle: child -> parent -> child" in notes
