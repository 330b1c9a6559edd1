"""An output replaces nothing but an earlier output of its own kind."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import samples

import keras_hyperbolic as kh

STORED = Path(__file__).parent / "stored/format-2"
NOTES = "id,text\n1,ship sail\n2,barn cow\n"
COMMANDS = {
    "npz": ("export", "words", "--format", "npz"),
    "bands": ("export", "hierarchy", "--format", "npz", "--coordinates", "bands"),
    "txt": ("export", "words", "--format", "word2vec"),
    "txt.gz": ("export", "words", "--format", "word2vec"),
    "bin": ("export", "jose", "--format", "word2vec-binary"),
    "csv": ("cluster", "jose", "-k", 3),
    "png": ("plot", "words", "--kind", "curves"),
    "svg": ("plot", "words", "--kind", "curves"),
    "pdf": ("plot", "words", "--kind", "curves"),
    "html": ("plot", "words"),
}


@pytest.mark.parametrize("suffix", COMMANDS)
def test_only_our_own_output_is_replaced_and_it_keeps_its_mode(suffix, cli, write):
    name, run, *flags = COMMANDS[suffix]
    path = write(NOTES, f"out.{suffix}")
    command = name, STORED / run, *flags, "-o", path
    status, _, notes = cli(*command)
    assert status == 1 and "exists, and is not" in notes and path.read_text() == NOTES
    path.write_text("")  # As `mktemp` leaves it.
    path.chmod(0o600)
    assert cli(*command)[0] == 0 and path.stat().st_size
    first = path.stat().st_ino
    assert cli(*command)[0] == 0 and path.stat().st_ino != first
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_table_that_gained_a_column_is_no_longer_ours(cli, write):
    path = write("document,cluster,words,checked\na,0,ship,yes\n", "topics.csv")
    assert cli("cluster", STORED / "jose", "-k", 3, "-o", path)[0] == 1
    assert "yes" in path.read_text()


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize(("command", "run"), [("place", "placing"), ("embed", "jose")])
def test_an_input_is_never_replaced(command, run, link, cli, write):
    output = path = write(text := "id,rank,key,name\n1,1,a,ship sail\n", "q.csv")
    if link:
        link(path, output := path.with_name("other.csv"))
    for source in (path, path.parent):
        status, _, notes = cli(command, STORED / run, source, "-o", output)
        assert status == 1 and "is an input of this command" in notes
    assert path.read_text() == text


def test_the_training_file_is_known_after_an_edit_or_a_move(cli, write, tmp_path):
    rows = (f"{key},0,{text}\n" for key, text in samples.posts(4).items())
    path = write("document,cluster,words\n" + "".join(rows), "project/posts.csv")
    kh.train_jose(path, tmp_path / "run", columns="words,document", dim=4, epochs=0, verbose=False)
    assert str(tmp_path) not in (tmp_path / "run/content-1/data.json").read_text()

    def is_refused(output):
        status, _, notes = cli("cluster", tmp_path / "run", "-k", 2, "-o", output)
        return status == 1 and "the run was trained on" in notes

    path.parent.rename(tmp_path / "moved")
    assert is_refused(tmp_path / "moved/posts.csv")
    assert is_refused(write("document,cluster,words\nedited,0,ship\n", "project/posts.csv"))


@pytest.mark.parametrize(
    "name", ["run.json", "checkpoint.npz", "content-1/tables.npz", "content-2"]
)
@pytest.mark.parametrize("format", ["npz", "projector", "saved-model"])
def test_a_runs_own_files_are_never_replaced(name, format, cli, tmp_path):
    run = shutil.copytree(STORED / "words", tmp_path / "run")
    before = sorted(run.rglob("*"))
    assert cli("export", STORED / "jose", "--format", format, "-o", run / name)[0] == 1
    assert sorted(run.rglob("*")) == before and kh.load(run).kind == "words"
    assert cli("export", run, "--format", "npz", "-o", run / "vectors.npz")[0] == 0


def test_a_projector_export_leaves_anothers_logs_alone(write, tmp_path):
    run, theirs = kh.load(STORED / "words"), write("label\ncat\n", "logs/metadata.tsv")
    with pytest.raises(FileExistsError, match=r"metadata\.tsv exists"):
        run.export(theirs.parent, "projector")
    assert theirs.read_text() == "label\ncat\n" and len(list(theirs.parent.iterdir())) == 1
    ours = run.export(tmp_path / "ours", "projector") / "vectors.tsv"
    ours.chmod(0o600)
    run.export(ours.parent, "projector")
    assert ours.stat().st_mode & 0o777 == 0o600


def test_a_private_run_stays_private_when_it_is_replaced(tmp_path):
    run = shutil.copytree(STORED / "words", tmp_path / "run")
    for path in run.rglob("*"):
        path.chmod(0o700)
    kh.load(STORED / "jose").save(run, overwrite=True)
    assert {path.stat().st_mode & 0o777 for path in run.rglob("*")} == {0o700}


def test_a_killed_writers_draft_is_cleared_but_not_a_living_ones(tmp_path):
    writer = (
        "import sys; from keras_hyperbolic._utils import atomic\n"
        "with atomic.replacing(sys.argv[1]) as draft:\n"
        "    draft.write_text('half'); print(flush=True); input()"
    )
    run, command = kh.load(STORED / "words"), [sys.executable, "-c", writer, tmp_path / "a.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        run.export(tmp_path / "b.npz", "npz")
        assert len(list(tmp_path.rglob("a.csv"))) == 1
        process.kill()
    run.export(tmp_path / "b.npz", "npz")
    assert [path.name for path in tmp_path.iterdir()] == ["b.npz"]


def test_points_too_deep_for_float32_are_refused_as_binary(tmp_path):
    deep = kh.vectors.Vectors(["a", "b"], [[0.0, 0.1], [np.tanh(20 / 2), 0.0]])
    with pytest.raises(ValueError, match="1 points are too deep"):
        kh.vectors.save_word2vec(deep, tmp_path / "deep.bin", binary=True)
    assert not list(tmp_path.iterdir())


def test_a_lack_of_room_to_unpack_a_model_is_not_called_damage(monkeypatch):
    def full(*_, **__):
        try:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError as error:
            raise ValueError("Keras's own message") from error

    monkeypatch.setattr(keras.saving, "load_model", full)
    with pytest.raises(OSError, match=r"no room to unpack .*model\.keras"):
        kh.load(STORED / "words").model  # noqa: B018


def test_a_notebook_shows_none_of_a_sentence_runs_text():
    run = kh.load(STORED / "sentences")
    assert run._repr_html_() is None and run.vectors.keys[0] not in repr(run)
