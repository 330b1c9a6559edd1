"""Points for new items, fitted to their distances from known ones, which do not move."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.keys import as_key
from keras_hyperbolic.io.tables import Table, simplify
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.models.map import cells, reading, validation
from keras_hyperbolic.models.map.data import MapData
from keras_hyperbolic.models.map.sampler import affinities, kernel_scale
from keras_hyperbolic.vectors.table import Vectors

Known = dict[str, dict[int, float]]
"""For each new key, its distance from some rows."""

_FAR = 128
_STARTS = 3
_STEPS = 25
_BLOCK = 1 << 21


def embed(data: MapData, source: Any, format: str | None = None, **options: Any) -> Vectors:
    checks.one_of("format", format, (None, "vectors", "distances", "edges"))
    k = data.settings["neighbors"]
    far = np.random.default_rng(0).permutation(len(data.vectors))[:_FAR]
    found = _read(data, source, format, **options)
    if isinstance(found, dict):
        keys, (rows, lengths) = list(found), _padded(found, k)
    else:
        keys, vectors = found
        if vectors.shape[1] != (width := data.points.arrays["vectors"].shape[1]):
            raise ValueError(f"Expected vectors of {width} numbers. Received {vectors.shape[1]}.")
        if not (finite := np.isfinite(vectors).all(axis=1)).all():
            raise ValueError(f"{keys[finite.argmin()]!r} has a missing or infinite number.")
        rows, lengths = data.points.around(vectors, k, far)
    size = max(1, _BLOCK // (_STARTS * rows.shape[1] * data.vectors.vectors.shape[1]))
    parts = [
        _fit(data, rows[i : i + size], lengths[i : i + size]) for i in range(0, len(rows), size)
    ]
    return Vectors(keys, np.concatenate(parts), data.vectors.manifold, metric="distance")


def _read(
    data: MapData,
    source: Any,
    format: str | None,
    columns: Any = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Known | tuple[list[str], np.ndarray]:
    """Distances from known items, or keys and vectors."""
    index, asked = data.vectors.key_index, cells.column_names(columns)
    if isinstance(source, Mapping) and all(isinstance(x, Mapping) for x in source.values()):
        return {as_key(a): {index[b]: x for b, x in row.items()} for a, row in source.items()}
    format = format or ("vectors" if data.inputs is not None else None)
    if isinstance(source, list | tuple | np.ndarray) and np.isscalar(source[0]):
        source = np.atleast_2d(source)
    titles: list[str]
    with reading.opened(source, format, asked, encoding, sheet) as (table, format):
        if isinstance(table, np.ndarray):
            keys, titles, values = None, [], table.astype(float)
        elif not isinstance(table, Table):
            raise ValueError("Expected new vectors, or distances to known items. Received a tree.")
        elif format == "edges" or (format is None and not _names_items(table, data)):
            return _of_edges(data, *reading.edge_list(table, asked))
        else:
            are_items = format != "vectors"
            own = cells.column_names(None if are_items else data.settings["columns"])
            own = [x for x in own if x.isdecimal() or table.find([simplify(x)]) is not None]
            untitled = [0] * (are_items and (table.header or [""])[0] not in data.vectors)
            given = [*map(table.locate, asked or own)] or untitled * bool(table.header)
            values, titles, keys, _, _ = reading.numbers_of(table, given, are_items)
    keys = keys or validation.numbered(len(values))
    if format == "vectors":
        if any(titles) and any(data.titles) and titles != data.titles:
            if missing := [title for title in data.titles if title not in titles]:
                raise ValueError(
                    f"The new vectors have no column {missing[0]!r}, as the map's had."
                )
            values = values[:, [titles.index(title) for title in data.titles]]
        return keys, values
    if not any(titles) and values.shape[1] != len(data.vectors):
        raise ValueError(
            f"Expected a distance to each of {len(data.vectors):,} items, or a header."
        )
    rows = [index[title] for title in titles] if any(titles) else range(len(data.vectors))
    return {key: dict(zip(rows, row, strict=True)) for key, row in zip(keys, values, strict=True)}


def _names_items(table: Table, data: MapData) -> bool:
    return any(title in data.vectors for title in (table.header or [])[1:])


def _of_edges(data: MapData, ends: list[list[str]], lengths: np.ndarray) -> Known:
    known: Known = {}
    for a, b, length in zip(*ends, lengths, strict=True):
        if (a in data.vectors) == (b in data.vectors):
            raise ValueError(
                f"Expected one new item and one of the map's. Received {a!r} and {b!r}."
            )
        new, old = (b, a) if a in data.vectors else (a, b)
        known.setdefault(new, {})[data.vectors.key_index[old]] = length
    return known


def _padded(known: Known, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each new item's `k` nearest and an even sample of the rest, nearest first, and then NaN."""
    rows, lengths = np.zeros((len(known), k + _FAR), int), np.full((len(known), k + _FAR), np.nan)
    for i, (key, given) in enumerate(known.items()):
        pairs = sorted((length, row) for row, length in given.items() if not np.isnan(length))
        if not pairs or pairs[0][0] < 0 or np.isinf(pairs[-1][0]):
            raise ValueError(f"{key!r} needs distances to known items, finite and not negative.")
        pairs = pairs[:k] + pairs[k :: max(1, -(-(len(pairs) - k) // _FAR))]
        lengths[i, : len(pairs)], rows[i, : len(pairs)] = zip(*pairs, strict=True)
    return rows, lengths


def _fit(data: MapData, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Starts from each of the few nearest known points, and keeps the best fit."""
    table, space, known = data.vectors, data.vectors.manifold, ~np.isnan(lengths)
    others = map_point(lambda x: x[:, None], space.from_coordinates(table.vectors[rows]))
    scale = data.scales["items"]
    targets = np.nan_to_num(lengths)[:, None] / scale
    if data.settings["keep"] == "distances":
        weights = known[:, None] / (
            targets + 0.01 * np.nanmean(lengths, axis=1)[:, None, None] / scale + 1e-9
        )
    else:
        k = min(data.settings["neighbors"], len(table) // 2)
        weights = known[:, None] * np.pad(affinities(k), (0, rows.shape[1] - k))

    def residuals(features: np.ndarray) -> np.ndarray:
        found = np.asarray(space.distance(space.from_features(features[:, :, None]), others))
        if data.settings["keep"] == "distances":
            return weights * (found - targets)
        return np.sqrt(weights * np.log1p((found * kernel_scale(len(table))) ** 2))

    nearest = np.where(known, rows, rows[:, :1])[:, :_STARTS]
    features = np.asarray(space.to_features(table.vectors[nearest]), float)
    # Exactly on a known point, the distance from it has no gradient.
    features, costs = _least_squares(residuals, features + 1e-6 * np.cos(range(features.shape[-1])))
    best = features[np.arange(len(rows)), costs.argmin(axis=1)]
    return np.asarray(space.to_coordinates(space.from_features(best)))


def _least_squares(
    residuals: Callable[[np.ndarray], np.ndarray], x: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Levenberg and Marquardt's method, for each row by itself. Any space can be differenced."""
    now, damping, axes = residuals(x), np.full(x.shape[:-1], 0.1), np.eye(x.shape[-1])
    for _ in range(_STEPS):
        slopes = np.stack([(residuals(x + 1e-8 * axis) - now) / 1e-8 for axis in axes], axis=-2)
        normal = slopes @ slopes.swapaxes(-1, -2)
        normal += (damping * np.trace(normal, 0, -2, -1) / len(axes) + 1e-30)[
            ..., None, None
        ] * axes
        moved = x - np.linalg.solve(normal, slopes @ now[..., None])[..., 0]
        then = residuals(moved)
        better = np.sum(then**2, axis=-1) < np.sum(now**2, axis=-1)
        x, now = np.where(better[..., None], moved, x), np.where(better[..., None], then, now)
        damping = np.maximum(damping * np.where(better, 0.1, 8), 1e-12)
    return x, np.sum(now**2, axis=-1)
