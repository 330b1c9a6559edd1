"""A placer's place in a run: it is read from its files, with Keras, only when it is needed."""

import functools
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.runs.checksums import StoredFile, unchanged

if TYPE_CHECKING:
    from keras_hyperbolic.placement.placer import Placer

ENCODER, ARRAYS = "encoder.keras", "placer.npz"


class StoredPlacer:
    """A placer in memory, in files, in both, or for a run that has none, in neither."""

    def __init__(self, placer: "Placer | None" = None) -> None:
        self._placer = placer
        self._files: dict[str, StoredFile] = {}

    def found_in(self, files: Mapping[str, StoredFile]) -> None:
        self._files = {name: files[name] for name in (ENCODER, ARRAYS) if name in files}

    def get(self, hierarchy: Hierarchy, geometry: str) -> "Placer | None":
        if self._placer is None and self._files:
            from keras_hyperbolic.placement.placer import Placer

            encoder, arrays = (unchanged(self._files[name]) for name in (ENCODER, ARRAYS))
            self._placer = Placer.load(encoder, arrays, hierarchy, geometry)
        return self._placer

    def writers(self) -> dict[str, Callable[[Path], object]]:
        if self._placer is not None:
            return {ENCODER: self._placer.encoder.save, ARRAYS: self._placer.save_arrays}
        return {
            name: functools.partial(shutil.copyfile, unchanged(file))
            for name, file in self._files.items()
        }
