"""A stopped run ends with the very weights of one that never stopped."""

import signal

import jobs
import numpy as np
import pytest
import samples
from processes import TESTS, python

import keras_hyperbolic as kh


def assert_same(run, other):
    for a, b in zip(run.model.get_weights(), other.model.get_weights(), strict=True):
        np.testing.assert_array_equal(a, b)
    assert len(run.history["loss"]) == len(other.history["loss"])


@pytest.mark.parametrize("kind", samples.KINDS)
def test_ctrl_c_in_the_middle_of_an_epoch(kind, runs, tmp_path):
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        samples.train(kind, tmp_path, callbacks=[jobs.Signal(30, signal.SIGINT)])
    with pytest.raises(ValueError, match="unfinished"):
        kh.load(tmp_path)
    train, source = getattr(kh, f"train_{kind}"), samples.RECIPES[kind][1]()
    name, value = ("seed", 1) if kind == "map" else ("preset", "paper")
    with pytest.raises(ValueError, match=f"{name} was (None|0), and is now {value!r}"):
        train(source, tmp_path, resume=True, **{name: value})
    resumed = train(source, tmp_path, resume=True)  # The checkpoint has the settings.
    assert resumed.settings == runs(kind).settings
    assert_same(resumed, runs(kind))


def test_sigkill_in_the_middle_of_a_checkpoint(tmp_path, caplog):
    killed = python(TESTS / "jobs.py", "die_while_saving", tmp_path, check=False)
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(FileExistsError, match="--resume"):
        samples.train("hierarchy", tmp_path)
    with pytest.raises(ValueError, match="dim was 5, and is now 6"):
        samples.train("hierarchy", tmp_path, dim=6, **jobs.LONG)
    with pytest.raises(ValueError, match=r"the input was '40 nodes.*now '39 nodes"):
        kh.train_hierarchy(samples.tree()[:-1], tmp_path, dim=5, **jobs.LONG)
    caplog.set_level("INFO", "keras_hyperbolic")
    resumed = samples.train("hierarchy", tmp_path, **jobs.LONG)
    assert "Resuming from step 132" in caplog.text
    assert_same(resumed, samples.train("hierarchy", min_steps=100))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["content-1", "run.json"]
    assert_same(samples.train("hierarchy", tmp_path, **jobs.LONG), resumed)
