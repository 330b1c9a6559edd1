"""What training returns: vectors by name, the model and its settings, stored in a folder."""

from keras_hyperbolic import _exports

__getattr__, __dir__, __all__ = _exports.from_stub(__name__, __file__)
