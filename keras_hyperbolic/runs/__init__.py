"""What training returns: vectors by name, the model and its settings, stored in a folder."""

from keras_hyperbolic._utils import exports

__getattr__, __dir__, __all__ = exports.from_stub(__name__, __file__)
