"""Fast random draws, for the samplers."""

import functools
import threading
from collections.abc import Callable

import numpy as np


class UnigramTable:
    """Draws ids in proportion to their weights, from a table in which each fills its share."""

    def __init__(self, weights: np.ndarray, slots_per_id: int = 32) -> None:
        slots = min(max(len(weights) * slots_per_id, 1 << 16), 1 << 24)
        bounds = np.rint(np.cumsum(weights, dtype=float) * (slots / np.sum(weights, dtype=float)))
        ids = np.arange(len(weights), dtype=np.int32)
        self._table = np.repeat(ids, np.diff(bounds, prepend=0).astype(np.int64))

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return self._table[rng.integers(len(self._table), size=shape, dtype=np.int32)]


class Shuffle:
    """Items in a new seeded order for each epoch. Threads may share it."""

    def __init__(self, seed: int, size: int) -> None:
        self._seed, self._size = seed, size
        self._order = _kept(self._permutation)

    def take(self, epoch: int, start: int, stop: int) -> np.ndarray:
        """The items at some places of the epoch's order, which goes round."""
        return self._order(epoch)[np.arange(start, stop) % self._size]

    def _permutation(self, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([self._seed, 0, epoch])
        return rng.permutation(np.arange(self._size, dtype=np.int32))


class WeightedShuffle(Shuffle):
    """Items laid end to end, each as long as its weight, over an epoch of `examples`."""

    def __init__(self, seed: int, weights: np.ndarray, examples: int) -> None:
        super().__init__(seed, len(weights))
        self.scale = float(weights.sum()) / examples
        self._ends = _kept(lambda epoch: np.cumsum(weights[self._order(epoch)], dtype=float))

    def covering(self, epoch: int, start: int, size: int) -> tuple[np.ndarray, float]:
        """The items under `size` examples from `start`, and the weight of the first before that."""
        ends, low, high = self._ends(epoch), start * self.scale, (start + size) * self.scale
        first = min(int(ends.searchsorted(low, "right")), len(ends) - 1)
        last = max(int(ends.searchsorted(high)), first)
        return self._order(epoch)[first : last + 1], low - (ends[first - 1] if first else 0.0)


def uniform_integers(
    rng: np.random.Generator, limits: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """Integers under `limits`: several times faster than `rng.integers` with an array."""
    return (rng.random(shape) * limits).astype(np.int64)


def _kept(compute: Callable[[int], np.ndarray]) -> Callable[[int], np.ndarray]:
    """Computes an epoch's array once, however many threads ask for it."""
    cached, lock = functools.lru_cache(maxsize=2)(compute), threading.Lock()

    def get(epoch: int) -> np.ndarray:
        with lock:
            return cached(epoch)

    return get
