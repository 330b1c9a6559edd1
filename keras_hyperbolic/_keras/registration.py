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

# Where each class that can be saved is defined. A test holds this to the registered ones.
SAVED_CLASSES = {
    "InBall": "constraints",
    "OnManifold": "constraints",
    "OnSphere": "constraints",
    "HierarchyClassifier": "layers.hierarchy_classifier",
    "ManifoldDistance": "layers.distance",
    "ManifoldEmbedding": "layers.embedding",
    "ManifoldProjection": "layers.projection",
    "PoincareClassifier": "layers.poincare_classifier",
    "PoincareDistance": "layers.distance",
    "PoincareEmbedding": "layers.embedding",
    "PoincareMLR": "layers.poincare_mlr",
    "PoincareReparam": "layers.projection",
    "SphereClassifier": "layers.sphere_classifier",
    "TreeDecoder": "layers.tree_decoder",
    "AngularMarginLoss": "losses.angular_margin",
    "HierarchicalF1": "metrics.hierarchical_f1",
    "RowEmbedding": "layers.row_embedding",
    "SphereEmbedding": "layers.embedding",
    "SphereNormalize": "layers.projection",
    "LayerNormGRU": "layers.layer_norm_gru",
    "NearestNeighbors": "layers.nearest_neighbors",
    "PoincareDense": "layers.poincare_dense",
    "PoincarePooling": "layers.poincare_pooling",
    "RunLayer": "runs.layer",
    "MeanReciprocalRank": "metrics.mean_reciprocal_rank",
    "RecallAtK": "metrics.recall_at_k",
    "EntailmentConeLoss": "losses.entailment_cone",
    "InBatchContrastiveLoss": "losses.in_batch_contrastive",
    "TreeDistance": "metrics.tree_distance",
    "JointMarginLoss": "losses.joint_margin",
    "SoftmaxRankingLoss": "losses.softmax_ranking",
    "FitDecay": "optimizers.fit_decay",
    "LazyAdam": "optimizers.lazy_adam",
    "RiemannianAdam": "optimizers.riemannian_adam",
    "RiemannianPoincareSGD": "optimizers.riemannian_poincare_sgd",
    "RiemannianSphereSGD": "optimizers.riemannian_sphere_sgd",
    "Encoder": "models.encoder",
    "JoseModel": "models.jose.model",
    "RankingModel": "models.ranking",
    "SentenceModel": "models.sentences.model",
    "Whitening": "models.sentences.whitening",
    "NamingModel": "models.hierarchy.naming",
    "SubwordMean": "models.hierarchy.naming",
}


# keras-tuner looks an objective's name up in Keras's registry, and takes its direction from the
# `__name__` of what it finds, if that is one of Keras's own metrics. So ours name one like them.
_LIKE = {
    "tree_distance": "MeanAbsoluteError",
    "hierarchical_f1": "Recall",
    "mean_reciprocal_rank": "Recall",
    **{f"recall_at_{k}": "Recall" for k in (1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 50, 100, 1000)},
}


def register_once_keras_loads() -> None:
    """Registers the classes now if Keras is loaded, or else as soon as it is."""
    if "keras" in sys.modules:
        _register(sys.modules["keras"])
    else:
        sys.meta_path.insert(0, _KerasWatcher())


def _register(keras: ModuleType) -> None:
    for name in SAVED_CLASSES:
        keras.saving.get_custom_objects().setdefault(f"{PACKAGE}>{name}", _StandIn(name))
    for name, like in _LIKE.items():
        keras.saving.get_custom_objects().setdefault(name, _Direction(like))
    # These import no Keras, so they cannot register themselves.
    geometry, manifolds = (
        importlib.import_module(f"{PACKAGE}.{name}") for name in ("geometry", "manifolds")
    )
    register = keras.saving.register_keras_serializable
    for name in manifolds.__all__:
        register(PACKAGE)(getattr(manifolds, name))
    for name in geometry.__all__:
        module = getattr(geometry, name)
        for function in filter(callable, (getattr(module, member) for member in module.__all__)):
            register(PACKAGE, f"{name}.{function.__name__}")(function)


class _StandIn:
    """Holds a class's place in Keras's registry until its module is imported."""

    def __init__(self, name: str) -> None:
        self.name = name

    def from_config(self, config: Config) -> object:
        module = importlib.import_module(f"{PACKAGE}.{SAVED_CLASSES[self.name]}")
        return getattr(module, self.name).from_config(config)


class _Direction:
    """Stands under a metric's name for keras-tuner, and is no metric."""

    def __init__(self, like: str) -> None:
        self.__name__ = like

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise ValueError("Expected a metric of `kh.metrics` as an object. Received its name.")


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
