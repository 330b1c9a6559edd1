"""The settings of `train_hierarchy`."""

import dataclasses
from collections.abc import Callable
from typing import ClassVar

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.io import formats
from keras_hyperbolic.manifolds.base import Manifold, get_manifold
from keras_hyperbolic.text.encoders import ENGLISH
from keras_hyperbolic.training.settings import (
    MAX_STEPS,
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
PLANAR_DIM = 3
"""Up to this dimension, random directions collide, and the tree is laid out in a plane."""


def usual_sharpness(dim: int, manifold: Manifold) -> float:
    """In few dimensions some edges cannot be right, and a sharp loss would dwell on those."""
    if manifold.hyperbolic:
        return min(max(2 * dim / 5, 1.5), 4.0)
    return 2.0 if manifold.linear and dim < 50 else 4.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class HierarchySettings(Settings):
    """`build_hierarchy_model`, `hierarchy_dataset` and `Hierarchy.from_file` say more of each."""

    presets: ClassVar = {"paper": _PAPER}

    dim: int = count(10, "the dimension of the space")
    epochs: int = count(10, "the number of passes over the edges", minimum=0)
    geometry: str | Config = space()
    encoder: str | Callable[[list[str]], object] = text(  # noqa: RUF009
        "table",
        "what reads new texts: none with table; text, which goes by spelling; a pretrained "
        "model as hf://OWNER/NAME, a folder or a keras-hub preset; or in Python, a function",
        or_function=True,
    )
    examples: str | None = text(None, "a table of labelled records, to learn their classes from")
    example_columns: str | None = text(None, "its TEXT,KEY[,DESCRIPTION], by name or from 1")
    fine_tune: bool = switch(False, "whether to train a pretrained encoder too")
    head_dim: int = count(
        128, "the dimension of the points that an encoder gives to texts", 2, 4096
    )
    format: str | None = choice(None, "the input's format, if it is misread", *formats.FORMATS)
    columns: str | None = text(None, "a table's CHILD,PARENT[,WEIGHT,NAME], by name or from 1")
    header: bool | None = switch(None, "whether a table has a header; by default it is guessed")
    pos: str | None = choice(None, "which of WordNet's hierarchies", "noun", "verb")
    language: str | None = text(None, "the language of an RDF file's names; by default English")
    root: str | None = text(None, "a node whose subtree alone is kept")
    undirected: bool = switch(False, "whether the input is a graph without parents and children")
    closure: bool = switch(
        True, "whether to train on every ancestor, and not only on the listed edges"
    )
    holdout: float = number(0.0, "the share of inner edges kept for link prediction", 1, "[)")
    start: str = choice(
        "hierarchy", "how the points are initialized", "hierarchy", "random", "paper"
    )
    optimizer: str = choice("lazy-adam", "the optimizer", "lazy-adam", "adam", "riemannian-sgd")
    learning_rate: float | None = number(
        None, "the initial learning rate; by default it suits the optimizer"
    )
    sharpness: float = number(
        None, "the inverse temperature of the loss; by default 4, or less in few dimensions"
    )
    batch_size: int | None = count(
        None, "the number of examples in a step; by default it grows with the graph"
    )
    positives: int = count(4, "the number of ancestors in an example")
    negatives: int = count(None, "the number of negatives in an example; 6, or 48 in a plane")
    near_share: float = number(
        None, "the share of negatives from nearby branches; usually 0.5", 1, "[]"
    )
    size_power: float = number(
        None, "the power of its subtree's size by which a negative is drawn; usually 0.65", 1, "[]"
    )
    min_steps: int = count(
        200, "the fewest steps in an epoch; a small input is repeated", maximum=MAX_STEPS
    )

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        negatives = self.negatives or 6  # This is asked before the default is settled.
        example = (1 + self.positives + negatives) * self.dim + self.positives * negatives
        return (self.batch_size or 64) * example, ("batch_size", "positives", "negatives", "dim")

    def __post_init__(self) -> None:
        super().__post_init__()
        manifold = get_manifold(self.geometry)
        # A small flat space has no room to part near branches, and is hurt by trying.
        cramped = manifold.linear and self.dim < 50
        # In a plane, a parent that comes nearer covers other nodes, as many negatives show.
        planar = self.planar
        usual = {
            "negatives": 48 if planar else 6,
            "sharpness": usual_sharpness(self.dim, manifold),
            "near_share": 0.0 if cramped else 0.75 if planar else 0.5,
            "size_power": 0.0 if cramped else 0.65,
        }
        vars(self).update({name: x for name, x in usual.items() if getattr(self, name) is None})
        if not (callable(self.encoder) or (isinstance(self.encoder, str) and self.encoder)):
            raise checks.invalid("encoder", "'table', 'text' or a pretrained one", self.encoder)
        if self.encoder != "table" and self.undirected:
            raise checks.invalid("encoder", "'table' for an undirected graph", self.encoder)
        if self.examples and self.encoder == "table":
            raise checks.invalid("encoder", f"one such as {ENGLISH} for `examples`", self.encoder)
        if self.fine_tune and (self.encoder in ("table", "text") or callable(self.encoder)):
            raise checks.invalid("encoder", f"one such as {ENGLISH} for `fine_tune`", self.encoder)

    @property
    def planar(self) -> bool:
        """Whether the points start as a tree that is laid out in the hyperbolic plane."""
        manifold = get_manifold(self.geometry)
        few = self.dim - manifold.extra_coordinates <= PLANAR_DIM
        return manifold.hyperbolic and few and self.start == "hierarchy" and not self.undirected

    def as_config(self) -> Config:
        named = dataclasses.replace(self, encoder="function") if callable(self.encoder) else self
        return Settings.as_config(named)
