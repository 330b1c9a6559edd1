"""From a hierarchy to a run."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from keras_hyperbolic import data, evaluation
from keras_hyperbolic._utils import atomic, checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.sampler import Sampler
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.manifolds.learning import frozen
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.models.hierarchy.reading import Source, read
from keras_hyperbolic.models.hierarchy.run import HierarchyRun
from keras_hyperbolic.models.hierarchy.sampler import HierarchySampler
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.placement.examples import read_examples, records_in
from keras_hyperbolic.placement.stored import StoredPlacer
from keras_hyperbolic.placement.texts import Examples, node_texts, own_texts
from keras_hyperbolic.training.documenting import documented
from keras_hyperbolic.training.recipe import Recipe, SearchSpace, digest
from keras_hyperbolic.training.train import train

if TYPE_CHECKING:
    from keras_hyperbolic.models.ranking import RankingModel


class HierarchyRecipe(Recipe[HierarchySettings, HierarchyRun]):
    """a taxonomy, an ontology, WordNet or a graph"""

    run_type = HierarchyRun
    settings_type = HierarchySettings
    objective = ("val_map", "max")
    merge_steps = 128
    tuning_defaults: ClassVar = {"holdout": 0.1}

    def __init__(self, source: Source, settings: HierarchySettings) -> None:
        hierarchy = read(source, settings)
        if isinstance(source, data.Hierarchy):
            settings = settings._as_read(undirected=not source.directed, closure=source.closed)
        self.settings = settings
        self.hierarchy, self.held_out = hierarchy, np.zeros((0, 2), np.int32)
        if settings.holdout:
            self.hierarchy, self.held_out = hierarchy.split(settings.holdout, settings.seed)
        self.examples, self._encoder = Examples(), None
        if settings.encoder == "table":
            return
        columns, encoding = settings.example_columns, settings.encoding
        if settings.examples:
            self.examples = read_examples(settings.examples, hierarchy, columns, encoding)
        else:
            self.examples = records_in(source, hierarchy, columns, encoding, settings.sheet)
        from keras_hyperbolic.text.encoders import loading

        # Loaded now, so that a wrong name is told before any training.
        texts = own_texts(self.hierarchy, self.examples)
        self._encoder = loading.load(settings.encoder, [text.whole for text in texts])

    def build(self) -> "RankingModel":
        from keras_hyperbolic.models.hierarchy.model import build_hierarchy_model

        return self.settings.call(build_hierarchy_model, self.hierarchy, encoder=None)

    def sampler(self) -> Sampler:
        return HierarchySampler(self.hierarchy, self.settings)

    def fingerprint(self) -> Config:
        h = self.hierarchy
        facts = {"the input": h.summary(), "the input's hash": digest(h.keys, h.edges, h.weights)}
        if self.examples or self.settings.encoder not in ("table", "text"):
            facts["the texts' hash"] = digest(node_texts(h), self.examples)
        return facts

    @property
    def radius_cap(self) -> float:
        s = self.settings
        if s.optimizer == "riemannian-sgd":
            return 12.2  # It stops at a norm of 1 - 1e-5.
        # In the plane, a large tree's leaves are meant to lie at the cap.
        return math.inf if s.planar and s.learning_rate is None else super().radius_cap

    def collect(self, model: "RankingModel") -> HierarchyData:
        s, placer = self.settings, None
        if self._encoder is not None:
            from keras_hyperbolic.placement import head
            from keras_hyperbolic.placement.building import trained_placer

            journal = self.folder and self.folder / f"{atomic.PARTIAL}features"
            options = s.fine_tune, s.seed, journal
            placer = trained_placer(self.hierarchy, self.examples, self._encoder, *options)
            names, space = placer.name_features(), head.space_for(s.geometry)
            placer.head = head.train(self.hierarchy, names, space, s.head_dim, s.seed)
        return HierarchyData.of(
            model,
            self.hierarchy,
            settings=self.settings.as_config(),
            held_out=self.held_out,
            stored_placer=StoredPlacer(placer),
        )

    def summary(self, data: HierarchyData) -> str:
        return str(data.needed_placer().held_out() or "") if self.examples else ""

    def search_space(self) -> SearchSpace:
        return {
            "learning_rate": (0.003, 0.3),
            "sharpness": (1.0, 8.0),
            "negatives": [4, 6, 10, 20],
            "size_power": (0.0, 0.8),
        }

    def scorer(self, validation: PathLike | None) -> Callable[["RankingModel"], float]:
        if validation is not None or not len(self.held_out):
            raise checks.invalid("validation", "None, and a `holdout` above 0", validation)

        def score(model: "RankingModel") -> float:
            points, geometry = model.points(len(self.hierarchy)), frozen(model.encoder.manifold)
            scores = evaluation.link_prediction(points, self.hierarchy, self.held_out, geometry)
            return scores["map"]

        return score


@documented(HierarchyRecipe)
def train_hierarchy(
    source: Source, output: PathLike | None = None, **settings: Any
) -> HierarchyRun:
    """Embeds a hierarchy, so that each node is nearer to its ancestors than to other nodes.

    Args:
        source: A path, a list of `Path`s, `(child, parent)` pairs or a `kh.data.Hierarchy`.
        output: A folder for the run and its checkpoints. Without one, nothing is saved.
        **settings: Any field of `HierarchySettings`, and the options of `training.train`.

    Returns:
        A `kh.runs.HierarchyRun`, whose `vectors` has a point for each node.

    >>> run = train_hierarchy([("dog", "mammal"), ("cat", "mammal")], epochs=1, verbose=False)
    >>> run.neighbors("dog", k=1)[0][0]
    'mammal'
    """
    return train(HierarchyRecipe, source, output, **settings)
