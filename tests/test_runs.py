"""Settings, and the run folder."""

import dataclasses
import errno
import inspect
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs import storage
from keras_hyperbolic.runs.registry import get_recipe

STORED = sorted((Path(__file__).parent / "stored").glob("*/*/run.json"))
STORED = [path for path in STORED if not any(path.parent.glob("*/placer.npz"))]
PARTS = {
    "hierarchy": (kh.models.build_hierarchy_model, kh.data.hierarchy_dataset),
    "words": (kh.models.build_word_model, kh.data.word_dataset, kh.data.Cooccurrences),
    "jose": (kh.models.build_jose_model, kh.data.jose_dataset),
    "sentences": (kh.models.build_sentence_model, kh.data.sentence_dataset, kh.data.Sentences.read),
}


@pytest.fixture
def folder(folders, tmp_path):
    return shutil.copytree(folders("hierarchy"), tmp_path / "moved run")


def test_the_short_path_gives_the_recipes_very_vectors(runs):
    hierarchy = kh.data.Hierarchy.from_pairs(samples.tree())
    model = kh.models.build_hierarchy_model(hierarchy, dim=5)
    model.fit(kh.data.hierarchy_dataset(hierarchy, seed=0), epochs=3, verbose=0)
    np.testing.assert_array_equal(model.points(len(hierarchy)), runs("hierarchy").vectors.vectors)


@pytest.mark.parametrize("kind", PARTS)
def test_settings_have_the_defaults_of_the_functions_that_take_them(kind):
    settings = get_recipe(kind).settings_type
    for function in PARTS[kind]:
        parameters = inspect.signature(function).parameters
        shared = settings.__dataclass_fields__.keys() & parameters.keys() - {"encoder"}
        assert shared and all(parameters[n].default == getattr(settings, n) for n in shared)


@pytest.mark.parametrize("kind", PARTS)
def test_every_setting_is_checked_before_the_input_is_read(kind):
    for field in dataclasses.fields(get_recipe(kind).settings_type):
        with pytest.raises(ValueError, match=rf"`{field.name}`. Expected .* Received: .*-1"):
            getattr(kh, f"train_{kind}")("no such file", **{field.name: -1})
    with pytest.raises(ValueError, match="Did you mean `epochs`"):
        getattr(kh, f"train_{kind}")("no such file", epoch=1)


@pytest.mark.parametrize("kind", PARTS)
def test_a_huge_setting_is_refused_before_the_input_is_read(kind):
    huge = {int: [10**19], float: [1e39, np.inf, np.nan, 10**400]}
    for field in dataclasses.fields(get_recipe(kind).settings_type):
        for value in huge.get(field.metadata["type"], []):
            with pytest.raises(ValueError, match=f"`{field.name}`"):
                getattr(kh, f"train_{kind}")("no such file", **{field.name: value})
    for name in ("dim", "batch_size"):
        with pytest.raises(ValueError, match=f"GB.*--{name.replace('_', '-')}"):
            getattr(kh, f"train_{kind}")("no such file", **{name: 2 * 10**9})


def test_a_loss_that_is_not_finite_stops_training(tmp_path):
    with pytest.raises(FloatingPointError, match="not finite"):
        samples.train("hierarchy", tmp_path / "run", geometry="euclidean", learning_rate=1e30)
    assert not (tmp_path / "run").exists()


def test_a_run_whose_points_reach_the_cap_says_so(monkeypatch):
    monkeypatch.setattr("keras_hyperbolic.models.hierarchy.initializers.LEAF_DEPTH", 40)
    with pytest.warns(UserWarning, match="27 of the 40 nodes have reached the radius cap of 32"):
        samples.train("hierarchy", None, epochs=0)


def test_a_run_is_replaced_only_when_asked_and_other_files_stay(folder):
    with pytest.raises(FileExistsError, match="--overwrite"):
        samples.train("hierarchy", folder)
    (folder / "notes.txt").write_text("mine")
    samples.train("hierarchy", folder, overwrite=True, dim=3, epochs=0)
    assert kh.load(folder).settings["dim"] == 3 and (folder / "notes.txt").exists()


def test_a_folder_that_is_no_run_or_cannot_be_made_is_refused_before_training(write, tmp_path):
    thesis = write("{}", "run.json")
    with pytest.raises(FileExistsError, match="is not a run"):
        kh.train_hierarchy("no such file", tmp_path, overwrite=True)
    with pytest.raises(OSError, match="Cannot write"):
        kh.train_hierarchy("no such file", thesis / "run")
    assert thesis.read_text() == "{}"


def test_files_that_appear_during_training_do_not_cost_the_run(tmp_path):
    import keras

    samples.train("hierarchy", tmp_path, callbacks=[keras.callbacks.CSVLogger(tmp_path / "log")])
    assert len(kh.load(tmp_path).history["loss"]) == (tmp_path / "log").read_text().count("\n") - 1


def test_an_export_writes_through_a_link_and_spares_a_pipe(runs, write, tmp_path):
    (tmp_path / "link").symlink_to(target := write(""))
    runs("hierarchy").export(tmp_path / "link", "word2vec")
    assert target.read_text().startswith("40 5")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="pipe"):
        runs("hierarchy").export(tmp_path / "pipe", "npz")


def test_a_reading_setting_is_refused_for_what_is_read_already():
    with pytest.raises(ValueError, match="`undirected`"):
        kh.train_hierarchy(kh.data.mammals(), undirected=True)
    with pytest.raises(ValueError, match="`min_count`"):
        kh.train_jose(kh.data.Corpus.from_texts(samples.posts()), min_count=1)


@pytest.mark.parametrize("failing", ["numpy.savez", "shutil.copyfile", "pathlib.Path.replace"])
def test_a_full_disk_leaves_the_earlier_run_whole(folder, folders, failing, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    other, before = kh.load(folders("jose")), kh.load(folder).vectors.vectors
    monkeypatch.setattr(failing, full)
    with pytest.raises(OSError, match="No space"):
        other.save(folder, overwrite=True)
    np.testing.assert_array_equal(kh.load(folder).vectors.vectors, before)


@pytest.mark.parametrize("name", ["run.json", "tables.npz", "data.json", "model.keras"])
def test_a_truncated_run_says_so(folder, name):
    path = next(folder.rglob(name))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="truncated"):
        kh.load(folder)


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(manifest | changes))


def test_a_newer_format_says_so(folder):
    edit_manifest(folder, format_version=99)
    with pytest.raises(ValueError, match="newer format 99"):
        kh.load(folder)


def test_code_in_a_run_is_refused(folder, folders):
    import keras

    def plant(name, writer):
        manifest = {field: getattr(run, field) for field in ("kind", "settings", "history")}
        run_folder.write(folder, manifest, storage.writers(run._data) | {name: writer})

    run = kh.load(folders("hierarchy"))
    plant(
        "model.keras", keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x)]).save
    )
    with pytest.raises(ValueError, match="Lambda"):
        _ = kh.load(folder).model
    plant("tables.npz", lambda path: np.savez(path, edges=np.array([{}], object)))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        kh.load(folder)


def test_each_kind_is_stored():
    assert {path.parent.name for path in STORED} == set(samples.RECIPES)


@pytest.mark.parametrize("manifest", STORED, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_a_run_of_any_release_opens_whole(manifest):
    """Never remake these: a new format adds a folder beside them."""
    run = kh.load(manifest.parent)
    expected = json.loads(manifest.parent.with_suffix(".json").read_text())
    np.testing.assert_allclose(run.embed(expected["texts"]).vectors, expected["embed"], atol=1e-5)
    np.testing.assert_array_equal(run.vectors[expected["key"]], expected["vector"])
    assert run.model.step == expected["step"]
