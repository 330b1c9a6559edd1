"""From any form of input to a `Hierarchy`."""

from collections.abc import Iterable, Sequence
from typing import Any

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.io import files
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings

Source = PathLike | Iterable[PathLike] | Iterable[Sequence[object]] | Hierarchy


def read(source: Any, s: HierarchySettings) -> Hierarchy:
    if files.is_paths(source):
        return s.call(Hierarchy.from_file, source)
    if not isinstance(source, Hierarchy):
        source = Hierarchy.from_pairs(source, undirected=s.undirected, closure=s.closure)
    return source.subtree(s.root) if s.root else source
