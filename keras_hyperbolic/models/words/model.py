"""The word model (Dhingra et al. 2018, section 3.2)."""

import numpy as np

from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.manifolds.features import direction_size, features_at
from keras_hyperbolic.models.base import check_memory
from keras_hyperbolic.models.ranking import RankingModel, compile_ranking, near_origin, table_model
from keras_hyperbolic.models.spectral import spectral_directions
from keras_hyperbolic.models.words.settings import WordSettings

_DIRECTION_LENGTH = 8.0  # Adam then turns a direction slowly, while its radius moves freely.


def build_word_model(
    graph: Cooccurrences,
    dim: int = WordSettings.dim,
    *,
    geometry: Geometry = WordSettings.geometry,
    start: str = WordSettings.start,
    optimizer: str = WordSettings.optimizer,
    learning_rate: float | None = WordSettings.learning_rate,
    sharpness: float = WordSettings.sharpness,
    seed: int = WordSettings.seed,
    total_steps: int | None = None,
) -> RankingModel:
    """Builds the word model, in which a word is nearer to its neighbours than to other words.

    The loss is the hierarchy model's, over the graph of words that occur near each other. See
    section 3.2 of Dhingra et al. (2018), "Embedding Text in Hyperbolic Spaces",
    https://arxiv.org/abs/1806.04313.

    Args:
        graph: A `kh.data.Cooccurrences` of the corpus.
        dim: The dimension of the space.
        geometry: `"poincare"`, `"euclidean"` for the baseline, or a `kh.manifolds.Manifold`.
        start: How the table is initialized. `"spectral"` takes directions from the graph's PMI
            matrix and `"random"` draws them, and both put rarer words further out. `"paper"` puts
            all words next to the origin, as in appendix A.2.
        optimizer: `"lazy-adam"` with a decaying learning rate, or `"adam"` as in appendix A.2.
        learning_rate: The initial learning rate. By default it suits `optimizer` and `start`.
        sharpness: The inverse temperature of the loss.
        seed: The seed of the initial weights.
        total_steps: The step at which the learning rate reaches zero. By default, the end of each
            call of `fit`.

    Returns:
        A compiled `keras.Model` to fit on `kh.data.word_dataset(graph)`. Its `encoder` maps the
        ids of `graph.vocabulary` to points, and `points(count)` returns them as coordinates.
    """
    s, manifold = WordSettings.of(locals()), get_manifold(geometry)
    size, rng = len(graph.vocabulary), np.random.default_rng(s.seed)
    check_memory(size, s.dim, copies=10)
    axes = direction_size(manifold, dim)
    if start == "paper":
        rows = near_origin(size, axes, manifold, rng)
    elif start == "random":
        rows = _by_frequency(graph, sphere.normalize(rng.normal(size=(size, axes))), manifold)
    else:
        rows = _by_frequency(graph, spectral_directions(graph, axes, rng), manifold)
    if learning_rate is None:
        learning_rate = 0.005 if optimizer == "adam" else 0.006 if start == "spectral" else 0.1
    return compile_ranking(
        table_model(rows, manifold, sharpness, exact=False), optimizer, learning_rate, total_steps
    )


def _by_frequency(graph: Cooccurrences, directions: np.ndarray, manifold: Manifold) -> np.ndarray:
    """Rows for the table, with rarer words further out."""
    counts = graph.vocabulary.counts
    radii = 1 + 0.15 * np.log(counts.max() / counts)
    return features_at(manifold, directions * _DIRECTION_LENGTH, radii)
