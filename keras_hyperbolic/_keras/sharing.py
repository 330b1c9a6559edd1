"""Lets several layers hold one object, also after they are rebuilt from their configs.

Keras restores a shared object only when it loads a file: `clone_model` and `from_config` make a
copy for each holder. So outside a file a config names the object and its holder. Holders that are
rebuilt one after another get one copy, until a holder comes again and so begins the next.
"""

import uuid
import weakref
from collections.abc import Callable
from typing import Any

from keras_hyperbolic._utils.typing import Config

_NAMES: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_COPIES: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_SERVED: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()
_ARRIVING: weakref.WeakKeyDictionary[Any, list[str]] = weakref.WeakKeyDictionary()
_ITSELF = "itself"


class Share:
    """One holder's reference to a layer or a manifold."""

    def __init__(self, instance: Any) -> None:
        self.instance = instance
        # A rebuilt holder keeps its name, so that its config is the one that it came from.
        self.holder = (_ARRIVING.get(instance) or [uuid.uuid4().hex]).pop(0)
        if getattr(instance, "learnable", True):
            _NAMES.setdefault(instance, uuid.uuid4().hex)

    def get_config(self) -> Config:
        import keras

        # In a file, Keras marks an object as shared only from its second sighting.
        keras.saving.serialize_keras_object(self.instance)
        return keras.saving.serialize_keras_object(self.instance) | _mark(
            self.instance, self.holder
        )


def restore(config: Config | None, classes: Config | None = None) -> Any:
    """The object of `Share.get_config`."""
    import keras

    if config is None or "share" not in config:
        return keras.saving.deserialize_keras_object(config, classes)
    plain = {key: value for key, value in config.items() if key != "share"}
    plain["config"] = {key: value for key, value in plain["config"].items() if key != "share"}
    name, holder = config["share"]
    instance = _copy(name, holder, lambda: keras.saving.deserialize_keras_object(plain, classes))
    _ARRIVING.setdefault(instance, []).append(holder)
    return instance


def own_mark(layer: Any) -> Config:
    """What the config of a layer needs, if other layers hold it."""
    return _mark(layer, _ITSELF)


def restore_own(config: Config, make: Callable[[Config], Any]) -> Any:
    """`make(config)`, unless a holder of the layer has just made it."""
    plain = {key: value for key, value in config.items() if key != "share"}
    if "share" not in config:
        return make(plain)
    name, holder = config["share"]
    return _copy(name, holder, lambda: make(plain))


def _mark(instance: Any, holder: str) -> Config:
    from keras_hyperbolic._keras import backend

    if instance not in _NAMES or backend.is_saving():
        return {}
    return {"share": [_NAMES[instance], holder]}


def _copy(name: str, holder: str, make: Callable[[], Any]) -> Any:
    instance = _COPIES.get(name)
    if instance is None or holder in _SERVED[instance]:
        instance = _COPIES[name] = make()
        _NAMES[instance], _SERVED[instance] = name, set()
    _SERVED[instance].add(holder)
    return instance
