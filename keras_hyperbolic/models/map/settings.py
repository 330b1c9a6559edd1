"""The settings of `train_map`."""

import dataclasses

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.manifolds import Product
from keras_hyperbolic.manifolds.base import get_manifold
from keras_hyperbolic.training import settings
from keras_hyperbolic.training.settings import choice, count, number, space, text

FORMATS = ("newick", "edges", "distances", "vectors")


@dataclasses.dataclass(frozen=True, kw_only=True)
class MapSettings(settings.Settings):
    """`build_map_model`, `map_dataset` and `read_items` say more of each."""

    dim: int = count(2, "the number of coordinates of a point", minimum=2)
    geometry: str | Config = space()
    keep: str | None = choice(
        None, "by default neighbors for vectors, and else distances", "distances", "neighbors"
    )
    format: str | None = choice(None, "the kind of input, if it could be several", *FORMATS)
    columns: str | None = text(
        None, "FROM,TO[,LENGTH] of edges, or the KEY[,LABEL...] that stand beside vectors"
    )
    neighbors: int = count(30, "how many of each item's nearest are trained on", maximum=500)
    holdout: float = number(0.01, "the share of the pairs that is kept for scoring", 0.5, "[]")
    epochs: int = count(10, "the number of epochs", minimum=0)
    steps: int = count(250, "the number of steps in an epoch", maximum=settings.MAX_STEPS)
    learning_rate: float | None = number(
        None, "the initial learning rate; by default it suits the input"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        manifold = get_manifold(self.geometry)
        if isinstance(manifold, Product) and self.dim == MapSettings.dim:
            object.__setattr__(self, "dim", manifold.dim)
