"""The command line: results on standard output, and one message for a mistake."""

import ast
import json
from pathlib import Path

import numpy as np
import pytest
import samples
from processes import python

import keras_hyperbolic as kh
from keras_hyperbolic.cli import commands


def test_help_imports_neither_keras_nor_tensorflow():
    imported = python("-X", "importtime", "-m", "keras_hyperbolic", "train", "jose", "--help")
    assert "--margin" in imported.stdout
    assert not {"keras", "tensorflow"} & set(imported.stderr.split())


def test_the_commands_make_public_calls_only():
    tree = ast.parse(Path(commands.__file__).read_text())
    names = [node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {name for name in names if name.startswith("_")} <= {"_asdict"}
    assert modules == {"pathlib", "typing", "keras_hyperbolic.cli.printing"}


def test_the_demo_in_an_ascii_locale_has_no_start_up_noise(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    code = "import os, runpy; del os.environ['TF_CPP_MIN_LOG_LEVEL']; runpy.run_module('keras_hyperbolic', run_name='__main__')"  # noqa: E501
    done = python("-c", code, "demo", cwd=tmp_path, **ascii_only)
    assert float(done.stdout.split("map")[1].split()[0]) > 0.95
    assert "hound.n.01" in done.stdout and (tmp_path / "mammals.png").exists()
    ours = "The pairs", "Training on", "epoch", "Drew"
    assert [line for line in done.stderr.splitlines() if not line.startswith(ours)] == []


def test_a_taxonomy_from_file_to_exports(cli, write, tmp_path):
    source, run = write("Café > Tea\nCafé > Cake\nBar > Ale\n", "my taxonomy.txt"), tmp_path / "run"
    status, out, notes = cli("train", "hierarchy", source, "-o", run, "--dim", 3, "--epochs", 2)
    assert (status, out) == (0, "") and "5 nodes" in notes and "epoch 2/2" in notes
    assert json.loads(cli("evaluate", run, "reconstruction", "--json")[1])["map"] == 1
    assert cli("neighbors", run, "Tea", "-k", 1)[1].startswith("Café\t")
    assert cli("export", run, "--format", "npz", "-o", tmp_path / "v.npz")[0] == 0
    with np.load(tmp_path / "v.npz") as file:
        assert file["keys"][-1] == "Café > Tea" and file["known"].all()
        assert file["vectors"].shape == (5, 3) and file["vectors"].dtype == np.float64
    assert cli("plot", run, "-o", tmp_path / "disk.svg")[0] == 0
    assert "Cake" in (tmp_path / "disk.svg").read_text("utf-8")


def test_a_folder_of_posts_to_clusters_and_new_vectors(cli, write, tmp_path):
    for key, text in samples.posts().items():
        write(text, f"posts/{key}.txt")
    run, flags = tmp_path / "run", ("--dim", 8, "--epochs", 10, "--subsample", 0, "--margin", 1.5)
    assert cli("train", "jose", tmp_path / "posts", "-o", run, *flags)[0] == 0
    lines = cli("cluster", run, "-k", 3, "-o", tmp_path / "c.csv")[1].splitlines()
    assert [line.split("\t")[1] for line in lines] == ["20"] * 3
    assert "k-means: nmi               1.0000 ± 0.0000" in cli("evaluate", run, "clustering")[1]
    assert (
        cli("embed", run, write("id,text\nb,ship\na,zzz\n", "new.csv"), "-o", tmp_path / "e")[0]
        == 0
    )
    with np.load(tmp_path / "e") as file:
        assert file["keys"].tolist() == ["b", "a"] and file["known"].tolist() == [True, False]
    cli("export", run, "--format", "word2vec", "--table", "documents", "-o", tmp_path / "d.txt")
    assert (tmp_path / "d.txt").read_text().startswith("60 8\nfarm/0.txt ")


def test_word_scores_come_beside_the_frequency_baseline(cli, folders, write):
    pairs = write("ship thing 9\nthing cow 1\nship cow 2\nyeti cow 3\n")
    scores = json.loads(cli("evaluate", folders("words"), "hyperlex", pairs, "--json")[1])
    assert list(scores["input.txt"]) == ["paper", "radius-cosine", "frequency-ratio"]
    assert scores["input.txt"]["paper"]["covered"] == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train hierarchy missing -o OUT", "no such file"),
        ("train words missing -o OUT --dim 0", "`dim`"),
        ("evaluate OUT reconstruction", "no such run"),
        ("evaluate RUN perplexity", "'reconstruction'"),
        ("evaluate RUN hyperlex", "Give HyperLex's file"),
        ("evaluate RUN link-prediction", "--holdout"),
        ("neighbors RUN r0000", "Did you mean 'r000'"),
        ("neighbors RUN r0 -k 0", "`k`"),
        ("cluster RUN -k 2 -o OUT", "train jose"),
        ("search RUN dog", "train jose"),
        ("export RUN --format npz --table words -o OUT", "`table`"),
        ("plot RUN -o OUT", ".svg"),
    ],
)
def test_a_mistake_gets_one_message(cli, folders, tmp_path, line, message):
    paths = {"RUN": folders("hierarchy"), "OUT": tmp_path / "out"}
    status, out, notes = cli(*(paths.get(word, word) for word in line.split()))
    assert (status, out) == (1, "") and not paths["OUT"].exists()
    assert notes.startswith("error: ") and notes.count("\n") == 1 and message in notes


def test_an_error_without_a_message_is_named(cli, monkeypatch):
    monkeypatch.setattr(kh, "load", lambda *_: bytearray(1 << 60))
    assert cli("neighbors", "run", "dog") == (1, "", "error: MemoryError\n")


def test_short_output_to_a_closed_pipe_ends_quietly():
    code = """
import os, sys
from keras_hyperbolic.cli import commands, main
def search(**_): print("dog")
commands.search = search
reader, writer = os.pipe()
os.dup2(writer, 1)
os.close(reader)
sys.exit(main.main(["search", "run", "dog"]))
"""
    assert python("-c", code, PYTHONUNBUFFERED="").stderr == ""


def test_a_long_message_fits_in_100_columns_and_keeps_a_flag_with_its_value(capsys, write):
    from keras_hyperbolic.cli.main import main

    name = "the gene that was measured"
    for spare in range(0, 60, 6):
        path = write(f"{name},0,2,8,24\nA,0,0,1,1\nB,3,0,1,1\n", "x " * spare + "a.csv")
        assert main(["train", "map", str(path), "-o", str(path.parent / "run")]) == 1
        notes = capsys.readouterr().err
        assert f"--columns '{name}'" in notes and max(map(len, notes.splitlines())) <= 100
