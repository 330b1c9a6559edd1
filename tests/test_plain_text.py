"""What users wrote reaches terminals and spreadsheets as text, and nothing more."""

import csv
import logging
import warnings
from pathlib import Path

import keras_hyperbolic as kh

JOSE = Path(__file__).parent / "stored/format-1/jose"


def with_documents(*keys):
    """A JoSE run whose first documents have these keys."""
    run = kh.load(JOSE)
    old = run.tables["documents"]
    keys = [*keys, *(f"other {key}" for key in old.keys[len(keys) :])]
    run.tables["documents"] = kh.vectors.Vectors(keys, old.vectors, "sphere", known=old.known)
    return run


def test_no_key_is_a_formula_in_the_clusters(tmp_path):
    with_documents("=1+1", "@a", "-b", "+c", "-7", "d=e").cluster(2, path := tmp_path / "c.csv")
    keys = [row[0] for row in csv.reader(path.read_text().splitlines())]
    assert keys[1:7] == ["'=1+1", "'@a", "'-b", "'+c", "-7", "d=e"]


def test_no_message_sends_an_escape_to_the_terminal(cli, monkeypatch):
    def load(_):
        logging.getLogger("keras_hyperbolic.io").info("read %s", key)
        warnings.warn(key, stacklevel=1)
        raise ValueError(key)

    key = "é\x1b[2J\x9b"
    monkeypatch.setattr(kh, "load", load)
    status, _, notes = cli("neighbors", "run", "a")
    assert status == 1 and notes.count(r"é\x1b[2J\x9b") == 3


def test_a_key_of_both_a_word_and_a_document_gets_a_note(cli, tmp_path):
    word = kh.load(JOSE).vectors.keys[0]
    with_documents(word).save(folder := tmp_path / "run")
    assert "--table documents" in cli("neighbors", folder, word)[2]
    assert not cli("neighbors", folder, word, "--table", "documents")[2]
