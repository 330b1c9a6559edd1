"""Spaces of a user's own, written with `keras.ops` as a user would."""

import math

from keras import ops

import keras_hyperbolic as kh


def wrapped(angles):
    return ops.mod(angles + math.pi, 2 * math.pi) - math.pi


class BareTorus(kh.manifolds.Manifold):
    """Angles, with the least that the manual asks for."""

    name = "bare torus"

    def from_features(self, features):
        return wrapped(features)

    def distance(self, x, y):
        return ops.sqrt(ops.sum(wrapped(x - y) ** 2, axis=-1) + 1e-12)


class Torus(kh.manifolds.Manifold):
    """The same, with the textbook's operations."""

    name, distance = "torus", BareTorus.distance

    def project(self, x):
        return wrapped(x)

    def project_tangent(self, x, v):
        return v

    def inner(self, x, u, v):
        return ops.sum(u * v, axis=-1)

    def expmap(self, x, v):
        return wrapped(x + v)

    def logmap(self, x, y):
        return wrapped(y - x)

    def transport(self, x, y, v):
        return v

    def riemannian_gradient(self, x, gradient):
        return gradient

    def origin(self, like):
        return ops.zeros_like(like)
