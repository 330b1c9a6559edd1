"""The spaces that points lie in. Like the geometry, they need no Keras for NumPy arrays."""

from keras_hyperbolic.manifolds.base import Manifold
from keras_hyperbolic.manifolds.euclidean import Euclidean
from keras_hyperbolic.manifolds.lorentz import Lorentz
from keras_hyperbolic.manifolds.poincare_ball import PoincareBall
from keras_hyperbolic.manifolds.product import Product
from keras_hyperbolic.manifolds.sphere import Sphere

__all__ = ["Euclidean", "Lorentz", "Manifold", "PoincareBall", "Product", "Sphere"]
