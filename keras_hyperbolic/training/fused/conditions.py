"""When a fused step computes just what the Keras layers would."""

import keras

from keras_hyperbolic._keras import backend
from keras_hyperbolic.manifolds import Sphere
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.riemannian import ManifoldOptimizer, is_only_marked, space_of

_OPTIMIZER_OPTIONS = (
    *("clipnorm", "clipvalue", "global_clipnorm", "weight_decay", "use_ema"),
    *("loss_scale_factor", "gradient_accumulation_steps"),
)


def is_plain(model: keras.Model, optimizer_type: type) -> bool:
    """Whether `model` trains float32 tables on one CPU, with none of `compile`'s extras."""
    if not backend.TENSORFLOW or type(model.optimizer) is not optimizer_type:
        return False
    import numba  # Not needed under the other back ends.

    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return False  # The kernels cannot run as Python.
    strategy, config = model.distribute_strategy, model.get_compile_config()
    local = [strategy.experimental_local_results(v.value)[0] for v in model.weights]
    return (
        strategy.num_replicas_in_sync == 1
        and (model.jit_compile or model._jit_in_parts)
        and not model.run_eagerly
        and "train_step" not in vars(model)
        and not any(config.get(name) for name in ("metrics", "weighted_metrics", "loss_weights"))
        and not any(getattr(model.optimizer, name) for name in _OPTIMIZER_OPTIONS)
        and isinstance(backend.schedule_of(model.optimizer), FitDecay | keras.Variable)
        and all(v.trainable and v.dtype == "float32" and not v.regularizer for v in model.weights)
        and all(_has_own_constraint(v, model.optimizer) for v in model.weights)
        and not any(layer.activity_regularizer for layer in model._flatten_layers())
        and all("CPU" in variable.device for variable in local)
    )


def _has_own_constraint(variable: keras.Variable, optimizer: keras.Optimizer) -> bool:
    """The kernel of a Riemannian optimizer keeps rows on the sphere, and any other nowhere."""
    if isinstance(optimizer, ManifoldOptimizer):
        return is_only_marked(variable) and type(space_of(variable)) is Sphere
    return variable.constraint is None
