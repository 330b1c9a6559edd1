"""Lets several layers hold one object, also after they are rebuilt from their configs.

Keras restores a shared object only when it loads a file: `clone_model` and `from_config` make a
copy for each holder. So outside a file a config names the object and its holder. Holders that are
rebuilt one after another get one copy, until a holder comes again and so begins the next.
"""

import dataclasses
import uuid
from collections.abc import Callable
from typing import Any

from keras_hyperbolic._utils.typing import Config

_ITSELF = "itself"


@dataclasses.dataclass
class _Lineage:
    """What a shared object carries: its name, and the holders that it was rebuilt for."""

    name: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)
    served: set[str] = dataclasses.field(default_factory=set)
    arriving: list[str] = dataclasses.field(default_factory=list)


class Share:
    """One holder's reference to a layer or a manifold."""

    def __init__(self, instance: Any) -> None:
        self.instance = instance
        lineage = getattr(instance, "_lineage", None) or _Lineage()
        if getattr(instance, "learnable", True):
            instance._lineage = lineage
        # A rebuilt holder keeps its name, so that its config is the one that it came from.
        self.holder = (lineage.arriving or [uuid.uuid4().hex]).pop(0)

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
    instance._lineage.arriving.append(holder)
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

    if not hasattr(instance, "_lineage") or backend.is_saving():
        return {}
    return {"share": [instance._lineage.name, holder]}


def _copy(name: str, holder: str, make: Callable[[], Any]) -> Any:
    from keras_hyperbolic._keras import backend

    instance = (copies := backend.latest_copies()).get(name)
    if instance is None or holder in instance._lineage.served:
        instance = copies[name] = make()
        instance._lineage = _Lineage(name)
    instance._lineage.served.add(holder)
    return instance
