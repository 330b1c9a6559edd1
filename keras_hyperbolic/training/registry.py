"""The models by name."""

import pkgutil
from pathlib import Path
from typing import Any, TypeVar, overload

from keras_hyperbolic import _checks
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.training.recipe import Recipe

R = TypeVar("R", bound=Run)

_ENTRIES = {
    "hierarchy": "keras_hyperbolic.models.hierarchy.recipe:HierarchyRecipe",
    "words": "keras_hyperbolic.models.words.recipe:WordRecipe",
    "sentences": "keras_hyperbolic.models.sentences.recipe:SentenceRecipe",
    "jose": "keras_hyperbolic.models.jose.recipe:JoseRecipe",
}


def register(kind: str, recipe: str) -> None:
    """Adds a model from outside the package, given its recipe as `"module:Class"`."""
    _ENTRIES[kind] = recipe


def kinds() -> list[str]:
    return list(_ENTRIES)


def get_recipe(kind: str) -> type[Recipe[Any, Run]]:
    return pkgutil.resolve_name(_ENTRIES[_checks.one_of("kind", kind, _ENTRIES)])


@overload
def load(folder: PathLike) -> Run: ...
@overload
def load(folder: PathLike, kind: type[R]) -> R: ...
def load(folder: PathLike, kind: type[Run] = Run) -> Run:
    """Opens a saved run. No code in it is executed, and Keras loads only if `model` is used.

    Args:
        folder: The run's.
        kind: The class that it must be of, such as `kh.runs.JoseRun`, for an editor to know too.
    """

    def make(stored: run_folder.Stored) -> Run:
        with run_folder.reporting_damage(stored.folder):
            name = stored.manifest["kind"]
        found = get_recipe(name).run_type
        if not issubclass(found, kind):
            raise ValueError(f"Expected a run of `train {kind.kind}`, but {folder} is of `{name}`.")
        return found._from_stored(stored)

    return run_folder.read(Path(folder), make)
