"""A placer's place in a run: it is read from its files, with TensorFlow, only when it is needed."""

import functools
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.runs.checksums import StoredFile, unchanged
from keras_hyperbolic.runs.legacy import placer as legacy

if TYPE_CHECKING:
    from keras_hyperbolic.placement.placer import Placer

_ARRAYS = "placing.npz"
_FILES = (_ARRAYS, legacy.FILE, "encoder.npz", legacy.ENCODER)


class StoredPlacer:
    """A placer in memory, in files, in both, or for a run that has none, in neither."""

    def __init__(self, placer: "Placer | None" = None) -> None:
        self._placer = placer
        self._files: dict[str, StoredFile] = {}

    def __bool__(self) -> bool:
        return self._placer is not None or bool(self._files)

    @property
    def is_old(self) -> bool:
        """Whether an earlier release stored it, so that it must learn again before it answers."""
        return legacy.FILE in self._files

    def found_in(self, files: Mapping[str, StoredFile]) -> None:
        self._files = {name: files[name] for name in _FILES if name in files}

    def get(self, hierarchy: Hierarchy, settings: Config) -> "Placer | None":
        if self._placer is None and self._files:
            from keras_hyperbolic.placement import storage

            arrays, encoder, *_ = *map(unchanged, self._files.values()), None
            self._placer = storage.load(arrays, encoder, hierarchy, settings)
        return self._placer

    def writers(self) -> dict[str, Callable[[Path], object]]:
        if self._placer is None:
            files = self._files.items()
            return {name: functools.partial(shutil.copyfile, unchanged(x)) for name, x in files}
        from keras_hyperbolic.placement import storage

        encoder = self._placer.features.encoder
        writers = {_ARRAYS: functools.partial(storage.save, self._placer)}
        return writers | ({encoder.file: encoder.save} if encoder.file else {})
