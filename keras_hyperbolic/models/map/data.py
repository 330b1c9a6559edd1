"""What a map's run holds."""

import dataclasses
import functools

import numpy as np

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.models.map.items import Points
from keras_hyperbolic.runs.data import RunData


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MapData(RunData):
    """The tables are `items`, and `flat` for its twin unless the map is flat itself."""

    scales: dict[str, float]
    """For each table, what turns its distances into the input's units."""
    scores: Scores
    columns: dict[str, list[str]]
    """The input's text beside each item, by which a picture can be coloured."""
    edges: np.ndarray | None = None
    """A graph's, or a tree's `(child, parent)` in preorder, whose unnamed nodes come last."""
    inputs: np.ndarray | None = None
    """The input's vectors, among which new ones are placed."""
    titles: list[str]
    """The titles of their columns, by which those of new ones are matched."""

    @functools.cached_property
    def points(self) -> Points:
        if self.inputs is None:
            raise ValueError("This map was not made from vectors. Give distances to known items.")
        return Points(self.vectors.keys, vectors=self.inputs)
