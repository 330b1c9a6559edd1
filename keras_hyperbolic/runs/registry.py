"""The models by name. Each is imported when it is first asked for."""

import pkgutil
from pathlib import Path
from typing import Any

from keras_hyperbolic._utils import checks
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs import storage

_ENTRIES = {
    "hierarchy": "keras_hyperbolic.models.hierarchy.recipe:HierarchyRecipe",
    "words": "keras_hyperbolic.models.words.recipe:WordRecipe",
    "sentences": "keras_hyperbolic.models.sentences.recipe:SentenceRecipe",
    "jose": "keras_hyperbolic.models.jose.recipe:JoseRecipe",
    "map": "keras_hyperbolic.models.map.recipe:MapRecipe",
}


def register(kind: str, recipe: str) -> None:
    """Adds a model from outside the package, given its recipe as `"module:Class"`."""
    _ENTRIES[kind] = recipe


def kinds() -> list[str]:
    return list(_ENTRIES)


def get_recipe(kind: str) -> Any:
    """The model's subclass of `Recipe`."""
    return pkgutil.resolve_name(_ENTRIES[checks.one_of("kind", kind, _ENTRIES)])


def open_run(folder: Path) -> Any:
    """The run in `folder`, as the subclass of `Run` that its model has."""

    def make(stored: run_folder.Stored) -> Any:
        with run_folder.reporting_damage(stored.folder):
            kind = stored.manifest["kind"]
        run_type = get_recipe(kind).run_type
        return run_type(storage.read(run_type._data_type, stored))

    return run_folder.read(folder, make)
