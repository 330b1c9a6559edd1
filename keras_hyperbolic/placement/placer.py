"""All that a run needs to place texts."""

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import keras
import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.manifolds.base import get_manifold
from keras_hyperbolic.placement.answers import Placement, paths
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.evidence import Evidence
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.ranker import Ranker
from keras_hyperbolic.placement.scorer import Scorer
from keras_hyperbolic.placement.text_encoder import (
    Encoded,
    TextEncoder,
    import_keras_hub,
)
from keras_hyperbolic.placement.texts import Examples, Text, spelled_out
from keras_hyperbolic.runs.folder import reporting_damage


@dataclasses.dataclass(frozen=True)
class Placer:
    """A trained head and scorer, with the encoder and the `known` texts that they rest on."""

    candidates: Candidates
    known: Encoded
    encoder: TextEncoder
    head: Head
    scorer: Scorer
    evidence: Evidence | None = None
    """That of the candidates, if training has built it already."""

    def place(self, texts: Sequence[Text], k: int, inner: bool = False) -> list[list[Placement]]:
        """Each text's `k` likeliest candidates. An empty text has none."""
        if inner and self.ranker.leaves.numpy().all():
            raise ValueError("This run's classes are all leaves, so none is an inner node.")
        queries, block, found = self.encoder.read(texts), self.ranker.evidence.block, []
        for at in range(0, len(texts), block):
            part = queries.take(slice(at, at + block))
            ranked = self.ranker.best(
                part, np.full(len(part.names), inner), min(k, len(self.candidates))
            )
            for best, probabilities in zip(*(x.numpy().tolist() for x in ranked), strict=True):
                pairs = zip(best, probabilities, strict=True)
                found.append([Placement._make((*self.labels[i], p)) for i, p in pairs if p > 0])
        return found

    def updated(self, hierarchy: Hierarchy, renamed: Mapping[str, str]) -> "Placer":
        """The placer of a changed hierarchy. Only new and changed texts are encoded.

        Nothing is trained: the evidence is that of the new tree, and the head keeps its rows.
        """
        examples = self.candidates.examples.within(hierarchy, renamed)
        if self.candidates.examples and not examples:
            raise ValueError("None of the examples' classes is left in the taxonomy. Train anew.")
        candidates = Candidates(hierarchy, examples)
        seen = dict(zip(spelled_out(self.candidates.texts), self._features, strict=True))
        known = self.encoder.read(candidates.texts, seen)
        nodes = candidates.nodes[candidates.filled]
        head = self.head.updated(
            [hierarchy.keys[n] for n in nodes], known.whole_features[nodes], renamed
        )
        return Placer(candidates, known, self.encoder, head, self.scorer)

    @functools.cached_property
    def ranker(self) -> Ranker:
        evidence = self.evidence or Evidence(self.candidates, self.known)
        return Ranker(self.candidates, evidence, self.head, self.scorer)

    @functools.cached_property
    def labels(self) -> list[tuple[str, str, str]]:
        """Each candidate's key, name and path."""
        c, found = self.candidates, paths(self.candidates.hierarchy)
        return [(c.hierarchy.keys[node], c.texts[node].name, found[node]) for node in c.nodes]

    @property
    def variables(self) -> list[keras.Variable]:
        return [*self.encoder.embedder.variables, *self.head.variables, *self.scorer.variables]

    def save_arrays(self, path: Path) -> None:
        """Writes all but the encoder."""
        described = {
            "examples": dataclasses.asdict(self.candidates.examples),
            "head": {"keys": list(self.head.keys), "dim": self.head.dim},
            "kinds": list(self.scorer.kinds),
        }
        # A text with no description is its name, and is stored once.
        texts = np.array(spelled_out(self.candidates.texts), object)
        _, first, rows = np.unique(texts, return_index=True, return_inverse=True)
        weights = {
            f"{part}.{weight.name}": weight.numpy()
            for part, model in (("head", self.head), ("scorer", self.scorer))
            for weight in model.weights
        }
        text = np.frombuffer(json.dumps(described).encode(), np.uint8)
        arrays = {"json": text, "features": self._features[first], "rows": rows}
        np.savez(path, allow_pickle=False, **arrays, **weights)

    @classmethod
    def load(cls, encoder: Path, arrays: Path, hierarchy: Hierarchy, geometry: str) -> "Placer":
        import_keras_hub()
        with reporting_damage(encoder):
            text_encoder = TextEncoder.load(encoder)
        with reporting_damage(arrays), np.load(arrays, allow_pickle=False) as stored:
            described = json.loads(stored["json"].tobytes())
            texts, keys = described["examples"].values()
            examples = Examples(tuple(Text(*text) for text in texts), tuple(keys))
            candidates = Candidates(hierarchy, examples)
            known = Encoded.of(candidates.texts, stored["features"][stored["rows"]])
            manifold = get_manifold(geometry)
            head = Head(width=text_encoder.width, manifold=manifold, **described["head"])
            scorer = Scorer(described["kinds"])
            for part, model in (("head", head), ("scorer", scorer)):
                model.set_weights([stored[f"{part}.{weight.name}"] for weight in model.weights])
        return cls(candidates, known, text_encoder, head, scorer)

    @property
    def _features(self) -> np.ndarray:
        return np.concatenate([self.known.name_features, self.known.whole_features])
