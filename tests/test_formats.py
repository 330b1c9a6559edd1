"""Seeded properties of the readers: however a file was saved, it reads the same."""

import bz2
import csv
import io
import json
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import keras_hyperbolic as kh
from keras_hyperbolic.data import labels, nli, trees
from keras_hyperbolic.io import documents

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

WORDS = ["NA", "null", "007", "1.10", "café", "Größe", "x", "dog", "nan", "TRUE", "1e5"]
PHRASES = [*WORDS, "New York", "a, b", "c; d", 'say "hi"', "€5", "C#"]
SAVING = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "NFD"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
LAYOUT = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from("\t,;"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "above": st.sampled_from([[], [["Exported in May"], []], [["# a comment"]]]),
        "case": st.sampled_from([str.lower, str.upper, str.title]),
        "reverse": st.booleans(),
        "index": st.booleans(),
        "extra": st.booleans(),
    }
)


def distinct(pool, least=3):
    return st.lists(st.sampled_from(pool), min_size=least, max_size=9, unique=True)


def table(header, rows, delimiter, quoting, above, case, reverse, index, extra):
    rows = [[case(name) for name in header], *rows]
    rows = [list(row[::-1] if reverse else row) for row in rows]
    if index:
        rows = [[i - 1 if i else "", *row] for i, row in enumerate(rows)]
    if extra:
        rows = [[*row, "ok" if i else "remark"] for i, row in enumerate(rows)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([*above, *rows[:2], [], *rows[2:]])
    return text.getvalue()


def read(reader, text, saving, name="saved file.txt"):
    encoding, newline, last_newline = saving
    text = (text if last_newline else text.removesuffix("\n")).replace("\n", newline)
    if encoding == "NFD":
        text, encoding = unicodedata.normalize("NFD", text), "utf-8"
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(text.encode(encoding))
        try:
            return reader(path)
        except ValueError as error:  # One or two accents may not show their code page.
            assume(encoding != "cp1252" or "--encoding cp1252" not in str(error))
            raise


def links(path):
    hierarchy = kh.data.Hierarchy.from_file(path)
    return {(hierarchy.keys[a], hierarchy.keys[b]) for a, b in hierarchy.links}


def tree_of(names):
    return [(name, names[(i - 1) // 2]) for i, name in enumerate(names) if i]


@seeded
@given(distinct(PHRASES), LAYOUT, SAVING)
def test_edge_tables(names, layout, saving):
    text = table(["child", "parent"], tree_of(names), **layout)
    assert read(links, text, saving) == set(tree_of(names))


@seeded
@given(distinct(WORDS), st.sampled_from(["\t", ",", ";", " ", "   ", ", "]), SAVING)
def test_edge_lists_without_a_header(names, delimiter, saving):
    text = "".join(delimiter.join(pair) + "\n" for pair in tree_of(names))
    assert read(links, text, saving) == set(tree_of(names))


@seeded
@given(distinct(PHRASES), LAYOUT, SAVING)
def test_tables_of_ids(names, layout, saving):
    rows = [(a, b, f"The {a}") for a, b in [(names[0], ""), *tree_of(names)]]
    text = table(["id", "parent_id", "name"], rows, **layout)
    assert read(links, text, saving) == set(tree_of(names))


@seeded
@given(distinct(PHRASES), st.sampled_from([" > ", ">", "\u00a0>\u00a0"]), SAVING)
def test_paths(names, separator, saving):
    text = "".join(f"{names[0]}{separator}{name}\n" for name in names[1:])
    assert read(links, text, saving) == {(f"{names[0]} > {x}", names[0]) for x in names[1:]}


@seeded
@given(distinct(WORDS), SAVING)
def test_obo(names, saving):
    terms = (f"[Term]\nid: {a}\nis_a: {b} ! note\n\n" for a, b in tree_of(names))
    assert read(links, "".join(terms), saving) == set(tree_of(names))


@seeded
@given(distinct(WORDS), LAYOUT, SAVING, st.sampled_from(".,"))
def test_word_pairs(names, layout, saving, point):
    rows = [(a, b, f"{i}{point}25") for i, (a, b) in enumerate(tree_of(names))]
    rated = read(
        kh.data.read_word_pairs, table(["word 1", "word 2", "score"], rows, **layout), saving
    )
    assert rated.pairs == tree_of(names)
    assert rated.scores.tolist() == [i + 0.25 for i in range(len(rows))]


@seeded
@given(distinct(PHRASES), LAYOUT, SAVING)
def test_labels(names, layout, saving):
    rows = [(name, PHRASES[i % 2]) for i, name in enumerate(names)]
    text = table(["id", "label"], rows[::-1], **layout)
    assert read(lambda path: labels.from_file(path, names), text, saving).labels == [
        label for _, label in rows
    ]


@seeded
@given(distinct(PHRASES), LAYOUT, SAVING, st.booleans())
def test_corpora_in_tables_and_json_lines(names, layout, saving, as_json):
    rows = [(name, f"About {name},\n\nmore") for name in names]
    records = (json.dumps({"id": a, "text": b}, ensure_ascii=False) + "\n" for a, b in rows)
    text = "".join(records) if as_json else table(["id", "text"], rows, **layout)
    keys, texts = read(documents.read_whole, text, saving, "a.jsonl" if as_json else "a.csv")
    assert keys == names
    assert [unicodedata.normalize("NFC", text) for text in texts] == [text for _, text in rows]


@seeded
@given(distinct(PHRASES), LAYOUT, SAVING)
def test_inference_pairs(names, layout, saving):
    rows = [(a, b, "neutral") for a, b in tree_of(names)]
    text = table(["sentence1", "sentence2", "gold_label"], rows, **layout)
    assert read(nli.read_nli, text, saving) == rows


def test_columns_name_the_fields_of_json_pairs(write):
    records = [{"Text A": "a", "b": "b", "label": "yes"}, {"Text A": "c", "b": "d"}]
    assert nli.read_nli(write(json.dumps(records[:1])), "b,text a") == [("b", "a", "yes")]
    with pytest.raises(ValueError, match="has no column 'c'"):
        nli.read_nli(write(json.dumps(records)), "c,text a")


def test_a_null_label_marks_an_unlabelled_pair(write):
    records = [{"premise": "a", "hypothesis": "b", "label": label} for label in (None, 0)]
    assert nli.read_nli(write("\n".join(map(json.dumps, records)))) == [("a", "b", "0")]


@seeded
@given(distinct(WORDS), st.sampled_from([" ", "\n  ", "\t"]), SAVING)
def test_trees(words, space, saving):
    text = "".join(f"(S (N {word}){space}" for word in words) + ")" * len(words) + "\n"
    root = read(trees.read_trees, text, saving)[0]
    assert (root.text, root.height) == (" ".join(words), len(words))


@seeded
@given(distinct(WORDS), st.booleans(), SAVING)
def test_vectors_as_text(words, header, saving):
    text = f"{len(words)} 2\n" * header + "".join(f"{w} {i}.5 -1e-3\n" for i, w in enumerate(words))
    vectors = read(kh.vectors.load_word2vec, text, saving)
    assert vectors.keys == tuple(words)
    assert vectors.vectors.tolist() == [[i + 0.5, -1e-3] for i in range(len(words))]


@seeded
@given(st.lists(st.text("ab %20\t\n\x85é$", min_size=1), min_size=1, unique=True), st.booleans())
def test_vectors_with_any_keys(keys, binary):
    saved = kh.vectors.Vectors(
        keys, np.random.default_rng(len(keys)).uniform(size=(len(keys), 3)) / 2
    )
    with tempfile.TemporaryDirectory() as folder:
        kh.vectors.save_word2vec(saved, Path(folder) / "v", binary)
        loaded = kh.vectors.load_word2vec(Path(folder) / "v", "poincare")
    assert loaded.keys == saved.keys
    np.testing.assert_allclose(loaded.vectors, saved.vectors, rtol=1e-7 * binary)


def test_an_unusual_encoding_needs_the_flag(write):
    path = write("kůň\tzvíře\n".encode("cp852"))
    with pytest.raises(ValueError, match=r"input\.txt: .*--encoding"):
        kh.data.Hierarchy.from_file(path)
    assert kh.data.Hierarchy.from_file(path, encoding="cp852").keys == ("kůň", "zvíře")


def test_a_row_of_totals_is_no_data(write):
    path = write("child,parent,score\na,b,1\nc,b,2\nTotal,,3\n")
    assert kh.data.Hierarchy.from_file(path).keys == ("a", "b", "c")
    assert kh.data.read_word_pairs(path, "1,2,3").scores.tolist() == [1, 2]


def test_an_unknown_header_needs_a_flag(write):
    path = write("Art;Gattung\na;b\nc;b\n")
    with pytest.raises(ValueError, match=r"line 1: .*--header"):
        kh.data.Hierarchy.from_file(path)
    assert kh.data.Hierarchy.from_file(path, columns="art,gattung").keys == ("a", "b", "c")


def test_two_spellings_of_a_name_get_a_warning(write):
    with pytest.warns(UserWarning, match="'Pet' and 'pet'"):
        kh.data.Hierarchy.from_file(write("dog,pet\ncat,Pet\n"))
    with pytest.warns(UserWarning, match="'Pet' and 'pet' are read as two classes"):
        labels.from_file(write("id,label\na,pet\nb,Pet\n"), ["a", "b"])


ABCD = {("A > B", "A"), ("A > B > C", "A > B"), ("A > D", "A")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,path\n1,A\n2,A > B\n3,A > B > C\n4,A > D\n", ABCD),
        ("3\tA > B > C\n4\tA > D\n", ABCD),
        ("path,count\nA > B > C,3\nA > D,1\n", ABCD),
        ("Category\nA > B > C\nA > D\n", ABCD),
        ("A > B\tA\nA > B > C\tA > B\nA > D\tA\n", ABCD),
        ("x>5 a\nb a\nc a\n", {("x>5", "a"), ("b", "a"), ("c", "a")}),
        ("child,parent\n# of x,m\n# note\n% up,m\n", {("# of x", "m"), ("% up", "m")}),
        ("id,name,parent_name\n1,Top,\n2,A,Top\n3,B,A\n", {("2", "1"), ("3", "2")}),
        ("id,parent_id\n1,NULL\n2,1\n4,99\n5,NULL\n", {("2", "1"), ("4", "99")}),
        ("id,parent\n1,\n2,1.0\n", {("2", "1")}),
    ],
)
def test_hierarchies_that_could_be_misread(write, text, expected):
    assert links(write(text)) == expected
    assert "Category" not in kh.data.Hierarchy.from_file(write(text)).keys


def test_a_row_that_may_be_a_header_or_data_needs_the_flag(write):
    path = write("dog,pet\ncat,pet\nchild,parent\n")
    with pytest.raises(ValueError, match=r"line 3: .*--columns"):
        links(path)
    assert len(kh.data.Hierarchy.from_file(path, columns="1,2")) == 5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("text,label\ngood,1\nbad,0\n", ["good", "bad"]),
        ('text,id\n"# Title\nmore",1\n// code,2\n', ["# Title\nmore", "// code"]),
        ('text\none\n""\n"a, b"\n', ["one", "", "a, b"]),
    ],
)
def test_corpora_that_could_lose_rows(write, text, expected):
    assert documents.read_whole(write(text, "a.csv"))[1] == expected


def test_unquoted_commas_and_stray_quotes_are_errors(write):
    with pytest.raises(ValueError, match="line 2: expected 2 cells"):
        documents.read_whole(write("id,text\n1,hello, world\n2,good\n", "a.csv"))
    rows = "".join(f"{i}\tplain\n" for i in range(250))
    with pytest.raises(ValueError, match="line 252: a quote"):
        documents.read_whole(write(f'id\ttext\n{rows}a\t"Great\nb\ta 5" disk\n', "a.tsv"))


def test_linked_folders_are_read_once_and_bz2_at_any_level(write, tmp_path):
    write(bz2.compress(b"hello", 5), "elsewhere/a.bz2")
    (tmp_path / "posts").mkdir()
    (tmp_path / "posts/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "posts")
    assert documents.read_whole(tmp_path / "posts") == (["more/a.bz2"], ["hello"])


def test_pairs_from_a_data_frame():
    hierarchy = kh.data.Hierarchy.from_pairs([(1, np.nan), (2, 1.0), (3, 2.0), (4, None)])
    assert hierarchy.keys == ("1", "2", "3", "4") and len(hierarchy.edges) == 3
    table = kh.vectors.Vectors(hierarchy.keys, np.arange(8).reshape(4, 2) ** 2, "euclidean")
    assert table[2].tolist() == [4, 9]
    assert [near for ((near, _),) in table.most_similar([1, 4], 1)] == ["2", "3"]


def test_deep_brackets_need_no_recursion(write):
    assert trees.read_trees(write("(S " * 50_000 + "word" + ")" * 50_000))[0].height == 49_999
