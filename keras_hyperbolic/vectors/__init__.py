"""Trained vectors by name: queries, pictures and exchange formats."""

from keras_hyperbolic._utils import exports

__getattr__, __dir__, __all__ = exports.from_stub(__name__, __file__)
