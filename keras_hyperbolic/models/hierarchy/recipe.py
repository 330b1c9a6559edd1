"""From a hierarchy to a run."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from keras_hyperbolic import _checks, data, evaluation, models, runs
from keras_hyperbolic.io import files, formats
from keras_hyperbolic.models.hierarchy.name_sampler import NameSampler
from keras_hyperbolic.training.recipe import Recipe, digest
from keras_hyperbolic.training.settings import Settings, choice, count, number, switch, text

_PAPER = {
    "epochs": 20,
    "start": "paper",
    "optimizer": "adam",
    "sharpness": 1.0,
    "batch_size": 1024,
    "positives": 1,
    "negatives": 10,
    "near_share": 0.0,
    "size_power": 0.0,
    "min_steps": 1,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class HierarchySettings(Settings):
    """`build_hierarchy_model`, `hierarchy_dataset` and `Hierarchy.from_file` say more of each."""

    presets: ClassVar = {"paper": _PAPER}

    dim: int = count(10, "the dimension")
    epochs: int = count(10, "passes over the edges; 0 keeps the start", minimum=0)
    geometry: str = choice("poincare", "the space", "poincare", "euclidean")
    encoder: str = choice("table", "text also learns to place new names", "table", "text")
    format: str | None = choice(None, "the input's, if it is misread", *formats.FORMATS)
    columns: str | None = text(None, "a table's CHILD,PARENT[,WEIGHT,NAME], by name or from 1")
    pos: str | None = choice(None, "which of WordNet's hierarchies", "noun", "verb")
    root: str | None = text(None, "keep this node's subtree alone")
    undirected: bool = switch(False, "read a graph whose edges have no parent end")
    closure: bool = switch(True, "train on every ancestor, not only the listed edges")
    holdout: float = number(0.0, "the share of inner edges kept for link prediction", 1, "[)")
    start: str = choice("hierarchy", "where the points start", "hierarchy", "random", "paper")
    optimizer: str = choice("lazy-adam", "the optimizer", "lazy-adam", "adam", "riemannian-sgd")
    learning_rate: float | None = number(None, "by default, one that suits the optimizer")
    sharpness: float = number(4.0, "the loss's inverse temperature")
    batch_size: int | None = count(None, "examples a step; by default it grows with the graph")
    positives: int = count(4, "ancestors an example")
    negatives: int = count(6, "negatives an example")
    near_share: float = number(0.5, "the share of negatives from nearby branches", 1, "[]")
    size_power: float = number(0.65, "negatives are drawn by descendants to this power", 1, "[]")
    min_steps: int = count(200, "the fewest steps in an epoch")

    @classmethod
    def make(cls, preset: str | None = None, **values: Any) -> Self:
        settings = super().make(preset, **values)
        if settings.geometry == "euclidean" and settings.dim < 50:
            # A small flat space has no room to part near branches, and is hurt by trying.
            return super().make(preset, **{"near_share": 0.0, "size_power": 0.0} | values)
        return settings

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder == "text" and (self.undirected or self.optimizer == "riemannian-sgd"):
            raise _checks.invalid("encoder", "'table' if undirected or with Riemannian SGD", "text")


class HierarchyRecipe(Recipe):
    """a taxonomy, an ontology, WordNet or a graph"""

    kind = "hierarchy"
    settings_type = HierarchySettings
    objective = ("val_map", "max")
    search_space: ClassVar = {
        "learning_rate": (0.003, 0.3),
        "sharpness": (1.0, 8.0),
        "size_power": (0.0, 0.8),
        "negatives": [4, 6, 10, 20],
    }
    tuning_defaults: ClassVar = {"holdout": 0.1}

    def __init__(self, source: Any, settings: HierarchySettings) -> None:
        self.settings = settings
        if files.is_paths(source):
            read = data.Hierarchy.from_file
            hierarchy = read(source, **settings.arguments_for(read))
        else:
            if isinstance(source, data.Hierarchy):
                actual = {"undirected": not source.directed, "closure": source.closed}
                hierarchy, self.settings = source, settings._as_read(**actual)
            else:
                read_pairs = data.Hierarchy.from_pairs
                hierarchy = read_pairs(source, **settings.arguments_for(read_pairs))
            hierarchy = hierarchy.subtree(settings.root) if settings.root else hierarchy
        self.hierarchy, self.held_out = hierarchy, np.zeros((0, 2), np.int32)
        if settings.holdout:
            self.hierarchy, self.held_out = hierarchy.split(settings.holdout, settings.seed)

    def build(self) -> Any:
        arguments = self.settings.arguments_for(models.build_hierarchy_model)
        naming = arguments.pop("encoder") == "text"
        model = models.build_hierarchy_model(self.hierarchy, **arguments)
        if self.settings.optimizer == "riemannian-sgd":  # The builder cannot know a pass's steps.
            model.optimizer.burn_in_steps = min(10, self.settings.epochs // 2) * len(self.dataset())
        if not naming:
            return model
        from keras_hyperbolic.models.hierarchy.naming import with_name_encoder

        return with_name_encoder(
            model, self.hierarchy, **self.settings.arguments_for(with_name_encoder)
        )

    def dataset(self) -> Any:
        arguments = self.settings.arguments_for(data.hierarchy_dataset)
        dataset = data.hierarchy_dataset(self.hierarchy, **arguments)
        if self.settings.encoder == "text":
            return NameSampler(dataset.sampler, self.hierarchy).dataset()
        return dataset

    def fingerprint(self) -> dict[str, Any]:
        h = self.hierarchy
        return {"the input": h.summary(), "the input's hash": digest(h.keys, h.edges, h.weights)}

    def collect(self, model: Any, history: Mapping[str, list[float]]) -> Any:
        settings = dataclasses.asdict(self.settings)
        return runs.HierarchyRun._of(model, self.hierarchy, self.held_out, settings, history)

    def scorer(self, validation: Any) -> Callable[[Any], float]:
        if validation is not None or not len(self.held_out):
            raise _checks.invalid("validation", "None, and a `holdout` above 0", validation)

        def score(model: Any) -> float:
            points, geometry = model.points(len(self.hierarchy)), self.settings.geometry
            scores = evaluation.link_prediction(points, self.hierarchy, self.held_out, geometry)
            return scores["map"]

        return score


def train_hierarchy(source: Any, output: files.PathLike | None = None, **options: Any) -> Any:
    """Embeds a hierarchy, and returns a `HierarchyRun`.

    Args:
        source: A path, a list of `Path`s, `(child, parent)` pairs or a `Hierarchy`.
        output: A folder for the run and its checkpoints.
        **options: Any of `HierarchySettings`; `preset`; and `overwrite`, `resume`, `strategy`,
            `callbacks`, `verbose` and `checkpoint_seconds`.

    >>> run = train_hierarchy([("dog", "mammal"), ("cat", "mammal")], epochs=1, verbose=False)
    >>> run.neighbors("dog", k=1)[0][0]
    'mammal'
    """
    return HierarchyRecipe.train(source, output, **options)
