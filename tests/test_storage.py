"""Writers that meet, disks that fill and bits that flip."""

import errno
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.runs import folder as run_folder

STORED = Path(__file__).parent / "stored"
WRITER = """
import pathlib, sys
from keras_hyperbolic.runs import folder
with folder.locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "format-2/words", tmp_path / "run")


@pytest.fixture
def other():
    return kh.load(STORED / "format-1/hierarchy")


def test_a_second_writer_is_refused_until_the_first_is_killed(folder, other):
    command = [sys.executable, "-c", WRITER, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(OSError, match="run is being written by another process"):
            other.save(folder, overwrite=True)
        with pytest.raises(OSError, match="run is being written by another process"):
            kh.train_hierarchy("no such file", folder, resume=True)
        assert kh.load(folder).kind == "words"
        first.kill()
    other.save(folder, overwrite=True)
    assert sorted(path.name for path in folder.iterdir()) == ["content-2", "run.json"]


def test_a_killed_writers_lock_alone_makes_no_folder_foreign(write, other):
    other.save(folder := write("", "run/.writer.lock").parent)
    assert kh.load(folder).kind == "hierarchy"


def test_a_reader_that_meets_a_save_gets_the_new_run(folder, other, monkeypatch):
    def save_first(*arguments):
        monkeypatch.undo()
        other.save(folder, overwrite=True)
        return run_folder._verified(*arguments)

    monkeypatch.setattr(run_folder, "_verified", save_first)
    assert kh.load(folder).kind == "hierarchy"


def test_a_loaded_run_never_takes_the_model_of_its_successor(folder, other, tmp_path):
    run = kh.load(folder)
    shutil.rmtree(folder)
    other.save(folder)
    with pytest.raises(ValueError, match="since its run was loaded"):
        run.save(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("name", ["run.json", "tables.npz", "data.json", "model.keras"])
def test_no_flipped_bit_loads(folder, name):
    path, rng = next(folder.rglob(name)), random.Random(0)
    whole = path.read_bytes()
    for _ in range(300 if name == "run.json" else 20):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        with pytest.raises(ValueError, match=f"{name}|newer format"):
            kh.load(folder)


@pytest.mark.parametrize("change", [{"checksum": None}, {"sha256": None}, {"format_version": 1}])
def test_checksums_cannot_be_dropped(folder, change):
    manifest = json.loads((folder / "run.json").read_text()) | change
    kept = {name: value for name, value in manifest.items() if value is not None}
    (folder / "run.json").write_text(json.dumps(kept, indent=2) + "\n")
    with pytest.raises(ValueError, match="checksum"):
        kh.load(folder)


def test_a_run_opens_after_git_has_changed_its_line_ends(folder):
    (folder / "run.json").write_bytes((folder / "run.json").read_bytes().replace(b"\n", b"\r\n"))
    assert kh.load(folder).kind == "words"


@pytest.mark.parametrize(
    ("failing", "name"), [("numpy.savez", "tables.npz"), ("pathlib.Path.write_bytes", "run.json")]
)
def test_a_full_disk_names_the_file(folder, other, failing, name, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(failing, full)
    with pytest.raises(OSError, match=name) as caught:
        other.save(folder, overwrite=True)
    assert ".partial" not in str(caught.value) and kh.load(folder).kind == "words"
