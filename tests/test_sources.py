"""Pipes and Python objects give what their file would."""

import gzip
import io
import os
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.data.keys import as_key

EDGES = "".join(f"n{i}\tn{i // 2}\n" for i in range(1, 3001)).encode()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_whole_and_anew_each_time(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for data, links in [(EDGES, 3000), (gzip.compress(b"a\tb\nc\tb\n"), 2)]:
        threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
        assert len(kh.data.Hierarchy.from_file(pipe).links) == links


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(EDGES)))
    assert len(kh.data.Hierarchy.from_file("-").links) == 3000


def test_a_key_is_the_value_that_a_scalar_holds():
    assert {as_key(x) for x in (7, 7.0, np.int8(7), np.array(7), tf.constant(7), b"7")} == {"7"}
    assert {as_key(x) for x in ("é".encode(), np.str_("é"), tf.constant("é"))} == {"é"}
    assert {as_key(x) for x in (None, np.nan, pd.NA, pd.NaT)} == {""}
    assert as_key(np.float32(0.1)) == "0.1" and as_key((0, 1)) == "(0, 1)"


def test_what_is_no_scalar_is_no_key():
    for value in ({"id": 1}, ["a"], {"a"}, np.arange(2), tf.constant(["a"]), b"\xff"):
        with pytest.raises(ValueError, match="`key`"):
            as_key(value)


def test_a_members_name_sends_no_escape_to_a_terminal(tmp_path):
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
        archive.writestr("\x1b[2J.txt", "\0")
    with pytest.raises(ValueError, match=r"posts\.zip/\\x1b\[2J\.txt"):
        kh.data.Corpus.from_files(tmp_path / "posts.zip")


def test_numpys_and_pandass_integers_are_keys():
    table = kh.vectors.Vectors(["0", "7", "9"], [[0, 0], [0.5, 0], [0, 0.8]])
    for key in (np.int64(7), np.array(7), tf.constant(7)):
        assert table.norm(key) == 0.5 and table[key].tolist() == [0.5, 0] and key in table
    # As many keys as a point has coordinates.
    for keys in (np.array([9, 7]), [np.int8(9), 7], pd.Series([9, 7], [5, 6], "Int64")):
        assert table.norm(keys).tolist() == [0.8, 0.5] and table[keys][1].tolist() == [0.5, 0]
    assert table.norm(pd.Series([0.3, 0.4])) == 0.5
    run = kh.load(Path(__file__).parent / "stored/format-1/hierarchy")
    run.tables["nodes"] = table
    assert run.neighbors(np.int64(7), 1) == [("0", pytest.approx(np.log(3)))]
    assert run.parents(np.int64(7), 1) == run.neighbors("7", 1)
