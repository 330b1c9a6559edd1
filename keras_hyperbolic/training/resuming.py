"""What a run folder says of the training that is to go on in it."""

import dataclasses
import json
from pathlib import Path

import numpy as np

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs import storage
from keras_hyperbolic.runs.legacy.settings import as_it_was_named, with_its_tokenizer
from keras_hyperbolic.training.settings import Settings


def is_complete(folder: Path) -> bool:
    """Whether the run to resume has finished."""
    return run_folder.is_finished(folder) and not (folder / run_folder.CHECKPOINT).exists()


def checkpoint_state(path: Path) -> Config:
    """A checkpoint's `identity` and `history`, without its arrays."""
    with run_folder.reporting_damage(path), np.load(path) as file:
        state = json.loads(str(file["keras_hyperbolic"]))
    if state["format_version"] > run_folder.FORMAT_VERSION:
        raise ValueError(f"{path} has a newer format. Upgrade keras-hyperbolic.")
    return state | {"identity": with_its_tokenizer(state["identity"], state["format_version"])}


def saved_identity(folder: Path) -> Config:
    """The settings and the facts about the input that training began with, if it has begun."""
    if (path := folder / run_folder.CHECKPOINT).exists():
        return checkpoint_state(path)["identity"]
    if not run_folder.is_finished(folder):
        return {}
    return run_folder.read(folder, storage.identity)


def completed(given: Config, saved: Config, settings_type: type[Settings], folder: Path) -> Config:
    """The `given` settings, and all others as they were saved, whatever the defaults are now."""
    saved = settings_type._legacy_defaults | saved
    given = as_it_was_named(given, saved)
    check_same(
        saved, {name: given[name] for name in given.keys() & settings_type._legacy_defaults}, folder
    )
    names = {field.name for field in dataclasses.fields(settings_type)} | {"preset"}
    return {name: value for name, value in saved.items() if name in names} | given


def check_same(saved: Config, current: Config, folder: Path) -> None:
    current = json.loads(json.dumps(current))
    # A setting that is newer than the checkpoint cannot differ from it.
    changes = [
        f"{name} was {saved[name]!r}, and is now {value!r}"
        for name, value in current.items()
        if name in saved and saved[name] != value
    ]
    if changes or not saved:
        raise ValueError(
            f"Cannot resume {folder} with other data or settings: {'; '.join(changes)}."
        )
