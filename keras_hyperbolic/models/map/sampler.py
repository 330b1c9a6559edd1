"""Batches of items, each with some of its nearest and with others drawn at random."""

from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic._utils.typing import Shape
from keras_hyperbolic.data.sampler import LANES, Arrays, Draw, Sampler
from keras_hyperbolic.models.map import start
from keras_hyperbolic.models.map.items import Items
from keras_hyperbolic.models.map.settings import MapSettings

if TYPE_CHECKING:
    import tensorflow as tf

_GROUP = 64
_ITEMS_FOR_A_GROUP = 640
_FEWEST_TO_HOLD_OUT = 100  # With fewer items, every pair is needed to fix the points.
_WINDOW = 1024


def held_out(a: np.ndarray, b: np.ndarray, size: int, share: float) -> np.ndarray:
    """Which pairs of rows are never drawn at random. A hash decides, so no list is kept."""
    a, b = (x.astype(np.uint32) * np.uint32(0x9E3779B1) + np.uint32(0x7F4A7C15) for x in (a, b))
    mixed = (a ^ (a >> 15) | 1) * (b ^ (b >> 15) | 1)
    return mixed < int(share * 2**32) * (size >= _FEWEST_TO_HOLD_OUT)


def affinities(k: int) -> np.ndarray:
    """How much each of an item's `k` nearest attracts it, by rank. They add up to 1."""
    shares = (0.4 * k + np.arange(k)) ** -4.0
    return shares / shares.sum()


def kernel_scale(size: int) -> float:
    """The factor on distances under which a map of neighbours fills the disk, whatever its size."""
    return size**0.5 / 5


class MapSampler(Sampler):
    """An example is a group of `anchors`, some `near` items for each, and `others` for them all.

    A batch grows with the input, so that the same number of steps suits any size.
    """

    _each: int
    """How many of its nearest an anchor has in one batch."""

    def __init__(self, items: Items, settings: MapSettings) -> None:
        self.items, self.settings = items, settings
        self.nearest, self.lengths = items.nearest(settings.neighbors)
        self.group = 2 * int(np.clip(len(items) // 16, 4, _GROUP // 2))
        groups = LANES * max(2, round(len(items) / _ITEMS_FOR_A_GROUP / LANES))
        super().__init__(settings.seed, groups, settings.steps, 256 // groups)

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        return {
            "anchors": ((self.group,), "int32"),
            "near": ((self.group, self._each), "int32"),
            "others": ((self.group,), "int32"),
            "weights": ((self.group, self._each + self.group), "float32"),
        }

    def _ranks(self, draw: Draw, shares: np.ndarray) -> np.ndarray:
        """For each anchor, ranks among its nearest at even intervals of their `shares`."""
        places = draw.rng.random((draw.size, self.group, 1)) + np.arange(self._each)
        return np.searchsorted(shares.cumsum()[:-1], places / self._each)

    def _drawn(self, anchors: np.ndarray, others: np.ndarray) -> np.ndarray:
        a, b = anchors[:, :, None], others[:, None, :]
        return (a != b) & ~held_out(a, b, len(self.items), self.settings.holdout)

    def _progress(self, draw: Draw) -> float:
        """From 0 in the first epoch to 1 in the last, and in any after it."""
        return min(1.0, (draw.epoch + 1) / max(self.settings.epochs, 1))


class DistanceSampler(MapSampler):
    """Weights each pair's error by the inverse of its distance, as distortion does."""

    _each = 2

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        return super().shapes() | {"distances": super().shapes()["weights"]}

    def sample(self, draw: Draw) -> Arrays:
        anchors = draw.rng.integers(len(self.items), size=(draw.size, self.group))
        others = draw.rng.choice(self.items.sources, anchors.shape)
        at = anchors[..., None], self._ranks(draw, affinities(self.nearest.shape[1]))
        far = self.items.between(others, anchors).swapaxes(1, 2)
        distances = np.concatenate([self.lengths[at], far], axis=-1, dtype=np.float32)
        distances /= self.items.landmarks[2]
        # The very nearest pairs would drown the rest, so they count fully only towards the end.
        floor = 0.1 * 0.03 ** self._progress(draw)
        weights = 1 / (distances + floor)
        weights[..., : self._each] *= 0.008 / self._each
        weights[..., self._each :] *= self._drawn(anchors, others) / np.float32(self.group)
        unknown = np.isnan(distances)
        weights[unknown] = distances[unknown] = 0
        ids = {"anchors": anchors, "near": self.nearest[at], "others": others}
        return ids | {"weights": weights, "distances": distances}


class NeighborSampler(MapSampler):
    """t-SNE's forces, with the repulsion sampled (Damrich et al. 2023).

    Most of the repulsion comes from nearby, which random pairs seldom are. So the anchors and half
    of the others come from one window of a local order, and the weights make up for that.
    """

    _each = 6

    def __init__(self, items: Items, settings: MapSettings) -> None:
        super().__init__(items, settings)
        self.order = start.local_order(items, self.nearest)

    def sample(self, draw: Draw) -> Arrays:
        size, half = len(self.items), self.group // 2
        window, first = min(_WINDOW, size // 2), draw.rng.integers(size, size=(draw.size, 1))

        def among(low: int, high: int, count: int) -> np.ndarray:
            return self.order[(first + draw.rng.integers(low, high, (draw.size, count))) % size]

        anchors = among(0, window, self.group)
        others = np.hstack([among(0, window, half), among(window, size, half)])
        at = anchors[..., None], self._ranks(draw, affinities(self.nearest.shape[1]))
        # Weak repulsion at first lets clusters pass through each other, as in t-SNE.
        repulsion = 8 ** min(0, 2 * self._progress(draw) - 1.2) / min(35, size**0.5 / 2)
        stands_for = np.repeat(np.array([window, size - window], np.float32), half) * (
            repulsion / half
        )
        near, far = np.isfinite(self.lengths[at]), self._drawn(anchors, others)
        weights = np.concatenate([near / self._each, far * stands_for], axis=-1, dtype=np.float32)
        return {"anchors": anchors, "near": self.nearest[at], "others": others, "weights": weights}


def sampler_for(items: Items, settings: MapSettings) -> MapSampler:
    keep = settings.keep or items.usually_kept
    return (DistanceSampler if keep == "distances" else NeighborSampler)(items, settings)


def map_dataset(
    items: Items,
    *,
    keep: str | None = MapSettings.keep,
    neighbors: int = MapSettings.neighbors,
    holdout: float = MapSettings.holdout,
    epochs: int = MapSettings.epochs,
    steps: int = MapSettings.steps,
    seed: int = MapSettings.seed,
) -> "tf.data.Dataset":
    """Builds the batches on which `kh.models.build_map_model` is fitted.

    Args:
        items: What `kh.data.read_items` returns.
        keep: `"distances"` or `"neighbors"`, as for the model.
        neighbors: How many of each item's nearest are drawn beside the random pairs.
        holdout: The share of the pairs that is never drawn at random. Under 100 items, none is.
        epochs: How many epochs `fit` will run. The pairs' weights change over them.
        steps: The number of batches in an epoch.
        seed: With the step, this fixes every batch.

    Returns:
        A dataset of dicts, which hold the targets too.
    """
    return sampler_for(items, MapSettings.of(locals())).dataset()
