"""A trained map."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from keras_hyperbolic._utils.typing import Ranked
from keras_hyperbolic.data.keys import as_key
from keras_hyperbolic.models.map import pictures, placing
from keras_hyperbolic.models.map.data import MapData
from keras_hyperbolic.models.map.tasks import TASKS
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.vectors.table import Key, Query, Vectors

if TYPE_CHECKING:
    import tensorflow as tf


class MapRun(Run[MapData]):
    """What `train_map` returns: a point for each item.

    Its tables are `items` and, to compare with, `flat`. The run's own `distance` and `neighbors`
    are in the input's units. Those of a table are in the units of its space.
    """

    kind = "map"
    _data_type, _tasks = MapData, TASKS
    _pictures: ClassVar = {"map": pictures.figure, "disk": pictures.figure}
    _scene = staticmethod(pictures.scene)

    @property
    def scale(self) -> float:
        """The factor from distances between `vectors` to the input's units."""
        return self._data.scales["items"]

    def distance(self, a: Query, b: Query) -> Any:
        """Measures between items on the map, in the input's units.

        Args:
            a: A key or a list of keys, or points such as `embed` gives.
            b: As many others, or one.

        Returns:
            A number, or an array with one for each pair.
        """
        return self.scale * self.vectors.distance(a, b)

    def neighbors(self, key: Key, k: int = 10, **options: Any) -> Ranked:
        """Finds the nearest items, with their distances in the input's units. See `Run`."""
        scale = self._data.scales.get(options.get("table") or "items", 1)
        in_units = options.get("metric") != "cosine" and options.get("relation") != "chain"
        found = super().neighbors(key, k, **options)
        return [(other, value * scale if in_units else value) for other, value in found]

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Gives points to new items. The map's own points do not move.

        Args:
            texts: For a map of vectors, new ones: an array, a data frame, a dict or a `Path`. For
                any map, distances to known items: `{new: {known: distance}}`, or a `Path` of edges
                or of a table whose header names known items. Strings are keys to look up.
            **reading: The `format`, `columns`, `encoding` and `sheet` of a file.

        Returns:
            A `Vectors` with the items' rows in order. An unknown key has a row of zeros, and is
            false in `known`.
        """
        asked = [texts] if isinstance(texts, str) else texts
        if not isinstance(asked, list | tuple) or not all(isinstance(key, str) for key in asked):
            return placing.embed(self._data, texts, **reading)
        table = self.vectors
        known = np.array([as_key(key) in table for key in asked], bool)
        points = np.zeros((len(asked), table.vectors.shape[1]))
        points[known] = table[[key for key, found in zip(asked, known, strict=True) if found]]
        keys = [str(row + 1) for row in range(len(asked))]
        return Vectors(keys, points, table.manifold, metric="distance", known=known)

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.map.serving import ScaledTable

        return ScaledTable(self.vectors, self.scale)
