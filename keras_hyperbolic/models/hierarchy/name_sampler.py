"""Adds the nodes' names to a hierarchy's batches, to train an encoder of names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.sampler import RankingSampler, Stack, below
from keras_hyperbolic.data.tokenizer import subwords

_PIECES = 24  # Subwords drawn from a name. Seeing only some of them makes the encoder general.
_NAMES, _RIVALS = 4, 32  # For each example.


def subword_hashes(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The names' subwords in a row, and how many each has. An id is a hash's rank, from 1."""
    import tensorflow as tf

    hashes = subwords(tf.constant([name.encode(errors="replace") for name in names], tf.string))
    return hashes.flat_values.numpy(), hashes.row_lengths().numpy()


def names_of(hierarchy: Hierarchy) -> list[str]:
    """Each node's own name: the last step of a path, a name column, its lemmas, or else its key."""
    return [" ".join(hierarchy.names.get(key) or [key]) for key in hierarchy.keys]


class NameSampler(RankingSampler):
    """Each name's `home` is its node's parent, or at times an inner node itself."""

    def __init__(self, inner: Any, hierarchy: Hierarchy) -> None:
        super().__init__(inner.seed, inner.steps_per_epoch, inner.chunk_steps)
        self._inner, self._parents = inner, np.flatnonzero(hierarchy.sizes > 1).astype(np.int32)
        hashes, self._lengths = subword_hashes(names_of(hierarchy))
        self._ids = 1 + np.unique(hashes, return_inverse=True)[1].astype(np.int32)
        self._starts = ragged.offsets(self._lengths)
        # What resembles an inner node's name most often belongs under that node.
        links = np.vstack([hierarchy.links, *[np.column_stack([self._parents] * 2)] * 2])
        self._links = links[self._lengths[links[:, 0]] > 0]
        if not len(self._links):
            raise ValueError("No node has a name with a letter or a digit for the encoder to read.")

    def shapes(self) -> dict[str, tuple[tuple[int | None, ...], str]]:
        widths = {"names": (_NAMES, _PIECES), "homes": (_NAMES,), "rivals": (_RIVALS,)}
        batch = self._inner.batch_size
        return self._inner.shapes() | {name: ((batch, *w), "int32") for name, w in widths.items()}

    def sample(self, rng: np.random.Generator, epoch: int, first: int, steps: int) -> list[Stack]:
        (stack,) = self._inner.sample(rng, epoch, first, steps)
        shape = steps, self._inner.batch_size
        links = rng.choice(self._links, (*shape, _NAMES))
        nodes = links[..., :1]
        pieces = self._starts[nodes] + below(rng, self._lengths[nodes], (*shape, _NAMES, _PIECES))
        rivals = rng.choice(self._parents, (*shape, _RIVALS))
        return [stack | {"names": self._ids[pieces], "homes": links[..., 1], "rivals": rivals}]
