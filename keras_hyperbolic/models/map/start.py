"""Where the points start: at the answer of an eigenvalue problem over a few landmarks."""

from collections.abc import Callable

import numpy as np

from keras_hyperbolic._utils.typing import Point
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds import Manifold, PoincareBall, Product, Sphere
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.models.map.items import Items, Tree

_MEAN_DISTANCES = (2.0, 2.8, 4.0, 5.6, 8.0, 11.0)
_WIDEST = 18.0  # Deeper points would lose their nearest neighbours to float32's angles.


def classical(items: Items, dim: int) -> np.ndarray:
    """Classical scaling (de Silva and Tenenbaum 2004), in units of the mean distance."""
    rows, distances, _ = items.landmarks
    squares = distances[:, rows] ** 2
    means = squares.mean(axis=1)
    values, axes = np.linalg.eigh((means + means[:, None] - squares - means.mean()) / 2)
    points = (distances**2).T @ _inverse(values[::-1], axes[:, ::-1], dim) / -2
    return points - points.mean(axis=0)


def lorentzian(rows: np.ndarray, distances: np.ndarray, dim: int) -> poincare.Polar:
    """`cosh` of the distances is a Gram matrix under the Lorentz product.

    Its top eigenvector is the time, and its most negative ones are the directions (Keller-Ressel
    and Nargang 2020).
    """
    gram = np.cosh(distances)
    values, axes = np.linalg.eigh(gram[:, rows])
    time = gram.T @ np.abs(axes[:, -1]) / np.sqrt(values[-1])
    directions = sphere.normalize(gram.T @ _inverse(-values, axes, dim))
    return directions, np.arccosh(np.maximum(time, 1.001))


def spherical(rows: np.ndarray, distances: np.ndarray, dim: int) -> np.ndarray:
    """The cosines of the distances are the Gram matrix of unit vectors."""
    gram = np.cos(distances)
    values, axes = np.linalg.eigh(gram[:, rows])
    return sphere.normalize(gram.T @ _inverse(values[::-1], axes[:, ::-1], dim))


def _inverse(values: np.ndarray, axes: np.ndarray, dim: int) -> np.ndarray:
    """The first `dim` axes over the roots of their values, and zeros where there are fewer."""
    count = int(np.sum(values[:dim] > 1e-9 * np.abs(values).max()))
    return np.pad(axes[:, :count] / np.sqrt(values[:count]), [(0, 0), (0, dim - count)])


def mean_distance(items: Items, dim: int, on_sphere: bool) -> float:
    """How far apart a curved start keeps distances best. Training changes that only slowly."""
    rows, distances, _ = items.landmarks
    among = distances[:, rows]
    far = among > 0.05
    fit: Callable[..., Point] = spherical if on_sphere else lorentzian
    measure: Callable[..., np.ndarray] = (
        Sphere() if on_sphere else PoincareBall()
    ).pairwise_distance

    def distortion(size: float) -> float:
        points = fit(np.arange(len(rows)), size * among, dim)
        ratios = measure(points, points)[far] / among[far]
        return np.abs(ratios / np.median(ratios) - 1).mean()

    sizes = np.unique(np.minimum(_MEAN_DISTANCES, _WIDEST / distances.max()))
    if on_sphere:
        sizes = np.pi * np.array([0.25, 0.5, 0.75, 1]) / distances.max()
    return float(min(sizes, key=distortion)) if far.any() else float(sizes[0])


def features(
    items: Items, manifold: Manifold, dim: int, width: int, size: float, exact: bool, seed: int
) -> np.ndarray:
    """`width` features for each item, whose points are about `size` apart."""
    rng = np.random.default_rng(seed)
    if exact and isinstance(manifold, Hyperbolic):
        rows, distances, unit = items.landmarks
        root = manifold.curvature**0.5
        directions, radii = lorentzian(rows, distances * (size * root), width - 1)
        length = 1
        if isinstance(items, Tree) and width - 1 == 2:
            # In a plane, branches cannot pass each other. So they start untangled, and turn slowly.
            directions, length = _in_order(items, radii, size * root / unit), 8
        directions = sphere.normalize(directions + rng.normal(0, 1e-5, directions.shape))
        return manifold.to_features((length * directions, radii / root))
    if exact and isinstance(manifold, Sphere):
        rows, distances, _ = items.landmarks
        return spherical(rows, size * distances, dim) + rng.normal(0, 1e-4, (len(items), dim))
    try:
        origin = manifold.origin(np.zeros((dim, dim)))
        basis = manifold.project_tangent(origin, np.eye(dim))
        lengths = np.sqrt(manifold.inner(origin, basis, basis))
        basis = basis[lengths > 1e-6] / lengths[lengths > 1e-6, None]
        if isinstance(manifold, Product):  # Each factor gets a share of the widest axes.
            basis = np.linalg.qr(rng.normal(size=(len(basis),) * 2))[0] @ basis
        flat = _jittered(classical(items, len(basis)), rng)
        return np.asarray(manifold.to_features(manifold.from_tangent(size * flat @ basis)))
    except NotImplementedError:  # The space has no more than its distance.
        return size * _jittered(classical(items, width), rng)


def _in_order(items: Items, radii: np.ndarray, scale: float) -> np.ndarray:
    """Directions round the circle in the tree's order, with gaps by the law of cosines."""
    rows, next_radii = np.arange(len(items))[:, None], np.roll(radii, -1)
    lengths = scale * items.between(rows, np.roll(rows, -1)).ravel()
    across = np.maximum(np.cosh(lengths) - np.cosh(radii - next_radii), 1e-12)
    gaps = np.arcsin(np.minimum(np.sqrt(across / (2 * np.sinh(radii) * np.sinh(next_radii))), 1))
    angles = 2 * np.pi * (gaps.cumsum() - gaps) / gaps.sum()
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _jittered(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About 1 apart. Points that coincide would have no direction in which to part."""
    points = points + rng.normal(0, 1e-4, points.shape)
    return points / np.sqrt(2.5 * points.var(axis=0).sum())


def local_order(items: Items, near: np.ndarray) -> np.ndarray:
    """An order of the items in which those that stand together are near each other."""
    points = classical(items, 32)
    for _ in range(3):
        points = sum(points[column] for column in near[:, :10].T) / near[:, :10].shape[1]
    done, waiting = [], [np.arange(len(items))]
    while waiting:
        rows = waiting.pop()
        side = _two_means(points[rows]) if len(rows) > 64 else np.zeros(1, bool)
        if side.any() and not side.all():
            waiting += [rows[side], rows[~side]]
        else:
            done.append(rows)
    return np.concatenate(done)


def _two_means(points: np.ndarray) -> np.ndarray:
    points = points - points.mean(axis=0)
    side = points @ np.linalg.eigh(points.T @ points)[1][:, -1] > 0
    for _ in range(5):
        if side.any() and not side.all():
            a, b = points[side].mean(axis=0), points[~side].mean(axis=0)
            side = (points - (a + b) / 2) @ (a - b) > 0
    return side
