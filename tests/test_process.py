"""Importing and calling the library leaves the process as it was."""

import ctypes
from pathlib import Path

import pytest
import samples
from processes import python

MODEL = Path(__file__).parent / "stored/format-1/hierarchy/content-1/model.keras"
CHECK = """
import sys
{before}
import keras_hyperbolic
assert {before!r} or "keras" not in sys.modules
import keras
assert not [hook for hook in sys.meta_path if "keras_hyperbolic" in type(hook).__module__]
print(keras.saving.load_model({model!r}).step)
"""


@pytest.mark.parametrize("before", ["import keras", ""])
def test_keras_loads_a_model_in_either_order_of_imports_and_no_hook_stays(before):
    assert python("-c", CHECK.format(before=before, model=str(MODEL))).stdout == "600\n"


def test_training_does_not_tune_the_allocator(monkeypatch):
    opened = []
    monkeypatch.setattr(ctypes, "CDLL", lambda *name, **_: opened.append(name))
    assert (
        samples.train("hierarchy", epochs=1, min_steps=1, optimizer="adam").model.step
        and not opened
    )
