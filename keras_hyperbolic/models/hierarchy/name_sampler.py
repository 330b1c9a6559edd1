"""Adds the nodes' names to a hierarchy's batches, to train an encoder of names."""

from collections.abc import Sequence

import numpy as np

from keras_hyperbolic._typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.drawing import uniform_integers
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.sampler import Arrays, Draw, RankingSampler, Sampler
from keras_hyperbolic.data.tokenizer import subwords, tokenize
from keras_hyperbolic.placement.texts import SYNSET

_PIECES = 24  # Subwords drawn from a name. Seeing only some of them makes the encoder general.
_NAMES, _NEGATIVES = 4, 32  # For each example.


def subword_hashes(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The names' subwords in a row, and how many each has. An id is a hash's rank, from 1."""
    import tensorflow as tf

    texts = tf.constant([name.encode(errors="replace") for name in names], tf.string)
    hashes = subwords(tokenize(texts))
    return hashes.flat_values.numpy(), hashes.row_lengths().numpy()


def names_of(hierarchy: Hierarchy) -> list[str]:
    """Each node's main name, or WordNet's lemmas, or else its key. Synonyms are not read."""
    names = ((key, hierarchy.names.get(key) or [key]) for key in hierarchy.keys)
    return [" ".join(found) if SYNSET.fullmatch(key) else found[0] for key, found in names]


class NameSampler(RankingSampler):
    """A name's positive is its node's parent, or at times an inner node itself."""

    def __init__(self, inner: Sampler, hierarchy: Hierarchy) -> None:
        super().__init__(inner.seed, inner.rows, inner.steps_per_epoch, inner.chunk_steps)
        self._inner, self._parents = inner, np.flatnonzero(hierarchy.sizes > 1).astype(np.int32)
        hashes, self._lengths = subword_hashes(names_of(hierarchy))
        self._ids = 1 + np.unique(hashes, return_inverse=True)[1].astype(np.int32)
        self._starts = ragged.offsets(self._lengths)
        # What resembles an inner node's name most often belongs under that node.
        links = np.vstack([hierarchy.links, *[np.column_stack([self._parents] * 2)] * 2])
        self._links = links[self._lengths[links[:, 0]] > 0]
        if not len(self._links):
            raise ValueError("No node has a name with a letter or a digit for the encoder to read.")

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        return self._inner.shapes() | {
            "names": ((_NAMES, _PIECES), "int32"),
            "name_positives": ((_NAMES,), "int32"),
            "name_negatives": ((_NEGATIVES,), "int32"),
        }

    def sample(self, draw: Draw) -> Arrays:
        links = draw.rng.choice(self._links, (draw.size, _NAMES))
        nodes = links[..., :1]
        pieces = uniform_integers(draw.rng, self._lengths[nodes], (draw.size, _NAMES, _PIECES))
        return self._inner.sample(draw) | {
            "names": self._ids[self._starts[nodes] + pieces],
            "name_positives": links[..., 1],
            "name_negatives": draw.rng.choice(self._parents, (draw.size, _NEGATIVES)),
        }
