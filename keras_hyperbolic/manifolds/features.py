"""The free numbers that layers and tables hold for a point: a direction, and then any logits."""

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds.base import Manifold
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.manifolds.product import Product


def direction_size(manifold: Manifold, dim: int) -> int:
    """How many features give the direction of a point with `dim` coordinates."""
    if isinstance(manifold, Product):
        manifold._check_dim(dim)
    return checks.integer("dim", dim, 1 + manifold.extra_coordinates) - manifold.extra_coordinates


def features_at(manifold: Manifold, directions: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Initial features in `directions`, at `radii` if the space has room for that."""
    if isinstance(manifold, Product):
        parts = manifold._split_axes(directions)
        shares = manifold._split_axes(sphere.normalize(directions + 1e-9))
        return manifold._arranged(
            features_at(space, part, radii * np.linalg.norm(share, axis=-1))
            for (space, _), part, share in zip(manifold.factors, parts, shares, strict=True)
        )
    if not isinstance(manifold, Hyperbolic):
        return sphere.normalize(directions) * radii[..., None]
    # The directions keep their lengths, as a longer one turns more slowly in training.
    logits = poincare.radius_to_logit(np.maximum(radii * manifold.curvature**0.5, 1e-7))
    return np.concatenate([directions, logits[..., None]], axis=-1)
