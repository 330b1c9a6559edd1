"""The checkpoints of earlier releases resume. Never edit the files in `stored`."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import samples

import keras_hyperbolic as kh

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize(
    "stored", sorted(STORED.glob("checkpoints-*/*.npz")), ids=lambda x: f"{x.parent.name}/{x.stem}"
)
def test_a_released_checkpoint_opens_whole_and_needs_no_setting_repeated(stored, tmp_path):
    path = shutil.copy(stored, tmp_path / "checkpoint.npz")

    class Opened(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            raise LookupError(self.model)

    kind, source, _ = samples.RECIPES[stored.stem]
    with pytest.raises(LookupError) as stopped:
        getattr(kh, f"train_{kind}")(source(), tmp_path, resume=True, callbacks=[Opened()])
    model = stopped.value.args[0]
    with np.load(path) as file:
        variables = [*model.variables, *model.optimizer.variables]
        # The weights of the name encoder are passed over, as a placer has taken its job.
        places = [1, 6, 7, 12] if stored.stem == "named" else range(len(variables))
        for i, variable in zip(places, variables, strict=True):
            np.testing.assert_array_equal(variable, file[f"arr_{i}"])
    assert model.step > 0


@pytest.mark.parametrize("given", [{}, {"tokenizer": "words"}])
def test_a_released_checkpoint_goes_on_with_its_own_tokens(given, tmp_path):
    shutil.copy(STORED / "checkpoints-2/jose.npz", tmp_path / "checkpoint.npz")
    # Version 0.2 dropped emoji, so to its tokenizer this is the input that training began on.
    source = {key: f"{text} 🍕" for key, text in samples.posts().items()}
    run = kh.train_jose(source, tmp_path, resume=True, **given)
    assert run.settings["tokenizer"] == "characters" and "🍕" not in run.tables["words"]
