"""The word model (Dhingra et al. 2018, section 3.2)."""

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.models import spectral as word_start
from keras_hyperbolic.models.base import check_memory
from keras_hyperbolic.models.encoder import GEOMETRIES
from keras_hyperbolic.models.hierarchy import initializers as starts
from keras_hyperbolic.models.ranking import RankingModel, compile_ranking, table_model


def build_word_model(
    graph: Cooccurrences,
    dim: int = 100,
    *,
    geometry: str = "poincare",
    start: str = "spectral",
    optimizer: str = "lazy-adam",
    learning_rate: float | None = None,
    sharpness: float = 4.0,
    seed: int = 0,
) -> RankingModel:
    """A compiled model to `fit` on `kh.data.word_dataset(graph)`.

    Its `encoder` turns the ids of `graph.vocabulary` into `(direction, radius)` pairs.

    Args:
        graph: A `kh.data.Cooccurrences`.
        dim: The dimension of the space.
        geometry: `"poincare"`, or `"euclidean"` for the twin.
        start: `"spectral"` takes directions from the graph's PMI matrix, and `"random"` draws
            them; both put rarer words further out. `"paper"` is appendix A.2's.
        optimizer: `"lazy-adam"` with a decaying rate, or `"adam"` as in appendix A.2.
        learning_rate: By default, one that suits the optimizer and the start.
        sharpness: The loss's inverse temperature.
        seed: Fixes the start.
    """
    polar = _checks.one_of("geometry", geometry, GEOMETRIES) == "poincare"
    size, rng = len(graph.vocabulary), np.random.default_rng(_checks.integer("seed", seed, 0))
    check_memory(size, _checks.integer("dim", dim, 2), copies=10)
    if _checks.one_of("start", start, ("spectral", "random", "paper")) == "paper":
        rows = starts.near_origin(size, dim, polar, rng)
    elif start == "random":
        rows = word_start.word_rows(graph, sphere.normalize(rng.normal(size=(size, dim))), polar)
    else:
        rows = word_start.word_rows(graph, word_start.spectral_directions(graph, dim, rng), polar)
    if learning_rate is None:
        learning_rate = 0.005 if optimizer == "adam" else 0.006 if start == "spectral" else 0.1
    return compile_ranking(
        table_model(rows, polar, sharpness, exact=False), optimizer, learning_rate
    )
