"""Hyperbolic and spherical embeddings for TensorFlow and Keras."""

from keras_hyperbolic._keras.registration import register_once_keras_loads
from keras_hyperbolic._utils import exports

__version__ = "0.4.0"

# The names are listed in __init__.pyi and load on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = exports.from_stub(__name__, __file__)

register_once_keras_loads()
