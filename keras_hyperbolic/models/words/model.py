"""The word model (Dhingra et al. 2018, section 3.2)."""

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.models.base import check_memory
from keras_hyperbolic.models.ranking import RankingModel, compile_ranking, near_origin, table_model
from keras_hyperbolic.models.spectral import spectral_directions

_DIRECTION_LENGTH = 8.0  # Adam then turns a direction slowly, while its radius moves freely.


def build_word_model(
    graph: Cooccurrences,
    dim: int = 100,
    *,
    geometry: Geometry = "poincare",
    start: str = "spectral",
    optimizer: str = "lazy-adam",
    learning_rate: float | None = None,
    sharpness: float = 4.0,
    seed: int = 0,
    total_steps: int | None = None,
) -> RankingModel:
    """A compiled model to `fit` on `kh.data.word_dataset(graph)`.

    Its `encoder` turns the ids of `graph.vocabulary` into `(direction, radius)` pairs.

    Args:
        graph: A `kh.data.Cooccurrences`.
        dim: The dimension of the space.
        geometry: `"poincare"`, `"euclidean"` for the baseline, or any manifold.
        start: `"spectral"` takes directions from the graph's PMI matrix, and `"random"` draws
            them; both put rarer words further out. `"paper"` is appendix A.2's.
        optimizer: `"lazy-adam"` with a decaying rate, or `"adam"` as in appendix A.2.
        learning_rate: By default, one that suits the optimizer and the start.
        sharpness: The loss's inverse temperature.
        seed: Seeds the initial weights.
        total_steps: The step at which the rate reaches zero. By default, the end of each `fit`.
    """
    manifold = get_manifold(geometry)
    size, rng = len(graph.vocabulary), np.random.default_rng(_checks.integer("seed", seed, 0))
    check_memory(size, _checks.integer("dim", dim, 2), copies=10)
    if _checks.one_of("start", start, ("spectral", "random", "paper")) == "paper":
        rows = near_origin(size, dim, manifold, rng)
    elif start == "random":
        rows = _by_frequency(graph, sphere.normalize(rng.normal(size=(size, dim))), manifold)
    else:
        rows = _by_frequency(graph, spectral_directions(graph, dim, rng), manifold)
    if learning_rate is None:
        learning_rate = 0.005 if optimizer == "adam" else 0.006 if start == "spectral" else 0.1
    return compile_ranking(
        table_model(rows, manifold, sharpness, exact=False), optimizer, learning_rate, total_steps
    )


def _by_frequency(graph: Cooccurrences, directions: np.ndarray, manifold: Manifold) -> np.ndarray:
    """Rows for the table, with rarer words further out."""
    counts = graph.vocabulary.counts
    radii = 1 + 0.15 * np.log(counts.max() / counts)
    return manifold.features_at(directions * _DIRECTION_LENGTH, radii)
