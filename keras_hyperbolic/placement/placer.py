"""All that a run needs to place texts."""

import dataclasses
import functools
import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.placement.classes import USUAL, Tree
from keras_hyperbolic.placement.engine import Engine, Fit, answers
from keras_hyperbolic.placement.evidence import Evidence, Members
from keras_hyperbolic.placement.features import FEW, Encoded, Features
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.known import Known
from keras_hyperbolic.placement.precision import HeldOut, Records
from keras_hyperbolic.placement.texts import Examples, Text, own_texts
from keras_hyperbolic.placement.training import Trainer
from keras_hyperbolic.text.encoders.base import Coverage
from keras_hyperbolic.text.encoders.simple import Custom, Function, Subwords

log = logging.getLogger(__name__)

_GROWTH = 1.25  # Once the examples have grown by this factor, all is fitted again.


class Ranking(NamedTuple):
    nodes: np.ndarray
    """`[texts, k]`, the likeliest first. A probability of 0 marks a place that has no answer."""
    probabilities: np.ndarray
    records: Records
    coverage: Coverage
    queries: Encoded


@dataclasses.dataclass
class Placer:
    """Learns the classes of its `examples`, or if it has none, the parents of its nodes.

    Each part is made when it is first needed, unless it has been set from a stored run.

    Attributes:
        tuned: The texts that the encoder was fine-tuned on, which cannot be held out.
        head: What gives any text a point. Runs of earlier releases have none.
    """

    hierarchy: Hierarchy
    examples: Examples
    features: Features
    seed: int = 0
    tuned: frozenset[Text] = frozenset()
    head: Head | None = None

    def rank(
        self, texts: Sequence[Text], k: int, inner: bool = False, depth: int = USUAL
    ) -> Ranking:
        """Each text's `k` likeliest nodes: its classes at a `depth`, or what the run learned."""
        if inner and not (self.classes(depth) & (self.hierarchy.sizes > 1)).any():
            raise ValueError("These classes are all leaves, so none is an inner node.")
        engine = self.engine if depth == USUAL else self.coder
        queries, coverage = self.features.read(texts), self.features.covers(texts)
        belief = self.features.encoder.belief(coverage).numpy() * (queries.names != b"")
        size, k = len(texts), min(checks.integer("k", k), len(self.hierarchy))
        nodes, probabilities = np.zeros((size, k), int), np.zeros((size, k), np.float32)
        nearness = np.zeros(size, np.float32)
        for block in queries.blocks(engine.evidence.block):
            ones = np.ones(len(belief[block]), np.int32)
            asked = queries.take(block), belief[block], ones * inner > 0, ones * depth
            found, nearness[block] = engine.graph(*asked)
            probabilities[block], nodes[block] = tf.math.top_k(found, k)
        return Ranking(
            nodes, probabilities, Records(probabilities[:, 0], nearness), coverage, queries
        )

    def points(self, texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        """The head's point for each text, and whether the encoder reads that text."""
        assert self.head is not None
        read = ~self.features.covers(texts).unread & np.array([bool(x.name) for x in texts], bool)
        return self.head(self.features.of(texts, len(texts) > FEW)).numpy(), read

    def name_features(self) -> np.ndarray:
        return self.known.features[self.known.rows(Text(x[1]) for x in self.tree.labels)]

    def classes(self, depth: int) -> np.ndarray:
        """A mask of the nodes that may be answers."""
        return answers(self.tree, self.members) if depth == USUAL else self.tree.cut(depth)

    def held_out(self, depth: int = USUAL) -> HeldOut | None:
        return self.fit.held_out.get(depth) if self.examples else None

    def updated(self, hierarchy: Hierarchy, renamed: Mapping[str, str], new: Examples) -> "Placer":
        """The placer of a changed hierarchy, with `new` labels. Only new texts are read."""
        examples = self.examples.within(hierarchy, renamed).with_labels(new)
        if self.examples and not examples:
            raise ValueError("None of the examples' classes is left in the taxonomy. Train anew.")
        features, texts = Features(self.features.encoder), own_texts(hierarchy, examples)
        if isinstance(features.encoder, Subwords):
            added = set(texts).difference(self.known.texts)
            features.encoder = Subwords([text.whole for text in added], features.encoder.hashes)
        placer = Placer(hierarchy, examples, features, self.seed, self.tuned, self.head)
        placer.known = Known.of(texts, features, self.known)
        before, after = self.examples.by_text(), examples.by_text()
        if not examples:
            placer.fit = placer.trainer().solved_again(self.fit)
        elif before and hierarchy is self.hierarchy and len(after) <= _GROWTH * self.fit.fitted:
            changed = np.flatnonzero([before.get(text) != keys for text, keys in after.items()])
            placer.fit = self.fit  # The evidence weighs its subwords as it did then.
            placer.fit = placer.trainer().corrected(self.fit, self.members.labels, changed)
            log.info(
                "Took in %d new or changed labels. These scores are from before:", len(changed)
            )
        if held_out := placer.held_out():
            log.info("%s", held_out)
        return placer

    def without_examples(self) -> "Placer":
        placer = Placer(self.hierarchy, Examples(), self.features, self.seed, head=self.head)
        texts = own_texts(self.hierarchy, placer.examples)
        placer.known = Known.of(texts, self.features, self.known)
        return placer

    def use(self, function: Function) -> None:
        """Takes the function of a loaded run, if it gives the features that the run has."""
        if not isinstance(self.features.encoder, Custom):
            raise ValueError("This run has an encoder of its own, and takes no function.")
        encoder, texts = Custom(function), self.members.texts[:8]
        found = Features(encoder).of(texts)
        stored = self.features.of(texts) if self.features.given else self.known.encoded(texts)[3]
        if found.shape != stored.shape or not np.allclose(found, stored, atol=0.01):
            raise ValueError("This function gives other features than the run was trained with.")
        self.features.encoder = encoder

    def trainer(self) -> Trainer:
        rng = np.random.default_rng(self.seed)
        return Trainer(self.tree, self.members, self.evidence, self.known, rng)

    @functools.cached_property
    def tree(self) -> Tree:
        return Tree(self.hierarchy)

    @functools.cached_property
    def known(self) -> Known:
        return Known.of(own_texts(self.hierarchy, self.examples), self.features)

    @functools.cached_property
    def members(self) -> Members:
        if self.examples:
            return Members.of_classes(self.tree, self.examples)
        return Members.of_parents(self.tree)

    @functools.cached_property
    def evidence(self) -> Evidence:
        counted = self.fit.fitted if "fit" in vars(self) else len(self.members.texts)
        return Evidence(self.tree, self.members, self.known, counted)

    @functools.cached_property
    def fit(self) -> Fit:
        trainer, texts = self.trainer(), self.members.texts
        log.info("Learning from the %s", "examples" if self.examples else "taxonomy's links")
        fresh = np.array([text not in self.tuned for text in texts])
        fair = np.array([text not in self.examples.chosen for text in texts])
        return trainer.fit(self.features, fresh | ~fresh.any(), fair & fresh)

    @functools.cached_property
    def engine(self) -> Engine:
        return Engine(self.tree, self.members, self.evidence, self.fit)

    @functools.cached_property
    def coder(self) -> Engine:
        """What codes records. With no examples, that goes by the classes' own texts."""
        if self.examples:
            return self.engine
        nobody = Members.of_classes(self.tree, self.examples)
        return Engine(self.tree, nobody, Evidence(self.tree, nobody, self.known, 0), Fit())
