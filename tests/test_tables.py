"""Every use of a table reads every format alike, and settles its columns by evidence."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

import pytest
from hierarchy_writers import SKOS, as_workbook

import keras_hyperbolic as kh
from keras_hyperbolic.data import labels, nli
from keras_hyperbolic.io import documents
from keras_hyperbolic.placement import queries
from keras_hyperbolic.placement.examples import read_examples

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::DeprecationWarning")

Hierarchy = kh.data.Hierarchy
FILES = Path(__file__).parent / "files"
SHOP = (
    "id,parent,name\n1,,Apparel\n101,1,Shoes\n102,1,Shirts\n2,,Food\n201,2,Dairy\n"
    "3,,Other\n103,1,Misc\n"
)


@pytest.fixture
def shop(write):
    return Hierarchy.from_file(write(SHOP, "shop.csv"))


def hierarchy(name, **options):
    return Hierarchy.from_file(FILES / "hierarchies" / name, **options)


def sizes(found):
    return len(found), len(found.links), int(sum(found.depths == 0))


def examples(path, tree, **options):
    found = read_examples(path, tree, **options)
    return [(text.name, key) for text, key in zip(found.texts, found.keys, strict=True)]


def suggested(error, flag="--columns"):
    """The value that an error gives a flag, as a shell would pass it on."""
    values = re.findall(rf"{flag} ('[^']*'|\S+?)[.,]?(?: |$)", str(error.value))
    return shlex.split(next(value for value in values if not value.isupper()))[0]


def delimited(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def as_records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


SAVED = {
    "a.csv": delimited,
    "bom and crlf.csv": lambda rows: delimited(rows).replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons.csv": lambda rows: delimited(rows, ";", quoting=csv.QUOTE_ALL),
    "tabs.txt": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "upper.csv": lambda rows: delimited([map(str.upper, rows[0]), *rows[1:]]),
    "empty rows.csv": lambda rows: delimited([[], *rows[:2], [""] * len(rows[0]), [], *rows[2:]]),
    "titled.csv": lambda rows: delimited([["Export of May", "", ""], [], *rows]),
    "a.xlsx": lambda rows: as_workbook(About=[["Read me first"]], Data=[["May"], [], *rows]),
    "a.json": lambda rows: json.dumps(as_records(rows), indent=1),
    "wrapped.json": lambda rows: json.dumps({"version": 2, "data": as_records(rows)}),
    "a.jsonl": lambda rows: "".join(json.dumps(x) + "\n" for x in as_records(rows)),
}
TEXTS = [("shoes, red", "101"), ('a "slim" shirt', "102"), ("crème fraîche", "201")]
KEYS = ["a7", "b8", "c9"]
BY_ID = [["ticket_id", "body"], *([k, text] for k, (text, _) in zip(KEYS, TEXTS, strict=True))]
USES = {
    "hierarchy": (
        [["parent", "child"], ["pet", "dog"], ["pet", "cat, wild"], ["dog", "pug"]],
        lambda path, _, **o: (lambda h: h._keyed(h.links))(Hierarchy.from_file(path, **o)),
        [("cat, wild", "pet"), ("dog", "pet"), ("pug", "dog")],
        "child,parent",
    ),
    "corpus": (
        BY_ID,
        lambda path, _, **o: documents.read_whole(path, **o),
        (KEYS, [text for text, _ in TEXTS]),
        "body,ticket_id",
    ),
    "queries": (
        BY_ID,
        lambda path, _, **o: [[x.id, x.text.name] for x in queries.from_files(path, **o)],
        BY_ID[1:],
        "body,ticket_id",
    ),
    "examples": ([["text", "code"], *map(list, TEXTS)], examples, TEXTS, "text,code"),
    "labels": (
        [["id", "label"], ["c9", "x"], ["a7", "y, z"], ["b8", "x"]],
        lambda path, _, **o: labels.from_file(path, KEYS, **o).labels,
        ["y, z", "x", "x"],
        "label,id",
    ),
    "word pairs": (
        [["score", "word1", "word2"], ["1.5", "a", "b"], ["2", "c", "d"]],
        lambda path, _, **o: list(map(list, kh.data.read_word_pairs(path, **o)[:2])),
        [[("a", "b"), ("c", "d")], [1.5, 2]],
        "word1,word2,score",
    ),
    "inference pairs": (
        [["label", "premise", "hypothesis"], ["yes", "a b", "c, d"], ["no", "e", "f"]],
        lambda path, _, **o: nli.read_nli(path, **o),
        [("a b", "c, d", "yes"), ("e", "f", "no")],
        "premise,hypothesis,label",
    ),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("use", USES)
def test_every_use_reads_every_format(write, shop, use, name):
    rows, read, expected, columns = USES[use]
    path = write(SAVED[name](rows), name)
    assert read(path, shop) == read(path, shop, columns=columns) == expected


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("staircase_codes.xlsx", {}, (64, 62, 2)),
        ("staircase_codes.csv", {}, (64, 62, 2)),
        ("lone_top_concept.ttl", {}, (4, 2, 2)),
        ("broad_match.ttl", {}, (5, 3, 2)),
        ("intersection.ttl", {}, (5, 4, 2)),
        ("genus.obo", {}, (3, 2, 1)),
        ("merged_parent.xlsx", {}, (7, 5, 2)),
        ("two_sheets.xlsx", {"sheet": "Animals,Plants"}, (7, 5, 2)),
        ("two_sheets.xlsx", {"sheet": "Plants"}, (3, 2, 1)),
        ("upside_down.csv", {"columns": "2,1"}, (5, 4, 1)),
        ("unknown_header.csv", {"header": True}, (4, 3, 1)),
        ("../records/labelled_levels.jsonl", {"columns": "lvl1,lvl2"}, (5, 3, 2)),
        ("../records/labelled_levels.jsonl", {"format": "levels", "columns": "2,3"}, (5, 3, 2)),
    ],
)
def test_nodes_links_and_roots(name, options, expected):
    assert sizes(hierarchy(name, **options)) == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("formula_parent.xlsx", "sheet 'S', cell B5 has a formula"),
        ("error_cells.xlsx", "sheet 'S', cell B4 shows #REF!"),
        ("two_sheets.xlsx", "--sheet 'Animals,Plants'"),
        ("upside_down.csv", "upside down. With --columns 2,1 it has 5 nodes"),
        ("unknown_header.csv", "line 1: .*--header"),
        ("../records/labelled_levels.jsonl", "With --format levels --columns lvl1,lvl2 it"),
        ("../encodings/stray_byte.csv", "--encoding utf-8"),
    ],
)
def test_where_two_readings_remain_the_error_has_the_flag(name, cause):
    with pytest.raises(ValueError, match=cause):
        hierarchy(name)


def test_codes_are_keys_and_their_only_text_names_them(write):
    assert hierarchy("staircase_codes.xlsx").names["10-1011"] == ["Kitchen job 11"]
    assert hierarchy("description_is_title.csv").names["101"] == ["Apples"]
    german = Hierarchy.from_file(write("code,parent,Bezeichnung\n1,,Obst\n7,1,Birnen\n"))
    assert german.names == {"1": ["Obst"], "7": ["Birnen"]}
    words = Hierarchy.from_file(write("term,parent,description\nfruit,,Sweet\npear,fruit,Soft\n"))
    assert not words.names and words.descriptions["pear"] == "Soft"


def test_records_filed_under_levels_do_not_name_them():
    found = hierarchy("../records/labelled_levels.jsonl", columns="lvl1,lvl2")
    assert found.names["food > dairy"] == ["dairy"]


def test_names_come_in_one_language():
    def names(**options):
        return [names[0] for names in hierarchy("no_english.ttl", **options).names.values()]

    assert names() == ["Tier", "Hund", "Katze"]
    assert names(language="FR") == ["animal", "chien", "chat"]
    with pytest.raises(ValueError, match=r"no names in the language 'es', but in \['de', 'fr'\]"):
        names(language="es")


def test_an_equivalent_intersection_gives_parents_and_a_union_none(write):
    text = (
        "@prefix : <urn:> . @prefix o: <http://www.w3.org/2002/07/owl#> .\n"
        ":pug o:equivalentClass [o:intersectionOf (:dog [o:onProperty :p; o:someValuesFrom :x] "
        "[o:intersectionOf (:pet)] [o:unionOf (:a :b)])], :mops . :cat o:intersectionOf (:pet) ."
    )
    found = Hierarchy.from_file(write(text))
    links = [("urn:cat", "urn:pet"), ("urn:pug", "urn:dog"), ("urn:pug", "urn:pet")]
    assert found._keyed(found.links) == links


def test_graphml_has_default_weights():
    assert hierarchy("default_weight.graphml").weights.tolist() == [5, 2]


@pytest.mark.parametrize(
    "content",
    [
        as_workbook(
            Sheet=[
                ["code", "title", "includes", "alsoIncludes", "excludes"],
                ["01", "Food"],
                ["01.1", "Grain", "* rice (long; short)_x000D_\n* teff", "* rye", "* flour"],
            ]
        ),
        'id,parent,examples\n01.1,01,"rice (long; short)\nteff"\n01.1,01,rye\n',
        '[{"id": "01.1", "parent": "01", "includes": ["rice (long; short)", "teff", "rye"]}]',
        f"@prefix s: <{SKOS}> . <01.1> s:broader <01> ;"
        "s:example 'rice (long; short)', 'teff', 'rye' .",
    ],
    ids=["xlsx", "csv", "json", "skos"],
)
def test_a_node_keeps_what_it_includes(write, content):
    found, items = Hierarchy.from_file(write(content)), ["rice (long; short)", "teff", "rye"]
    assert found.items == found.with_links([("x", "01")]).without("x").items == {"01.1": items}


def test_a_stated_link_stays_where_a_longer_route_implies_it(tmp_path):
    stated = [("cat", "mammal"), ("dog", "animal"), ("dog", "mammal"), ("mammal", "animal")]
    found = Hierarchy.from_pairs(stated)
    assert found._keyed(found.stated_links) == stated and len(found.links) == 3
    for edited in (found.without("cat"), found.with_links([("ant", "animal")])):
        assert edited._keyed(edited.shortcuts) == [("dog", "animal")]
    assert not len(kh.data.Hierarchy.from_pairs((m := kh.data.mammals())._keyed(m.edges)).shortcuts)
    kh.train_hierarchy(found, tmp_path / "run", epochs=0, verbose=False)
    assert {key for key, _ in kh.load(tmp_path / "run").parents("dog", 2)} == {"animal", "mammal"}


@pytest.mark.parametrize(
    ("name", "key"),
    [("cp1250", "Nabiał"), ("cp1251", "Молочные"), ("cp932", "乳製品"), ("gbk", "乳制品")],
)
def test_excels_code_pages_need_no_flag(name, key):
    assert any(x.startswith(key) for x in hierarchy(f"../encodings/{name}.csv").keys)


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("label_sentence.csv", 2, ("2", "I cannot log in")),
        ("name_body.csv", 2, ("T1", "I cannot log in")),
        ("item_id.csv", 2, ("P1", "trail running shoes")),
        ("lines_like_header.txt", 5, ("1", "running shoes")),
        ("inches.tsv", 4, ("1", '"Big shirt')),
    ],
)
def test_the_text_and_its_id(name, count, first):
    found = [(x.id, x.text.whole) for x in queries.from_files(FILES / "records" / name)]
    assert (len(found), found[0]) == (count, first)
    assert list(zip(*documents.read_whole(FILES / "records" / name), strict=True)) == found


def test_a_column_that_repeats_holds_no_ids(write, caplog):
    caplog.set_level("INFO", "keras_hyperbolic")
    path = write("user_id,text,Order ID\n7,a,x1\n7,b,x2\n", "a.csv")
    assert documents.read_whole(path)[0] == ["x1", "x2"]
    assert "text: `text`; id: `Order ID`" in caplog.text
    late = write("user_id,text\n" + "".join(f"{i % 1500},a\n" for i in range(1501)), "b.csv")
    with pytest.raises(ValueError, match="line 1502: the id '0' comes twice") as error:
        list(queries.from_files(late))
    assert len(list(queries.from_files(late, columns=suggested(error)))) == 1501


def test_values_settle_what_names_do_not(write):
    rows = "Ort,Beschwerde\nUlm,Der Drucker geht nicht mehr\nBonn,Ich kann mich nicht anmelden\n"
    assert documents.read_whole(write(rows, "a.csv"))[1][0] == "Der Drucker geht nicht mehr"
    path = write(rows.replace("Ort", "name"), "b.csv")
    with pytest.raises(ValueError, match="cannot tell") as error:
        list(queries.from_files(path))
    assert suggested(error) == "Beschwerde"
    assert queries.read_whole(path, columns="name+beschwerde")[0].whole.startswith("Ulm: Der")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("examples_two.csv", [("shoes", "101"), ("shirt", "102"), ("milk", "201")]),
        ("examples_shop_category.csv", [("skim milk", "201"), ("trail shoes", "101")]),
        ("examples_name_label.csv", [("my shoes leak", "101"), ("milk is sour", "201")]),
        ("examples_name_is_class.csv", [("trail shoes", "101"), ("boots", "101"), ("milk", "201")]),
        ("examples_float.csv", [("shoes", "101"), ("milk", "201")]),
        ("examples.jsonl", [("shoes", "101"), ("milk", "201")]),
    ],
)
def test_the_key_is_the_column_of_the_deepest_nodes(shop, name, expected):
    assert examples(FILES / "records" / name, shop) == expected


def test_examples_may_have_several_classes_or_a_column_for_each_level(write, shop):
    both = [("set", "101"), ("set", "102")]
    assert examples(write("text,labels\nset,Shoes|Shirts\n", "a.csv"), shop) == both
    assert examples(write('{"text": "set", "labels": [101, 102]}\n', "a.jsonl"), shop) == both
    paths = Hierarchy.from_file(write("A > Other\nB > Other\n"))
    levels = write("lvl2,text,lvl1\nOther,x,A\nOther,y,B\n,z,B\n", "b.csv")
    assert examples(levels, paths) == [("x", "A > Other"), ("y", "B > Other"), ("z", "B")]


def test_a_first_example_of_no_node_is_not_taken_for_a_header(write, shop):
    with pytest.raises(ValueError, match="line 1: Unknown key 'Shoos'"):
        examples(FILES / "records/examples_headerless_bad_first.csv", shop)
    path = write("Artikel,Gruppe\nboots,Shoes\nmilk,Dairy\n", "a.csv")
    with pytest.raises(ValueError, match="If this row is the header") as error:
        examples(path, shop)
    columns = suggested(error, "--example-columns")
    assert examples(path, shop, columns=columns) == [("boots", "101"), ("milk", "201")]


@pytest.mark.parametrize(
    ("title", "cells", "expected"),
    [
        ("Ticket No", ["T7", "T2", "T9"], ["T7", "T2", "T9"]),
        ("Nr", ["1007", "1002", "1009"], ["1007", "1002", "1009"]),
        ("Vorgang", ["11", "12", "15"], ["11", "12", "15"]),
        ("Amount", ["70", "20", "90"], ["2", "3", "4"]),
        ("Day", ["2024-01-01", "2024-01-02", "2024-01-03"], ["2", "3", "4"]),
        ("Shelf", ["A1", "A1", "B2"], ["2", "3", "4"]),
    ],
)
def test_a_first_column_of_serial_numbers_holds_the_ids(write, title, cells, expected):
    path = write(f"{title};Customer message\n" + "".join(f"{x};it broke\n" for x in cells), "a.csv")
    assert documents.read_whole(path)[0] == expected
    assert [query.id for query in queries.from_files(path)] == expected


def test_a_serial_number_that_later_repeats_or_lacks_loses_no_row(write):
    cells = [*(f"A-{i}" for i in range(1000)), "A-0", ""]
    path = write("Invoice No,text\n" + "".join(f"{x},a pen\n" for x in cells), "a.csv")
    assert documents.read_whole(path)[0][-3:] == ["A-999", "A-0:1002", ":1003"]
