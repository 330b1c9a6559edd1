"""The settings of `train_hierarchy`."""

import dataclasses
from typing import Any, ClassVar, Self

from keras_hyperbolic import _checks
from keras_hyperbolic.io import formats
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.tables import Columns
from keras_hyperbolic.manifolds.base import Manifold, get_manifold
from keras_hyperbolic.training.settings import (
    MAX_STEPS,
    Options,
    Settings,
    choice,
    count,
    number,
    space,
    switch,
    text,
)

_PAPER = {
    "epochs": 50,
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


def usual_sharpness(dim: int, manifold: Manifold) -> float:
    """In few dimensions some edges cannot be right, and a sharp loss would dwell on those."""
    if manifold.hyperbolic:
        return min(max(2 * dim / 5, 1.5), 4.0)
    return 2.0 if manifold.linear and dim < 50 else 4.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class HierarchySettings(Settings):
    """`build_hierarchy_model`, `hierarchy_dataset` and `Hierarchy.from_file` say more of each."""

    presets: ClassVar = {"paper": _PAPER}

    dim: int = count(10, "the dimension")
    epochs: int = count(10, "passes over the edges; 0 keeps the initial layout", minimum=0)
    geometry: str = space()
    encoder: str = text(
        "table",
        "table; text, which also learns the names; or for `place`, a pretrained encoder: "
        "hf://OWNER/NAME, a keras-hub preset or a folder",
    )
    examples: str | None = text(None, "a table of texts and their nodes, to `place` in classes")
    example_columns: str | None = text(None, "its TEXT,KEY[,DESCRIPTION], by name or from 1")
    fine_tune: bool = switch(False, "train the pretrained encoder too")
    head_dim: int = count(128, "the dimension of the head over a pretrained encoder", 2, 4096)
    format: str | None = choice(None, "the input's, if it is misread", *formats.FORMATS)
    columns: str | None = text(None, "a table's CHILD,PARENT[,WEIGHT,NAME], by name or from 1")
    header: bool | None = switch(None, "whether a table has a header; by default it is guessed")
    pos: str | None = choice(None, "which of WordNet's hierarchies", "noun", "verb")
    language: str | None = text(None, "of an RDF file's names, such as de (default: English)")
    root: str | None = text(None, "keep this node's subtree alone")
    undirected: bool = switch(False, "read a graph whose edges have no parent end")
    closure: bool = switch(True, "train on every ancestor, not only the listed edges")
    holdout: float = number(0.0, "the share of inner edges kept for link prediction", 1, "[)")
    start: str = choice("hierarchy", "where the points start", "hierarchy", "random", "paper")
    optimizer: str = choice("lazy-adam", "the optimizer", "lazy-adam", "adam", "riemannian-sgd")
    learning_rate: float | None = number(None, "by default, one that suits the optimizer")
    sharpness: float = number(4.0, "the loss's inverse temperature; less in few dimensions")
    batch_size: int | None = count(None, "examples a step; by default it grows with the graph")
    positives: int = count(4, "ancestors an example")
    negatives: int = count(6, "negatives an example")
    near_share: float = number(0.5, "the share of negatives from nearby branches", 1, "[]")
    size_power: float = number(0.65, "negatives are drawn by descendants to this power", 1, "[]")
    min_steps: int = count(200, "the fewest steps in an epoch", maximum=MAX_STEPS)

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        example = (1 + self.positives + self.negatives) * self.dim + self.positives * self.negatives
        return (self.batch_size or 64) * example, ("batch_size", "positives", "negatives", "dim")

    @classmethod
    def make(cls, preset: str | None = None, **values: Any) -> Self:
        settings = super().make(preset, **values)
        manifold = get_manifold(settings.geometry)
        suited = {"sharpness": usual_sharpness(settings.dim, manifold)}
        if manifold.linear and settings.dim < 50:
            # A small flat space has no room to part near branches, and is hurt by trying.
            suited |= {"near_share": 0.0, "size_power": 0.0}
        return settings if preset else super().make(None, **suited | values)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder == "text" and (self.undirected or self.optimizer == "riemannian-sgd"):
            raise _checks.invalid("encoder", "'table' if undirected or with Riemannian SGD", "text")
        if not isinstance(self.encoder, str) or not self.encoder:
            raise _checks.invalid("encoder", "'table', 'text' or a pretrained one", self.encoder)
        if self.pretrained and self.undirected:
            raise _checks.invalid("encoder", "'table' for an undirected graph", self.encoder)
        if not self.pretrained and (self.examples or self.fine_tune):
            expected = "a pretrained one, such as hf://OWNER/NAME, for `examples` or `fine_tune`"
            raise _checks.invalid("encoder", expected, self.encoder)

    @property
    def pretrained(self) -> bool:
        return self.encoder not in ("table", "text")


class HierarchyOptions(Options, total=False):
    dim: int
    epochs: int
    geometry: str
    encoder: PathLike
    examples: PathLike | None
    example_columns: Columns
    fine_tune: bool
    head_dim: int
    format: str | None
    columns: Columns
    header: bool | None
    pos: str | None
    language: str | None
    root: str | None
    undirected: bool
    closure: bool
    holdout: float
    start: str
    optimizer: str
    learning_rate: float | None
    sharpness: float
    batch_size: int | None
    positives: int
    negatives: int
    near_share: float
    size_power: float
    min_steps: int
