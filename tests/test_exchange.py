"""Odd keys in the files that other tools read and write."""

import bz2
import errno
import gzip
import json
import lzma

import numpy as np
import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.vectors import Vectors, load_word2vec


@pytest.mark.parametrize("header", ["4 2\n", ""])
def test_keys_may_hold_spaces(header, write):
    rows = "Windows 95 0.1 0.0\nred fox 0.5 0.1\n. . . 0.5 -0.1\nanimal 0.0 0.01\n"
    table = load_word2vec(write(header + rows))
    assert table.keys == ("Windows 95", "red fox", ". . .", "animal")
    assert table["red fox"].tolist() == [0.5, 0.1]


@pytest.mark.parametrize("text", ["2 2\na 1 2 3\nb 4 5 6\n", "2 2\na 0.1 0.2\nb 0.3 0.4 0.5\n"])
def test_a_number_too_many_is_no_part_of_the_key(text, write):
    with pytest.raises(ValueError, match=r"input\.txt, line \d: expected"):
        load_word2vec(write(text))


def test_a_repeated_key_keeps_its_first_vector_and_accents_keep_keys_apart(write):
    with pytest.warns(UserWarning, match="'a'"):
        table = load_word2vec(write("5 1\na 1\na 2\né 3\ne\u0301 4\no\u0301 5\n"))
    assert table.keys == ("a", "é", "e\u0301", "ó")
    assert table[table.keys].ravel().tolist() == [1, 3, 4, 5]


def test_an_export_is_compressed_as_its_name_says(tmp_path):
    table = Vectors(["a"], [[0.5]])
    for suffix, module in {"gz": gzip, "BZ2": bz2, "xz": lzma}.items():
        kh.vectors.save_word2vec(table, path := tmp_path / f"v.{suffix}")
        assert module.decompress(path.read_bytes()) == b"1 1\na 0.5\n"
    with pytest.raises(ValueError, match=r"v\.zip"):
        kh.vectors.save_word2vec(table, tmp_path / "v.zip")


def test_one_long_key_does_not_multiply_the_size_of_the_others(tmp_path):
    keys = [*map(str, range(999)), "é" * 20_000]
    with pytest.warns(UserWarning, match="long_keys"):
        kh.vectors.save_npz(Vectors(keys, np.zeros((1000, 1))), path := tmp_path / "v.npz")
    assert path.stat().st_size < 250_000
    with np.load(path) as file:
        assert file["keys"][:999].tolist() == keys[:999]
        assert json.loads(file["long_keys"].item()) == {"999": keys[999]}


def test_keys_stay_text_in_the_projectors_files(tmp_path):
    kh.vectors.save_projector(Vectors(["=1+1", "-7", "\x1b[2J"], np.zeros((3, 1))), tmp_path)
    lines = (tmp_path / "metadata.tsv").read_text().splitlines()[1:]
    assert [line.split("\t")[0] for line in lines] == ["'=1+1", "-7", r"\x1b[2J"]


def test_a_failed_export_leaves_the_projectors_files_as_they_were(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    kh.vectors.save_projector(Vectors(["old"], [[0.1]]), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(OSError, match=f"No space.*{tmp_path.name}"):
        kh.vectors.save_projector(Vectors(["new"], [[0.2]]), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
