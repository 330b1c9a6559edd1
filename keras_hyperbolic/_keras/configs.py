"""A piece's config, read from its signature, so that each argument is listed once."""

import inspect

import keras

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config

_KERAS_OWN = {"self", "kwargs", "dtype", "name", "learning_rate"}
_NOT_PLAIN = _KERAS_OWN | {"manifold", "hierarchy", "classes", "titles"}


def arguments_of(piece: object) -> Config:
    """The arguments of our class that `piece` is of, from the attributes of the same names.

    Those that Keras stores itself, or that the attribute holds in another form, are left out.
    """
    ours = next(kind for kind in type(piece).__mro__ if kind.__module__.startswith(f"{PACKAGE}."))
    names = inspect.signature(ours.__init__).parameters.keys() - _NOT_PLAIN  # type: ignore[misc]
    return {name: _serialized(name, getattr(piece, name)) for name in sorted(names)}


def _serialized(name: str, value: object) -> object:
    if name == "activation":
        return keras.activations.serialize(value)
    return (
        value.tolist() if hasattr(value, "tolist") else keras.saving.serialize_keras_object(value)
    )
