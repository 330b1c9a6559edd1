"""A map in the explorer and in a figure, with its edges, coloured by a column of the user's."""

import collections
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic import plots
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.io.tables import Columns, Reading, simplify, split_columns
from keras_hyperbolic.models.map.data import MapData
from keras_hyperbolic.plots.explorer import maps
from keras_hyperbolic.plots.explorer.scenes import Groups, Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCHEMA = Schema(Role("label", ("label", "class", "group")), Role("id", ("id", "key", "name")))
_MOST_COLOURS = 20
_RANGES = 8


def figure(data: MapData, labels: PathLike | None = None, **reading: Any) -> "Figure":
    """Give as `labels` a column of the input, or a file of keys and labels."""
    return plots.figures.item_map(_drawing(data, labels, **reading))


def scene(data: MapData, labels: PathLike | None = None, **reading: Any) -> Scene:
    """Give as `labels` a column of the input, or a file of keys and labels."""
    return maps.scene(_drawing(data, labels, **reading), data.scales["items"])


def _drawing(data: MapData, labels: PathLike | None, **reading: Any) -> maps.Drawing:
    is_tree = data.settings["format"] == "newick"
    return maps.draw(data.vectors, _groups(_labels(data, labels, reading)), data.edges, is_tree)


def _labels(data: MapData, labels: PathLike | None, reading: dict[str, Any]) -> list[str]:
    """A text for each item. By default, from the input's first column of labels."""
    if labels is None:
        return next(iter(data.columns.values()), [""] * len(data.vectors))
    if Path(labels).exists():
        return _from_file(data, labels, **reading)
    for title, column in data.columns.items():
        if simplify(title) == simplify(str(labels)):
            return column
    if data.inputs is not None and labels in data.titles:
        return list(map(str, data.inputs[:, data.titles.index(str(labels))]))
    known = f" It has {', '.join(map(repr, data.columns))}." if data.columns else ""
    raise FileNotFoundError(f"{labels} is no file, and no column of the map's input.{known}")


def _from_file(data: MapData, path: PathLike, columns: Columns = None, **reading: Any) -> list[str]:
    """A table of keys and labels, which may have more keys or fewer; or a label for each row."""
    table, index = _SCHEMA.whole(path, Reading(columns or "1", **reading)), data.vectors.key_index
    asked = [table.locate(name) for name in split_columns(columns)]
    rows = {c: [index.get(key) for key in table.column(c)] for c in asked[1:] or table.free(asked)}
    hits = {c: len(set(found) - {None}) for c, found in rows.items()}
    keyed = max(hits, key=hits.__getitem__, default=None)
    if (
        len(table.free()) < 2
        or keyed is None
        or 2 * hits[keyed] < min(len(table.head), len(index.rows))
    ):
        keyed = None
    if keyed is not None and table.header is None and rows[keyed][0] is None:
        table.header = table.head[0][1]  # Its title is no key.
    others = asked[:1] or table.free([keyed])
    if len(others) != 1:
        titles = ", ".join(map(table.title, others))
        raise ValueError(f"{table.name}: say which column to colour by, with --columns: {titles}.")
    cells = table.column(others[0])
    if keyed is not None:
        by_row = dict(zip(rows[keyed], cells, strict=True))
        return [by_row.get(row, "") for row in range(len(data.vectors))]
    if len(cells) - len(data.vectors) not in (0, table.header is None):
        raise ValueError(
            f"{table.name} has no column of the map's keys, such as {data.vectors.keys[0]!r}, and "
            f"{len(cells):,} labels for {len(data.vectors):,} items."
        )
    return cells[-len(data.vectors) :]


def _groups(labels: list[str]) -> Groups:
    """The commonest labels, or ranges where they are many numbers. The rest stay grey."""
    counts = collections.Counter(filter(None, labels))
    values = np.array([to_number(label) for label in labels], float)
    if len(counts) > _MOST_COLOURS and np.isfinite(values).sum() > 0.9 * counts.total():
        bounds = np.unique(np.nanquantile(values, np.linspace(0, 1, _RANGES + 1)))
        found = np.where(np.isnan(values), -1, np.digitize(values, bounds[1:-1]))
        return Groups(found, [[f"{a:.3g} to {b:.3g}"] for a, b in itertools.pairwise(bounds)])
    names = {name: group for group, (name, _) in enumerate(counts.most_common(_MOST_COLOURS))}
    return Groups(np.array([names.get(label, -1) for label in labels]), [[name] for name in names])
