"""Pictures of vectors."""

from keras_hyperbolic import _exports

__getattr__, __dir__, __all__ = _exports.from_stub(__name__, __file__)
