"""From files and strings to token ids."""

import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.text.sentence_splitter import split_sentences

Corpus = kh.data.Corpus
FILES = {"a/1.txt": "One two\nthree", "b/2.txt": "", "b/3 x.txt": "Four"}


def texts(corpus):
    spans = zip(corpus.keys, corpus.offsets, corpus.offsets[1:], strict=False)
    return {key: " ".join(corpus.tokens(slice(a, b))) for key, a, b in spans}


def read(path, **options):
    return texts(Corpus.from_files(path, min_count=1, **options))


@pytest.mark.parametrize(
    ("mode", "text", "tokens"),
    [
        ("words", "Cafe\u0301, CAFÉ; ﬁn Straße", "café café fin strasse"),
        ("words", "Привет\u00a0мир हिन्दी 東京", "привет мир हिन्दी 東 東京 京"),
        ("punctuation", "“No,” I said.", '" no , " i said .'),
        ("whitespace", "New_York <unk> A.B.", "New_York <unk> A.B."),
    ],
)
def test_tokens(mode, text, tokens):
    assert texts(Corpus.from_texts([text], tokenizer=mode, min_count=1)) == {"1": tokens}


def test_the_vocabulary_keeps_the_commonest_words():
    corpus = Corpus.from_texts(["c b a b a a d d d d"], min_count=2, max_size=2)
    assert corpus.vocabulary.words == ("d", "a")
    assert corpus.document(0).tolist() == [2, 2, 1, 2, 1, 1, 0, 0, 0, 0]


def test_a_line_is_a_document_even_if_empty(write):
    path = write(gzip.compress("a\x0cb\x85c\r\n\rd\n".encode()), "lines.gz")
    assert read(path) == {"1": "a b c", "2": "", "3": "d"}


def test_folders_and_archives_agree_and_skip_stray_files(write, tmp_path):
    stray = {".DS_Store": "\0\1", "__MACOSX/a/._1.txt": "\0", "a/Thumbs.db": "\0"}
    with (
        tarfile.open(tmp_path / "x.tar.gz", "w:gz") as tar,
        zipfile.ZipFile(tmp_path / "x.zip", "w") as zipped,
    ):
        for name, text in (FILES | stray).items():
            tar.add(write(text, f"my posts/{name}"), name)
            zipped.writestr(name, text)
    for name in ("my posts", "x.tar.gz", "x.zip"):
        assert read(tmp_path / name) == {
            "a/1.txt": "one two three",
            "b/2.txt": "",
            "b/3 x.txt": "four",
        }


def test_an_archive_is_never_unpacked(tmp_path):
    (tmp_path / "in").mkdir()
    with tarfile.open(tmp_path / "in/x.tar", "w") as tar:
        member = tarfile.TarInfo("../outside.txt")
        member.size = 2
        tar.addfile(member, io.BytesIO(b"hi"))
    assert read(tmp_path / "in/x.tar") == {"../outside.txt": "hi"}
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["x.tar"]


def test_records_keep_their_ids(write):
    wiki = '<doc id="007" url="u" title="A">\nOne,\ntwo\n</doc>\n<doc id="NA" title="B">\n</doc>\n'
    records = [{"Body": "One,\ntwo", "id": "007"}, {"Body": None, "id": "NA"}]
    for path in (
        write(wiki, "wiki_00"),
        write(',Text,year,ID\n0,"One,\ntwo",1999,007\n1,,2000,NA\n', "posts.csv"),
        write("\n".join(map(json.dumps, records)), "posts.jsonl"),
    ):
        assert read(path) == {"007": "one two", "NA": ""}


def test_an_ambiguous_table_names_the_flag_that_settles_it(write):
    path = write("x,y\nfirst post,old news\nsecond post,hot news\n", "posts.csv")
    with pytest.raises(ValueError, match=r"posts\.csv, line 1: .*--columns"):
        read(path)
    assert read(path, columns="x,y") == {"old news": "first post", "hot news": "second post"}


def test_a_line_of_many_chunks_is_one_whole_document(write):
    corpus = Corpus.from_files(write("día noche " * 400_000 + "fin"), min_count=1)
    assert len(corpus) == 1 and corpus.vocabulary.counts.tolist() == [400_000, 400_000, 1]


def test_a_huge_token_and_an_endless_archive_are_refused(write, monkeypatch):
    with pytest.raises(ValueError, match="without white space"):
        read(write("x" * 3_000_000))
    monkeypatch.setattr("keras_hyperbolic.io.files.FREE_EXPANSION", 1 << 20)
    with pytest.raises(ValueError, match="expands to over 200 times"):
        read(write(gzip.compress(b"a b " * 2_000_000), "bomb.gz"))


def test_a_cut_archive_is_an_error(write):
    data = gzip.compress(np.random.default_rng(0).integers(97, 99, 9999, np.uint8).tobytes())
    with pytest.raises(ValueError, match="cut short"):
        read(write(data[:-200], "cut.gz"))


@pytest.mark.parametrize(
    "text",
    [
        'Dr. Watson came\nin. "Is it you?" he asked.\n\nIt was 3.5 miles\naway!',
        'Dr. Watson came in. "Is it you?" he asked.\nIt was 3.5 miles away!\n',
        'Dr. Watson came in.\n"Is it you?" he asked.\nIt was 3.5 miles away!\n',
    ],
)
def test_sentences_are_the_same_in_each_layout(text):
    assert [" ".join(sentence.split()) for sentence in split_sentences([text])] == [
        "Dr. Watson came in.",
        '"Is it you?" he asked.',
        "It was 3.5 miles away!",
    ]
