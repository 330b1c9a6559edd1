"""What a map's run can be evaluated on."""

from collections.abc import Mapping
from typing import Any

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.models.map import scores
from keras_hyperbolic.models.map.data import MapData
from keras_hyperbolic.models.map.items import Items
from keras_hyperbolic.models.map.reading import read_items
from keras_hyperbolic.runs.data import Task
from keras_hyperbolic.vectors.table import Vectors


def distortion(data: MapData, source: Any = None, **reading: Any) -> Scores:
    """Give the run's input, or another with distances between its items, or nothing."""
    if source is None:
        return data.scores
    own = {name: data.settings[name] for name in ("format", "columns", "encoding", "sheet")}
    items = read_items(source, **own | reading)
    rows = [data.vectors.key_index[key] for key in items.keys]
    tables = {
        name: Vectors(items.keys, table.vectors[rows], table.manifold)
        for name, table in data.tables.items()
    }
    # Rows decide which pairs were held out.
    same = rows == list(range(len(data.vectors)))
    return scored(items, tables, data.scales, data.settings | ({} if same else {"holdout": 0}))


def scored(
    items: Items, tables: Mapping[str, Vectors], scales: Mapping[str, float], settings: Mapping
) -> Scores:
    found = {name: scores.score(items, x, scales[name], settings) for name, x in tables.items()}
    return found["items"] | {"flat": found.get("flat", found["items"])}


TASKS = (Task("distortion", distortion, "[INPUT]"),)
