"""Made-up classifications, in the forms in which statistical offices and others publish theirs."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from hierarchy_writers import as_csv, as_workbook

import keras_hyperbolic as kh
from keras_hyperbolic.io import documents
from keras_hyperbolic.topics import seeds

Hierarchy = kh.data.Hierarchy
FILES = Path(__file__).parent / "files"
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def parents(hierarchy):
    return dict(hierarchy._keyed(hierarchy.links))


@pytest.mark.parametrize(
    ("name", "sizes", "key", "parent"),
    [
        ("repeated_codes.csv", (16, 14, 2), "K01A", "K01"),
        ("zero_padded_codes.csv", (16, 14, 2), "031100", "031000"),
        ("name_and_code_for_each_level.csv", (21, 18, 3), "111", "11"),
        ("tree_numbers.tsv", (17, 15, 2), "K01.120.150", "K01.120"),
        ("wildcard_codes.csv", (16, 14, 2), "03A05", "03Axx"),
        (
            "other_key_for_children.json",
            (17, 16, 1),
            "Goods > Tools > Saws > Hand saws",
            "Goods > Tools > Saws",
        ),
        ("titled_staircase.xlsx", (16, 14, 2), "goods:000203", "goods:000202"),
    ],
)
def test_a_classification_needs_no_flag(name, sizes, key, parent):
    found = Hierarchy.from_file(FILES / "hierarchies" / name)
    assert (len(found), len(found.links), sum(found.depths == 0)) == sizes
    assert parents(found)[key] == parent and found.names[key] == ["Hand saws"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("formulas_never_calculated.xlsx", "cell B4 has a formula that was never calculated"),
        ("error_value.csv", "line 4: the column 'parent' has #DIV/0!"),
        ("measurements.csv", "these are measurements.*`train map`"),
    ],
)
def test_what_is_no_hierarchy_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        Hierarchy.from_file(FILES / "hierarchies" / name)


SCHEMES = {
    "zeros": "03000000 03100000<1 03110000<2 03111000<3 03111100<4 03200000<1 30000000 30100000<7 "
    "30120000<8 31000000 31100000<10 39000000 39254000<12",
    "a lost zero": "3000000 3100000<1 3110000<2 3111000<3 14000000 14200000<5 14210000<6",
    "check digits": "03000000-1 03100000-2<1 03110000-5<2 09000000-3 09100000-0<4 09110000-3<5",
    "pairs of digits": "10000000 10100000<1 10101500<2 10101501<3 10101510<3 10101511<3 10102000<2 "
    "10102100<2 10110000<1 10111300<9 11000000 11100000<11",
    "a hyphen": "11-0000 11-1000<1 11-1010<2 11-1011<3 11-9000<1 11-9110<5 11-9111<6 15-0000 "
    "15-1200<8 15-1210<9 15-1211<10",
    "four digits": "1000 1100<1 1110<2 1111<3 1112<3 1120<2 2000 2100<7 2110<8",
    "wildcards": "00-XX 00-01<1 00-02<1 00Axx<1 00A05<4 00A10<4 00A15<4 03-XX 03-00<8 03-04<8",
    "an X that is no wildcard": "L L01<1 L01X<2 L01XA<3 L01XA01<4 L01XX<3 L01XX01<6 V V03<8",
    "letters": "DE DE1<1 DE11<2 DE111<3 DE11A<3 DEA<1 DEA1<6 FR FRK<8 FRK1<9",
    "sections": "A 01<1 011<2 0111<3 02<1 021<5 0210<6 B 05<8 051<9",
    "dots": "A 01<1 01.1<2 01.11<3 01.11.1<4 01.11.11<5 01.12<3 B 05<8 05.1<9 05.10<10",
    "ranges": "11 111<1 1111<2 31-33 311<4 3111<5 331<4",
    "blocks": "A00-B99 A00-A09<1 A00<2 A00.0<3 A00.1<3 A01<2 A01.0<6 A01.01<7 B15-B19<1 B15<9",
    "chapters": "I A00-A09<1 A00<2 A00.0<3 II C00-C14<5 C00<6 III I00-I09<8 I00<9 I00.1<10",
    "pairs with no dots": "01 0101<1 010121<2 010129<2 0102<1 010210<5 02 0201<7",
    "a group of zero": "1 11<1 111<2 1111<3 1112<3 0 01<6 011<7 0110<8",
    "numbers that count on": "1 1.1<1 1.2<1 1.9<1 1.10<1 1.11<1 1.11.1<6 10 10.1<8",
    "dashes for parts": "1.-.-.- 1.1.-.-<1 1.1.1.-<2 1.1.1.1<3 1.1.1.10<3 1.10.-.-<1",
}
"""Each code, and after `<` the position of its parent."""
SAVED = {
    "plain": lambda rows: as_csv([["code", "title"], *rows]),
    "no header": lambda rows: as_csv([row[::-1] for row in rows], ";"),
    "single quotes": lambda rows: (
        "'Kode';'Pz';'Tekst'\n"
        + "".join(f"'{code}';{i * 7 % 10};'{name}'\n" for i, (code, name) in enumerate(rows))
    ),
    "other columns": lambda rows: as_csv(
        [
            ["Seq. No.", "Level", "2022 Trade Code", "Valid from", "Titel DE", "Title EN"],
            *(
                [i + 1, len(x), x, f"{i + 10}.01.2020", f"Ware {i}", y]
                for i, (x, y) in enumerate(rows)
            ),
        ]
    ),
    "lines": lambda rows: "".join(f"{code:12} {name}\n" for code, name in rows),
    "json by code": lambda rows: json.dumps(dict(rows)),
    "workbook": lambda rows: as_workbook(
        About=[["Version", "second"], ["Source", "the office"]],
        Codes=[
            ["Trades"],
            [],
            ["CODE", "DA", "EN"],
            *([x, "Ware", y] for x, y in rows),
            [],
            ["Source: the office"],
        ],
    ),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_codes_parent_is_its_longest_listed_prefix(write, scheme, saved):
    steps = [step.partition("<") for step in SCHEMES[scheme].split()]
    names = {code: f"Maker's goods, kind {chr(97 + i)}" for i, (code, _, _) in enumerate(steps)}
    found = Hierarchy.from_file(write(SAVED[saved](list(names.items()))))
    assert parents(found) == {code: steps[int(at) - 1][0] for code, _, at in steps if at}
    assert {key: found.names[key][0] for key in found.keys} == names


TREE = {"11": "1", "12": "1", "21": "2", "111": "11", "112": "11", "121": "12", "211": "21"}
NAMES = dict(
    zip(
        ["1", "2", *TREE],
        ["Tools", "Paints", "Saws", "Drills", "Oils", "Hand saws", "Band saws", "Other", "Primers"],
        strict=True,
    )
)
LEAVES = [(code[0], code[:2], code) for code in TREE if len(code) == 3]
EVERY = [(*(code[:n] for n in range(1, len(code) + 1)), "", "")[:3] for code in sorted(NAMES)]


def paired(header, paths, before=lambda i: []):
    rows = (
        [*before(i), *(y for x in path for y in (x, NAMES.get(x)))] for i, path in enumerate(paths)
    )
    return as_csv([header.split(","), *rows])


def nested(code, level=0):
    field, below = ("section", "group", "class")[level], ("groups", "classes", "")[level]
    children = [nested(x, level + 1) for x in TREE if TREE[x] == code]
    return {field: code, "description": NAMES[code]} | ({below: children} if children else {})


@pytest.mark.parametrize(
    "content",
    [
        paired("Segment,Segment Title,Family,Family Title,Class,Class Title", LEAVES),
        paired(
            "Version,Key,Segment,Segment Title,Family,Family Title,Class,Class Title",
            EVERY,
            lambda i: ["v26", 9001 + 7 * i],
        ),
        paired(
            "Level 1 Code,Level 1 Name,Level 2 Code,Level 2 Name,Level 3 Code,Level 3 Name", LEAVES
        ),
        paired(
            "Klasse,Text,Gruppe,Gruppentext,Abschnitt,Abschnittstext", [x[::-1] for x in LEAVES]
        ),
        paired(
            "L1,L1 text,L2,L2 text,L3,L3 text",
            [LEAVES[0], ("", "", "112"), ("", "12", "121"), LEAVES[3]],
        ),
        as_csv(
            [
                ["major", "minor", "unit", "major_label", "minor_label", "description"],
                *([*x, *map(NAMES.get, x)] for x in LEAVES),
            ]
        ),
        as_csv(
            [
                ["Major", "Minor", "Unit", "Group Title"],
                *([*(x if x == max(row) else "" for x in row), NAMES[max(row)]] for row in EVERY),
            ]
        ),
        as_csv(
            [["Table 1: all groups"], *([*[""] * (len(x) - 1), x, NAMES[x]] for x in sorted(NAMES))]
        ),
        as_csv(
            [
                ["ID", "Level", "Code", "Parent code", "Heading"],
                *([900 + i, len(x), x, TREE.get(x), NAMES[x]] for i, x in enumerate(NAMES)),
            ]
        ),
        as_csv(
            [
                ["Kode", "Overordnet", "Navn", "Gyldig"],
                *([x, TREE.get(x), NAMES[x], "ja"] for x in NAMES),
            ]
        ),
        as_csv([["Division", "Group", "Class", "Text"], *([*x, NAMES[max(x)]] for x in EVERY)]),
        as_csv(
            [["GEO_ID", "LEVL", "CNTR_CODE", "GEO_NAME"]]
            + [[x, len(x) - 1, x[0], name] for x, name in NAMES.items()]
        ),
        as_csv(
            [["Code 2021", "Country", "Area level 1", "Area level 2"]]
            + [[x, *(name * (len(x) == n) for n in (1, 2, 3))] for x, name in NAMES.items()]
        ),
        json.dumps({"sections": [nested("1"), nested("2")]}),
        json.dumps({x: {"name": name} for x, name in NAMES.items()}),
        json.dumps(
            {
                "@context": "https://example.org/c.jsonld",
                "uri": "x",
                "conceptSet": [
                    {
                        "uri": x,
                        "prefLabel": {"de": "Ware", "en-GB": name},
                        "broader": [TREE[x]] if x in TREE else [],
                        "narrower": [f"q:{y}" for y in TREE if TREE[y] == x],
                    }
                    for x, name in NAMES.items()
                ],
            }
        ),
    ],
    ids=range(16),
)
def test_one_coded_tree_in_many_forms(write, content):
    found = Hierarchy.from_file(write(content))
    assert parents(found) == TREE and {key: x[0] for key, x in found.names.items()} == NAMES


def test_objects_like_their_holder_are_its_children_and_a_code_is_one_node(write):
    cup, lid = {"LabelName": "/m/03"}, {"LabelName": "/m/04"}
    ware = {"LabelName": "/m/02", "Subcategory": [cup], "Part": [lid], "links": [{"href": "x"}]}
    found = Hierarchy.from_file(
        write(json.dumps({"LabelName": "/m/01", "Subcategory": [ware, cup]}))
    )
    assert len(found) == 4 and len(found.stated_links) == 4


def test_a_level_whose_name_is_once_mistyped_is_kept(write):
    text = (FILES / "hierarchies/name_and_code_for_each_level.csv").read_text()
    found = Hierarchy.from_file(write(text.replace("Tools,1,Drills", "TOOLS,1,Drills", 1)))
    assert len(found) == 21 and found.names["1"] == ["Tools"]


def test_stated_parents_win_over_prefixes(write):
    text = "code,name,parent\n1,a,\n11,b,1\n111,c,1\n112,d,111\n"
    assert parents(Hierarchy.from_file(write(text))) == {"11": "1", "111": "1", "112": "111"}


def test_levels_that_each_count_anew_are_keyed_by_path(write):
    text = "L1 code,L1 name,L2 code,L2 name\n1,Tools,1,Saws\n1,Tools,2,Drills\n2,Paints,1,Oils\n"
    assert parents(Hierarchy.from_file(write(text)))["Paints > Oils"] == "Paints"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("old,new,name\n1,1,saws\n11,2,files\n12,21,rasps\n2,22,oils\n21,11,inks\n", 2),
        ("Kode,Oppe,Navn\n1,,saws\n11,1,files\n111,1,rasps\n112,111,oils\n", 2),
        ("key,name,level\nx7,tools,1\nb3,saws,2\nc9,rasps,3\nk1,oils,2\n", 1),
        ("animal,dog\nanimal,cat\nanimal,cow\ndog,pug\n", 3),
        ("kid,mum\ndog,animal\ncat,animal\ncow,animal\n", 2),
        ("a,b,c,d\n1,2,x,p\n2,3,y,p\n3,1,z,q\n4,1,z,p\n", 0),
        ("id,name\n" + "".join(f"{i},no {i}\n" for i in range(1000, 1300)), 0),
    ],
)
def test_a_refusal_suggests_only_flags_that_work(write, text, count):
    path = write(text)
    with pytest.raises(ValueError) as error:
        Hierarchy.from_file(path)
    offers = re.findall(r"With (--.*?) it has (\d+) nodes", str(error.value))
    assert len(offers) == count and (count or "--" not in str(error.value))
    for flags, size in offers:
        words = (shlex.split(flag) for flag in flags.split("--")[1:])
        options = {x.removeprefix("no-"): y[0] if y else x[:3] != "no-" for x, *y in words}
        assert len(Hierarchy.from_file(path, **options)) == int(size)


def test_a_column_that_the_user_names_is_taken_as_it_is(write):
    path = write(
        "Invoice No,text\n" + "".join(f"A-{i % 1000},a pen\n" for i in range(1001)), "a.csv"
    )
    assert documents.read_whole(path, columns="text,Invoice No")[0][-1] == "A-0"
    flat = write("code,name\n" + "".join(f"{i},no {i}\n" for i in range(1, 30)))
    assert parents(Hierarchy.from_file(flat, format="codes", columns="code"))["12"] == "1"


def test_a_newick_tree_says_what_it_leaves_out(write, caplog):
    caplog.set_level("INFO", "keras_hyperbolic")
    Hierarchy.from_file(write("((a,b)c,d)e;"))
    assert "branch lengths" not in caplog.text
    Hierarchy.from_file(write("((a:1,b:2)c:1,d:4)e;"))
    assert re.search("branch lengths are not used.*`train map`", caplog.text)


@pytest.mark.parametrize("name", ["lists.json", "map.json", "no_header.csv", "other_header.csv"])
def test_seeds_may_be_written_in_several_ways(name):
    found = seeds.from_file([FILES / "seeds" / name])
    assert list(found) == ["Sport", "Business", "Science"]
    assert found["Sport"].split() == ["game", "team", "season"]


@pytest.mark.parametrize("mark", "|;")
def test_long_lists_in_cells_do_not_outvote_the_header(mark, write):
    rows = (
        f"n{i},n{i // 3},name {i},{mark.join(f'also {i} {j}' for j in range(10))}"
        for i in range(1, 40)
    )
    tree = kh.data.Hierarchy.from_file(
        write("\n".join(["id,parent,name,synonyms", *rows]), "a.csv")
    )
    assert (len(tree), len(tree.links), len(tree.names["n7"])) == (40, 39, 11)


def test_the_specific_end_of_a_pair_is_the_child(write):
    tree = kh.data.Hierarchy.from_file(write("general,specific\npet,dog\nanimal,pet\n", "a.csv"))
    assert [tree.keys[i] for i in np.argsort(tree.depths)] == ["animal", "pet", "dog"]
