"""How well points keep the distances and the neighbours of their items."""

from collections.abc import Iterator, Mapping

import numpy as np

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.models.map.items import Items
from keras_hyperbolic.models.map.sampler import held_out
from keras_hyperbolic.vectors.table import Vectors

NEAREST = 10
_QUERIES = 1024
_FITTED_ON = 128
_BLOCK = 1 << 22


def scale_of(items: Items, table: Vectors) -> float:
    """The factor on the table's distances with the least distortion: a weighted median."""
    ratios = np.sort(
        np.concatenate(
            [
                found[true > 0] / true[true > 0]
                for _, true, found in _measured(items, table, items.sources[-_FITTED_ON:])
            ]
        )
    )
    # Near copies have huge ratios, and would decide the scale of a map that keeps neighbours.
    weights = np.minimum(ratios, 10 * np.median(ratios)).cumsum()
    return 1 / float(ratios[np.searchsorted(weights, weights[-1] / 2)] or 1)


def score(items: Items, table: Vectors, scale: float, settings: Mapping) -> Scores:
    """Measures from a sample of the items to all of them. `table` has the items' order."""
    k = min(NEAREST, len(items) // 2)
    near = items.nearest(settings["neighbors"])[0]
    sums, counts, kept = np.zeros(2), np.zeros(2), []
    for rows, true, found in _measured(items, table, items.sources[:_QUERIES]):
        a, b = np.nonzero(
            held_out(rows[:, None], np.arange(len(items)), len(items), settings["holdout"])
        )
        # An item's nearest are always trained on.
        unseen = (near[rows[a]] != b[:, None]).all(axis=1) & (near[b] != rows[a, None]).all(axis=1)
        errors = np.abs(scale * found / np.where(true > 0, true, np.nan) - 1)
        for i, some in enumerate((errors, errors[a[unseen], b[unseen]])):
            sums[i], counts[i] = sums[i] + np.nansum(some), counts[i] + np.isfinite(some).sum()
        unknown = np.isnan(true)
        unknown[np.arange(len(rows)), rows] = True
        true[unknown] = found[unknown] = np.inf
        chosen = np.take_along_axis(true, np.argpartition(found, k - 1)[:, :k], 1)
        # One that ties with the k-th nearest is as right as that one.
        kept.append(chosen <= np.partition(true, k - 1)[:, k - 1 : k] * (1 + 1e-9))
    return {
        "distortion": float(sums[0] / counts[0]),
        "held_out_distortion": float(sums[1] / counts[1]) if counts[1] else None,
        "neighbors_kept": float(np.concatenate(kept).mean()),
    }


def _measured(
    items: Items, table: Vectors, sources: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Some of `sources` at a time, with their true and their mapped distances to all."""
    space, everyone = table.manifold, np.arange(len(items))
    points = space.from_coordinates(table.vectors)
    size = max(1, _BLOCK // table.vectors.size)
    for rows in np.split(sources, range(size, len(sources), size)):
        found = space.pairwise_distance(space.from_coordinates(table.vectors[rows]), points)
        yield rows, items.between(rows, everyone).astype(float), np.array(found, float)
