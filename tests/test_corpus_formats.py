"""The same three documents, in each form that people bring."""

import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.io import records
from keras_hyperbolic.io.documents import read_whole
from keras_hyperbolic.text.sentence_splitter import split_sentences

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KEYS, TEXTS = ["a", "b", "c"], ["the quick fox", "a lazy dog", "rain | plain"]
FRAME = pd.DataFrame({"year": [1, 5, 3], "id": KEYS, "Text": TEXTS})
RECORDS = FRAME.to_dict("records")
BY_ID = dict(zip(KEYS, TEXTS, strict=True))
FILES = {
    "array.json": json.dumps(RECORDS),
    "indented": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"name": "news", "tags": ["x"], "data": RECORDS}),
    "by_id.json": json.dumps(BY_ID, indent=1),
    "columns.json": FRAME.to_json(),
    "index.json": FRAME.set_index("id").to_json(orient="index"),
    "lines.txt": FRAME.to_json(orient="records", lines=True),
    "bars.csv": FRAME.to_csv(sep="|", index=False),
    "tabs.txt": FRAME.to_csv(sep="\t", index=False),
    "titled.dat": "Posts of May\n\n" + FRAME.to_csv(sep=";", index=False),
}
OBJECTS = {
    "frame": FRAME,
    "indexed frame": FRAME.set_index("id"),
    "series": pd.Series(BY_ID),
    "records": RECORDS,
    "columns": FRAME.to_dict("list"),
    "arrays": {"id": np.array(KEYS), "text": tf.constant(TEXTS)},
    "bytes by id": {key.encode(): text.encode() for key, text in BY_ID.items()},
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_its_records(name, write):
    assert read_whole(write(FILES[name], name)) == (KEYS, TEXTS)


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_gives_what_its_file_would(name):
    assert read_whole(OBJECTS[name]) == (KEYS, TEXTS)


def test_texts_without_ids_are_numbered(write):
    tensor = tf.constant(TEXTS)
    for texts in (
        write(json.dumps(TEXTS)),
        FRAME["Text"],
        FRAME[["Text"]].rename(columns={"Text": "post"}),
        tensor,
        tensor.numpy(),
    ):
        assert read_whole(texts) == (["1", "2", "3"], TEXTS)


def test_a_missing_text_is_an_empty_document():
    frame = pd.DataFrame({"id": [7.0, 8.0], "text": pd.array([None, "x"], "string")})
    assert read_whole(frame) == (["7", "8"], ["", "x"])


def test_columns_settle_an_ambiguous_object():
    frame = pd.DataFrame({"x": [f"post no {x}" for x in KEYS], "y": TEXTS})
    for texts in (frame, frame.to_numpy().tolist()):
        with pytest.raises(ValueError, match="--columns"):
            read_whole(texts)
        assert read_whole(texts, columns="2,1") == (list(frame.x), TEXTS)
    assert kh.data.Corpus.read(frame, columns="y,x", min_count=1).keys == list(frame.x)


@pytest.mark.parametrize("texts", ["one", b"one", tf.constant("one"), [1, 2], [["a", "b"]], 5])
def test_what_holds_no_texts_is_refused(texts):
    with pytest.raises(ValueError, match="strings"):
        kh.data.Corpus.from_texts(texts)


@pytest.mark.parametrize(
    "text",
    [
        "content, at last\nand then, home\n",
        "<s> <unk> sat </s>\n<s> a dog </s>\n",
        '["Who?" he said]\nNobody.\n',
        '["a", "b"]\n["c", "d"]\n',
        "one\ttab\nno more\n",
    ],
)
def test_lines_that_only_resemble_a_format_stay_lines(text, write):
    assert read_whole(write(text))[1] == text.splitlines()


def test_bars_inside_a_lone_column_are_text(write):
    assert read_whole(write("text\na|b\nc|d\n", "x.csv"))[1] == ["a|b", "c|d"]


def test_a_column_of_numbers_is_not_taken_for_the_text(write):
    with pytest.raises(ValueError, match=r"x\.csv, line 2: cannot tell which"):
        read_whole(write("id,year\na,1999\nb,2000\n", "x.csv"))


@pytest.mark.parametrize("start", ['<?xml version="1.0"?>\n', ""])
def test_markup_is_refused_unless_it_is_rare_in_a_folder(start, write):
    path = write(start + "<data>\n <row><text>a fox</text></row>\n</data>\n", "posts/rows.xml")
    with pytest.raises(ValueError, match=r"rows\.xml is XML.*--format lines"):
        read_whole(path)
    assert read_whole(path, "lines")[1][-1] == "</data>"
    with pytest.raises(ValueError, match=r"rows\.xml is XML.*--format files"):
        read_whole(path.parent)
    write("a dog", "posts/plain.txt")
    assert read_whole(path.parent)[0] == ["plain.txt", "rows.xml"]


def test_only_wikiextractors_json_is_unescaped(write):
    record = {"id": "12", "text": "R&amp;D &lt;b&gt;"}
    assert read_whole(write(json.dumps(record | {"url": "u", "title": "t"})))[1] == ["R&D <b>"]
    assert read_whole(write(json.dumps(record)))[1] == [record["text"]]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
@pytest.mark.parametrize("items", [[], ["", 'a "]", é\\', {"a": ["1", {}], "b": None}, ["x"]]])
def test_an_array_may_be_cut_into_chunks_anywhere(items, size):
    text = json.dumps(items, indent=1)
    chunks = (text[i : i + size] for i in range(0, len(text), size))
    assert [item for _, item in records.from_json(chunks, "x", bool)] == items


@pytest.mark.parametrize(
    "text", ['[{"text": "a"}, {"te', '[{"text": "a"}] x', '{"a":\n' * 9999, "[" * 9999]
)
def test_broken_json_names_the_file(text, write):
    with pytest.raises(ValueError, match=r"x\.json.*not valid JSON"):
        read_whole(write(text, "x.json"))


def test_an_endless_json_value_is_refused(write, monkeypatch):
    monkeypatch.setattr("keras_hyperbolic.io.records.MAX_VALUE", 1000)
    with pytest.raises(ValueError, match=r"x\.json.*over the limit"):
        read_whole(write('["' + "a" * 2000, "x.json"))


@pytest.mark.parametrize(
    ("mode", "tokens"),
    [
        ("words", "开 开文 文 文件 件 a1 ファ ァイ イル をみ みる กำ กำลั ลั ลัง ง 🍕 👍 🇯🇵 ファイル"),
        ("punctuation", "开 文 件 a1 ファイル を み る 。 กำ ลั ง 🍕 👍 🏽 🇯 🇵"),
    ],
)
def test_scripts_without_spaces_and_emoji_are_cut_into_tokens(mode, tokens):
    corpus = kh.data.Corpus.from_texts(
        ["开文件A1ファイルをみる。กำลัง🍕👍🏽🇯🇵"], tokenizer=mode, min_count=1
    )
    assert " ".join(corpus.tokens(slice(None))) == tokens


@pytest.mark.parametrize("sentence", ["वह स्कूल जाता है।", "کیا حال ہے؟", "ሰላም ነው።", "Բարեւ ձեզ։"])
def test_other_scripts_have_their_own_full_stops(sentence):
    assert list(split_sentences([" ".join([sentence] * 3)])) == [sentence] * 3
