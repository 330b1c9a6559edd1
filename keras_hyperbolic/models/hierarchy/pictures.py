"""Pictures of a hierarchy run."""

from typing import TYPE_CHECKING

from keras_hyperbolic import plots
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.plots.explorer import scenes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def disk(data: HierarchyData) -> "Figure":
    return plots.figures.disk(data.vectors, data.hierarchy.sizes, data.hierarchy)


def radius(data: HierarchyData) -> "Figure":
    if data.hierarchy.directed:
        return plots.figures.radius(data.vectors, data.hierarchy.depths, "depth")
    return plots.figures.radius(data.vectors, data.hierarchy.sizes - 1, "degree", log=True)


def scene(data: HierarchyData) -> scenes.Scene:
    return scenes.of_hierarchy(data.vectors, data.hierarchy)
