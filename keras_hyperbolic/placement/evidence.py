"""What speaks for each candidate: how like a query it is, and its members and kin are."""

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.features import Encoded
from keras_hyperbolic.placement.scorer import Findings
from keras_hyperbolic.placement.sparse_matrix import Sparse
from keras_hyperbolic.placement.spelling import Likeness, Spelling
from keras_hyperbolic.text.lookup import constant

_SHARPNESS = 20.0  # Of a soft maximum of similarities.
_PAIRS = 1 << 18  # Compared at once.


class Evidence(tf.Module):
    """Compares queries with the `known` texts of a taxonomy. It has nothing to train."""

    def __init__(self, candidates: Candidates, known: Encoded) -> None:
        super().__init__()
        self.block = int(np.clip(_PAIRS // len(candidates.texts), 1, 128))
        self.nodes = constant(candidates.nodes)
        self.names, self.wholes = constant(known.name_features), constant(known.whole_features)
        # The mean cosine of two texts, which differs by encoder. Cosines are rescaled from it.
        self.typical = min(float(np.square(known.whole_features.mean(axis=0)).sum()), 0.95)
        self.spelling = Spelling(tf.constant(known.names))
        self.members, self.namesakes = map(Sparse.of, (candidates.members, candidates.namesakes))
        self.ancestors = Sparse.of(candidates.ancestors)
        self.descendants = Sparse.of(candidates.descendants)
        self.parents = Sparse.of(candidates.links[candidates.nodes])
        self.children = Sparse.of(candidates.links.T)
        # Traced once, for training, placing and serving alike.
        inputs = [
            Encoded.spec(known.name_features.shape[1]),
            tf.TensorSpec([len(candidates.texts), None]),
        ]
        self.find = tf.function(self._find, inputs, autograph=False)
        self._kinds: tuple[str, ...] = ()

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of what `find` returns for each pair."""
        self.find.get_concrete_function()
        return self._kinds

    def _find(self, queries: Encoded, visible: Tensor) -> Findings:
        """`visible` is `[texts, queries]`, with 0 where a text is kept from a query."""
        spelled = self.spelling(queries.names, queries.descriptions)
        alike = {
            "name": self._cosines(self.names, queries.name_features),
            "whole": self._cosines(self.wholes, queries.whole_features),
            "name in whole": self._cosines(self.names, queries.whole_features),
            "spelling": spelled.name,
        }
        words = {"first word": spelled.first_word, "last word": spelled.last_word}
        count = self.members @ visible
        pairs = self._of_names(spelled, visible, count) | self._of_shape(count, visible)
        pairs |= {kind: self._own(similarity) for kind, similarity in alike.items()}
        for kind, similarity in (alike | words).items():
            pairs |= self._of_members(kind, similarity, visible, count)
        for kind in ("whole", "spelling"):
            pairs |= self._of_kin(kind, alike[kind], visible)
        self._kinds = tuple(pairs)
        nearest = [tf.reduce_max(similarity * visible, axis=0) for similarity in alike.values()]
        stacked = tf.stack([tf.transpose(values) for values in pairs.values()], axis=1)
        return Findings(stacked, tf.stack(nearest, axis=1))

    def _cosines(self, known: Tensor, queries: Tensor) -> Tensor:
        cosines = (tf.matmul(known, queries, transpose_b=True) - self.typical) / (1 - self.typical)
        return tf.maximum(cosines, -1.0)

    def _own(self, of_texts: Tensor) -> Tensor:
        return tf.gather(of_texts, self.nodes)

    def _of_members(
        self, kind: str, similarity: Tensor, visible: Tensor, count: Tensor
    ) -> dict[str, Tensor]:
        """A candidate with no members stands for them itself."""
        mean = (self.members @ (similarity * visible)) / tf.maximum(count, 1)
        best = _soft_log(self.members @ (_soft_exp(similarity) * visible))
        own = self._own(similarity)
        return {
            f"{kind}, members' mean": tf.where(count > 0, mean, own),
            f"{kind}, best member": tf.where(count > 0, best, own),
        }

    def _of_kin(self, kind: str, similarity: Tensor, visible: Tensor) -> dict[str, Tensor]:
        terms = _soft_exp(similarity) * visible
        kin = {
            "ancestor": self.ancestors @ terms,
            "descendant": self.descendants @ terms,
            "sibling": self.parents @ (self.children @ terms),
        }
        own = self._own(terms)
        return {f"{kind}, best {who}": _soft_log(sums + own) for who, sums in kin.items()}

    def _of_names(self, spelled: Likeness, visible: Tensor, count: Tensor) -> dict[str, Tensor]:
        """Whether the candidate's name is in the query, and whether that is its members' habit."""
        in_name, in_description = self._own(spelled.in_name), self._own(spelled.in_description)
        whole_in_name = tf.square(tf.square(in_name))
        habit = (self.namesakes @ visible + 0.25) / (count + 1)
        return {
            "partly in name": in_name,
            "in name": whole_in_name,
            "ends name": whole_in_name * self._own(spelled.last_word),
            "partly in description": in_description,
            "in description": tf.square(in_description) * in_description,
            "habit": habit,
            "habit kept": habit * whole_in_name,
        }

    def _of_shape(self, count: Tensor, visible: Tensor) -> dict[str, Tensor]:
        return {
            "members": tf.math.log1p(count),
            "has members": tf.sign(count),
            "depth": tf.math.log1p(self.ancestors @ visible),
        }


def _soft_exp(similarity: Tensor) -> Tensor:
    return tf.exp(_SHARPNESS * (similarity - 1))


def _soft_log(sums: Tensor) -> Tensor:
    return 1 + tf.math.log(sums + 1e-18) / _SHARPNESS
