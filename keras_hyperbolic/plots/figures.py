"""Pictures of vectors, as matplotlib figures."""

import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import collections, patches, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from keras_hyperbolic._utils import outputs
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.io.decoding import printable
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.plots import layout
from keras_hyperbolic.plots.explorer.maps import Drawing
from keras_hyperbolic.vectors.table import Vectors

__all__ = ["curves", "disk", "document_map", "item_map", "radius", "save"]

_MOST_POINTS = 6000
_MOST_LABELS = 45


def disk(table: Vectors, importance: np.ndarray, hierarchy: Hierarchy | None = None) -> Figure:
    """The Poincaré disk, with a hierarchy's links as geodesics, and the most important labelled.

    Above two dimensions each point keeps its radius, and its direction is projected. Of a large
    table only the most important points are drawn.
    """
    figure, axes = _figure(9, 9)
    shown = np.argsort(-importance, kind="stable")[:_MOST_POINTS]
    links = np.zeros((0, 2), int) if hierarchy is None else hierarchy.stated_links
    place = np.full(len(table), -1)
    place[shown] = np.arange(len(shown))
    links = place[links][(place[links] >= 0).all(axis=1)]
    hyperbolic = table.unit_ball is not None
    points = table.vectors if table.unit_ball is None else table.unit_ball
    points = layout.flatten(points[shown], importance[shown])
    if hyperbolic:
        axes.add_patch(patches.Circle((0, 0), 1, facecolor="#f7f8fa", edgecolor="0.5", zorder=0))
        axes.set(xlim=(-1.2, 1.2), ylim=(-1.08, 1.08))
    lines = layout.geodesics(*points[links.T]) if hyperbolic else points[links]
    weight = np.sqrt(importance[shown] / importance.max())
    widths = 0.25 + 2 * weight[links].min(axis=1)
    axes.add_collection(
        collections.LineCollection(
            list(lines), colors="#7f93ad", linewidths=widths, alpha=0.6, zorder=1
        )
    )
    axes.scatter(
        points[:, 0], points[:, 1], s=4 + 70 * weight, color="#1f4e8c", linewidths=0, zorder=2
    )
    axes.set_aspect("equal")
    axes.set_axis_off()
    dim = table.vectors.shape[1]
    title = f"{len(shown):,} of " * (len(shown) < len(table)) + f"{len(table):,} points"
    if dim > 2:
        title += f", projected from {dim} dimensions with each radius kept"
    axes.set_title(title)
    names = (table.key_index.name(table.keys[row]) for row in shown[:400])
    _label(axes, points, names)
    return figure


def radius(table: Vectors, values: np.ndarray, name: str, log: bool = False) -> Figure:
    """Each row's radius against `values`, such as depth or frequency, with the running median."""
    figure, axes = _figure(7, 4.5)
    radii, rng = table.radius(table.vectors), np.random.default_rng(0)
    values = np.maximum(values, 1) if log else values
    some = rng.permutation(len(table))[: 3 * _MOST_POINTS]
    jitter = rng.uniform(-0.3, 0.3, len(some))
    alpha = min(0.8, 20 / np.sqrt(len(some)))
    axes.scatter(
        values[some] + jitter, radii[some], s=6, alpha=alpha, linewidths=0, rasterized=True
    )
    bins = np.rint(np.log2(values)) if log else values
    medians = [[np.median(x[bins == b]) for b in np.unique(bins)] for x in (values, radii)]
    axes.plot(*medians, color="#c2452d", label="median")
    axes.set(xlabel=name, ylabel="distance from the origin", xscale="log" if log else "linear")
    if not log:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure


def document_map(vectors: np.ndarray, labels: np.ndarray) -> Figure:
    """A t-SNE map of documents, coloured by label, with each label written on its group."""
    figure, axes = _figure(9, 8)
    some = np.random.default_rng(0).permutation(len(vectors))[: _MOST_POINTS // 2]
    points, labels = layout.neighbour_map(vectors[some]), labels[some]
    names, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    colours = mpl.colormaps["tab10" if len(names) <= 10 else "tab20"](groups % 20)
    axes.scatter(points[:, 0], points[:, 1], s=12, c=colours, linewidths=0)
    axes.set_axis_off()
    axes.set_title(f"{len(some):,} of {len(vectors):,} documents, mapped by t-SNE")
    largest = np.argsort(-sizes)[:_MOST_LABELS]
    centres = np.array([np.median(points[groups == group], axis=0) for group in largest])
    _label(axes, centres, names[largest].tolist(), size=10)
    return figure


def item_map(drawing: Drawing) -> Figure:
    """A map's items and edges, with a legend of their labels. A few items are named."""
    table, (space, points, note), groups, edges, _ = drawing
    figure, axes = _figure(8 + 2 * bool(groups.words), 8)
    if space == "disk":
        radii, angles = points.T
        points = np.tanh(radii / 2)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        axes.add_patch(patches.Circle((0, 0), 1, facecolor="#f7f8fa", edgecolor="0.8", zorder=0))
        axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    palette = mpl.colormaps["tab20"](np.r_[0:14:2, 16:20:2, 1:14:2, 17:20:2, 14, 15])
    colours = palette[groups.labels]
    colours[groups.labels < 0] = mpl.colors.to_rgba("0.6" if groups.words else "#1f4e8c")
    lines = layout.geodesics(*points[edges.T]) if space == "disk" else points[edges]
    size, many = np.clip(400 / np.sqrt(len(table)), 2, 40), len(points) > _MOST_POINTS
    style = {"linewidths": min(1, size / 8), "alpha": 0.7, "zorder": 1, "rasterized": many}
    axes.add_collection(
        collections.LineCollection(list(lines), colors=colours[edges[:, 0]], **style)
    )
    shown = np.random.default_rng(0).permutation(len(table))  # No label hides all of another.
    x, y = points[shown].T
    axes.scatter(x, y, s=size, c=colours[shown], linewidths=0, rasterized=many)
    axes.set_aspect("equal")
    axes.set_axis_off()
    axes.set_title(textwrap.fill(f"{len(table):,} items. {note}", 110), fontsize=9)
    if groups.words:
        marks = [patches.Patch(color=colour) for colour in palette[: len(groups.words)]]
        legend = figure.legend(marks, [" "] * len(marks), loc="outside right center", frameon=False)
        for text, (name,) in zip(legend.get_texts(), groups.words, strict=True):
            text.set(text=printable(name[:40]), parse_math=False)
    if len(table) <= 2 * _MOST_LABELS:
        _label(axes, points[: len(table)], table.keys)
    return figure


def curves(history: Mapping[str, Sequence[float]]) -> Figure:
    """Each logged quantity by epoch."""
    if not history:
        raise ValueError("The run has no history: it was trained for no epoch.")
    figure = Figure((5 * len(history), 3.6), layout="constrained")
    for axes, (name, values) in zip(
        figure.subplots(1, len(history), squeeze=False)[0], history.items(), strict=True
    ):
        axes.plot(range(1, len(values) + 1), values, marker="o", markersize=4)
        axes.set(xlabel="epoch", ylabel=name)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def save(figure: Figure, path: PathLike) -> None:
    """Writes a figure in the format of the path's extension. In an SVG, labels stay text."""
    with (
        outputs.writing(path, outputs.PICTURE) as draft,
        mpl.rc_context({"svg.fonttype": "none"}),
    ):
        figure.savefig(draft, dpi=110)


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), dpi=110, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _label(axes: Any, points: np.ndarray, names: Iterable[str], size: int = 9) -> None:
    """Labels points in order, each on its first free side, and skips those that have none."""
    axes.figure.draw_without_rendering()
    axes.figure.set_layout_engine("none")
    taken: list[Any] = []
    frame = axes.figure.bbox
    for point, name in zip(points, names, strict=False):
        text = printable(name if len(name) <= 40 else name[:39] + "…")
        outward = 1 if point[0] >= 0 else -1
        for dx, dy in ((outward, 1), (outward, -1), (-outward, 1), (-outward, -1)):
            label = axes.annotate(
                text,
                point,
                (3 * dx, 2 * dy),
                textcoords="offset points",
                ha="left" if dx > 0 else "right",
                va="bottom" if dy > 0 else "top",
                fontsize=size,
                parse_math=False,
                bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.8},
            )
            with warnings.catch_warnings(action="ignore"):  # Saving warns of a missing glyph.
                box = label.get_window_extent().padded(2)
            if (
                frame.contains(*box.min)
                and frame.contains(*box.max)
                and not box.count_overlaps(taken)
            ):
                taken.append(box)
                break
            label.remove()
        if len(taken) == _MOST_LABELS:
            return
