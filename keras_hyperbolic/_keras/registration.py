"""Lets `keras.saving.load_model` find our classes, though they and Keras are imported lazily.

Keras looks only in its own registry. Importing it here would add seconds to `--help` and to
`kh.load`, and would fix the back end before the user has. So if Keras is not loaded yet, a hook
waits for it, and then removes itself.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from keras_hyperbolic._utils.typing import Config

PACKAGE = "keras_hyperbolic"

# The saved classes that are not public, and so are not listed by their package's `__init__.pyi`.
_PRIVATE_CLASSES = {
    "RowEmbedding": "layers.row_embedding",
    "LayerNormGRU": "layers.layer_norm_gru",
    "RunLayer": "runs.layer",
    "Encoder": "models.encoder",
    "JoseModel": "models.jose.model",
    "MapModel": "models.map.model",
    "RankingModel": "models.ranking",
    "SentenceModel": "models.sentences.model",
    "Whitening": "models.sentences.whitening",
    "NamingModel": "runs.legacy.naming_model",
    "SubwordMean": "runs.legacy.naming_model",
}


def saved_classes() -> dict[str, str]:
    """The module that gives each class which needs Keras. A test holds this to the registry."""
    packages = ("layers", "losses", "metrics", "optimizers")
    public = {name: package for package in packages for name in _module(package).__all__}
    return (
        public
        | dict.fromkeys(("InBall", "OnManifold", "OnSphere"), "constraints")
        | _PRIVATE_CLASSES
    )


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{PACKAGE}.{name}")


def register_once_keras_loads() -> None:
    """Registers the classes now if Keras is loaded, or else as soon as it is."""
    if "keras" in sys.modules:
        _register(sys.modules["keras"])
    else:
        sys.meta_path.insert(0, _KerasWatcher())


def _register(keras: ModuleType) -> None:
    for name, module in saved_classes().items():
        keras.saving.get_custom_objects().setdefault(f"{PACKAGE}>{name}", _StandIn(name, module))
    if "tensorflow" in sys.modules:
        # No branch of ours is on a tensor. AutoGraph would only take time, and warn of a `:=`.
        rules = importlib.import_module("tensorflow.python.autograph.core.config")
        vars(rules)["CONVERSION_RULES"] += (rules.DoNotConvert(PACKAGE),)
    # These import no Keras, so they cannot register themselves.
    geometry, manifolds = _module("geometry"), _module("manifolds")
    register = keras.saving.register_keras_serializable
    for name in manifolds.__all__:
        register(PACKAGE)(getattr(manifolds, name))
    for name in geometry.__all__:
        formulas = getattr(geometry, name)
        for function in filter(callable, (getattr(formulas, x) for x in formulas.__all__)):
            register(PACKAGE, f"{name}.{function.__name__}")(function)


class _StandIn:
    """Holds a class's place in Keras's registry until its module is imported."""

    def __init__(self, name: str, module: str) -> None:
        self.name, self.module = name, module

    def from_config(self, config: Config) -> object:
        return getattr(_module(self.module), self.name).from_config(config)


class _KerasWatcher:
    """An import hook that leaves the finding to the others, and acts after `import keras`."""

    searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "keras" or self.searching:
            return None
        self.searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                _register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
