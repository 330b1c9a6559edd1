"""Small files that would grow huge, or reach outside themselves, are refused by name."""

import gzip

import pytest
from hierarchy_writers import RDFS, rdf_with_entities, workbook_with

import keras_hyperbolic as kh
from keras_hyperbolic.io import files
from keras_hyperbolic.io.formats import source

LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
BOMBS = {
    "nested entities": (lambda: rdf_with_entities(LAUGHS, "&e9;"), "entities expand"),
    "a repeated entity": (
        lambda: rdf_with_entities(f'<!ENTITY e "{"a" * 9999}">', "&e;" * 9999),
        "entities expand",
    ),
    "an outside entity": (
        lambda: rdf_with_entities('<!ENTITY e SYSTEM "other.txt">', "&e;"),
        "nothing is fetched",
    ),
    "deep XML": (lambda: '<graphml a="b">' + "<a>" * 5000, "1,000 levels"),
    "deep JSON": (lambda: '{"a":' * 200_000, "nest over"),
    "deep Newick": (lambda: "(" * 5000 + "a" + ")" * 5000 + ";", "400 levels"),
    "deep triples": (lambda: "@prefix : <urn:> . :a :b " + "<<( :a :b " * 5000, "1,000 levels"),
    "deep Turtle": (lambda: "@prefix : <urn:> . :a :b " + "[ :b " * 5000, "1,000 levels"),
    "a long path": (lambda: "a > " * 50_000 + "a", "its keys"),
    "a long prefix": (
        lambda: f"@prefix : <urn:{'a' * 90_000}> ." + ":a :b :c ." * 9999,
        "its keys",
    ),
    "a long row": (lambda: "a,b\n" * 5000 + "c," * 9999, "longest row"),
    "a far cell": (
        lambda: workbook_with(b'<row r="9999"><c r="XFD9999"><v>1</v></c></row>'),
        "cells",
    ),
    "a packed sheet": (lambda: workbook_with(b"<row/>" * 2_000_000), "unpacked"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_past_a_limit_the_refusal_names_it(write, monkeypatch, bomb):
    monkeypatch.setattr(source, "FREE_KEY_CHARACTERS", 1 << 20)
    content, cause = BOMBS[bomb]
    with pytest.raises(ValueError, match=rf"input\.txt.*{cause}"):
        kh.data.Hierarchy.from_file(write(content()))


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (source, "MAX_BYTES", "1,000 bytes"),
        (source, "MAX_LINES", "1,000 lines"),
        (files, "FREE_EXPANSION", "expands"),
    ],
)
def test_limits_of_size(write, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 1000)
    with pytest.raises(ValueError, match=rf"input\.txt.*{cause}"):
        kh.data.Hierarchy.from_file(write(gzip.compress(b"a\tb\n" * 100_000)))


def test_a_context_in_another_file_is_not_fetched(write):
    context = write('{"@context": {}}', "context.json").as_uri()
    with pytest.raises(ValueError, match=r"input\.txt.*remote context"):
        kh.data.Hierarchy.from_file(write(f'{{"@context": "{context}", "@id": "urn:a"}}'))


def test_newick_is_read_as_deep_as_its_limit(write):
    assert len(kh.data.Hierarchy.from_file(write("(" * 400 + "a" + ")" * 400 + ";"))) == 401


def test_brackets_in_text_are_not_counted_and_turtle_is_read_to_its_limit(write):
    text = "(" * 1001
    statements = [
        f"@prefix s: <{RDFS}> . <urn:a> s:subClassOf <urn:{text}> # {text}",
        f"; s:label '{text}', \"it's {text}\", '''a'\n{text}'''",
        "; s:seeAlso " + "<<( s:a s:b " * 500 + "s:c" + " )>>" * 500 + " .",
    ]
    assert len(kh.data.Hierarchy.from_file(write("\n".join(statements)))) == 2
