"""All that a run needs to place texts."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.placement.answers import paths
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.classes import USUAL, Tree
from keras_hyperbolic.placement.coding import training as coding
from keras_hyperbolic.placement.coding.coder import Coder, Fit
from keras_hyperbolic.placement.coding.evidence import Evidence as ClassEvidence
from keras_hyperbolic.placement.evidence import Evidence
from keras_hyperbolic.placement.features import Encoded, Features
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.ranker import Ranker
from keras_hyperbolic.placement.scorer import Scorer
from keras_hyperbolic.placement.scores import HeldOut
from keras_hyperbolic.placement.texts import Examples, Text, main_name, own_texts
from keras_hyperbolic.text.encoders.base import Coverage, traced
from keras_hyperbolic.text.encoders.simple import Subwords

log = logging.getLogger(__name__)


class Parents(NamedTuple):
    """What a taxonomy's own links have taught. Runs of 0.2.0 learned their examples so too."""

    head: Head
    scorer: Scorer


class Ranking(NamedTuple):
    nodes: np.ndarray
    """`[texts, k]`, the likeliest first. A probability of 0 marks a place that has no answer."""
    probabilities: np.ndarray
    coverage: Coverage


@dataclasses.dataclass
class Placer:
    """Places new concepts under `parents`, and codes records into classes by its `fit`."""

    hierarchy: Hierarchy
    examples: Examples
    features: Features
    parents: Parents | None = None
    fit: Fit | None = None
    seed: int = 0

    def rank(
        self, texts: Sequence[Text], k: int, inner: bool = False, depth: int = USUAL
    ) -> Ranking:
        """Each text's `k` likeliest nodes: its classes at a `depth`, or what the run learned."""
        by_parents, k = depth == USUAL and self.parents is not None, min(k, len(self.hierarchy))
        classes = self.classes(depth)
        if inner and not (classes & (self.hierarchy.sizes > 1)).any():
            raise ValueError("These classes are all leaves, so none is an inner node.")
        queries, coverage = self.features.read(texts, keep=False), self.features.covers(texts)
        belief = self.features.encoder.belief(coverage).numpy() * (queries.names != b"")
        graph, model = (self._ranking, self.ranker) if by_parents else (self._coding, self.coder)
        nodes, probabilities = np.zeros((len(texts), k), int), np.zeros((len(texts), k), np.float32)
        for block in queries.blocks(model.evidence.block):
            ones = np.ones(len(belief[block]), np.int32)
            found = graph(queries.take(block), belief[block], ones * inner > 0, ones * depth)
            probabilities[block], nodes[block] = tf.math.top_k(found, k)
        return Ranking(nodes, probabilities, coverage)

    def classes(self, depth: int) -> np.ndarray:
        """A mask of the nodes that may be answers."""
        if depth != USUAL:
            return self.tree.cut(depth)
        if self.parents is None:
            return self.coder.evidence.classes
        return np.isin(np.arange(len(self.hierarchy)), self.candidates.nodes)

    def held_out(self, depth: int = USUAL) -> HeldOut | None:
        """How the coder answered held-out examples, if it has any and is what answers."""
        if not self.examples or (depth == USUAL and self.parents is not None):
            return None
        return self.fitted().held_out.get(depth)

    def updated(self, hierarchy: Hierarchy, renamed: Mapping[str, str], new: Examples) -> "Placer":
        """The placer of a changed hierarchy, with `new` labels. Only new texts are encoded."""
        examples = self.examples.within(hierarchy, renamed).with_labels(new)
        if self.examples and not examples:
            raise ValueError("None of the examples' classes is left in the taxonomy. Train anew.")
        features = Features(self.features.encoder, dict(self.features.known))
        if isinstance(features.encoder, Subwords):
            features.encoder = Subwords([text.whole for text in own_texts(hierarchy, examples)])
        features.read(own_texts(hierarchy, examples))
        placer = Placer(hierarchy, examples, features, seed=self.seed)
        if not examples and self.parents is not None:
            nodes = placer.candidates.nodes[placer.candidates.filled]
            texts = features.read([placer.candidates.texts[node] for node in nodes])
            keys, (head, scorer) = [hierarchy.keys[node] for node in nodes], self.parents
            placer.parents = Parents(head.updated(keys, texts.whole_features, renamed), scorer)
        elif (
            hierarchy is self.hierarchy and self.fit and not coding.is_outgrown(self.fit, examples)
        ):
            before, after = self.examples.by_text(), examples.by_text()
            changed = np.flatnonzero([before.get(text) != keys for text, keys in after.items()])
            placer.evidence = ClassEvidence(placer.tree, examples, features, self.fit.fitted)
            labels = np.unique(self.tree.nodes(self.examples.keys))
            placer.fit = coding.corrected(self.fit, labels, placer.evidence, changed)
            log.info("Took in %d new or changed labels", len(changed))
            log.info("These scores are from before them. %s", placer.held_out())
        elif examples:
            log.info("%s", placer.fitted().held_out[USUAL])
        return placer

    def fitted(self, fresh: np.ndarray | None = None) -> Fit:
        if self.fit is None:
            self.fit = coding.fit(self.tree, self.evidence, self.features, self.seed, fresh)
        return self.fit

    @functools.cached_property
    def tree(self) -> Tree:
        return Tree(self.hierarchy)

    @functools.cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.hierarchy, self.examples)

    @functools.cached_property
    def ranker(self) -> Ranker:
        assert self.parents is not None
        evidence = Evidence(self.candidates, self.features.read(self.candidates.texts))
        return Ranker(self.candidates, evidence, *self.parents)

    @functools.cached_property
    def evidence(self) -> ClassEvidence:
        fitted = self.fit.fitted if self.fit else len(self.examples.by_text())
        return ClassEvidence(self.tree, self.examples, self.features, fitted)

    @functools.cached_property
    def coder(self) -> Coder:
        return Coder(self.tree, self.evidence, self.fitted())

    @functools.cached_property
    def labels(self) -> list[tuple[str, str, str]]:
        """Each node's key, name and path."""
        h = self.hierarchy
        return [(key, main_name(h, key), path) for key, path in zip(h.keys, paths(h), strict=True)]

    @functools.cached_property
    def _ranking(self) -> Callable[..., Tensor]:
        return self._traced(self.ranker)

    @functools.cached_property
    def _coding(self) -> Callable[..., Tensor]:
        return self._traced(self.coder)

    def _traced(self, model: Ranker | Coder) -> Callable[..., Tensor]:
        asked = (tf.TensorSpec([None], dtype) for dtype in (tf.float32, tf.bool, tf.int32))
        return traced(model.probabilities, Encoded.spec(self.features.encoder.width), *asked)
