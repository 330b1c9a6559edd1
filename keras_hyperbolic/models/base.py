"""What the built-in models add to `keras.Model`."""

import inspect
import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import keras
from keras import ops

from keras_hyperbolic._keras import backend, faults
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Shape, Tensor
from keras_hyperbolic.data.sampler import Arrays, Sampler, Share
from keras_hyperbolic.distribute import strategies
from keras_hyperbolic.distribute.replicas import MultiWorkerMixin
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models import id_guard
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.training import shim

if TYPE_CHECKING:
    from keras_hyperbolic.training.fused.step import FusedStep


class EmbeddingModel(MultiWorkerMixin, keras.Model):
    """A model over a dict of arrays, which has a loss of its own and knows our datasets."""

    any_length: ClassVar[tuple[str, ...]] = ()
    """The inputs whose second axis may differ from batch to batch."""

    _seen_inputs: tuple[tuple[str, tuple[int | None, ...], str], ...] = ()

    def default_loss(self) -> keras.Loss | None:
        """What `compile` uses when given no loss."""
        return None

    def _table_sizes(self) -> id_guard.Sizes:
        return {}

    def _check_ids(self, batch: Arrays) -> None:
        sizes = self._table_sizes()
        if any(batch[name].max() >= sizes[name] for name in sizes.keys() & batch):
            raise id_guard.out_of_range(sizes)

    def _fused_step(self, sampler: Sampler, share: Share) -> "FusedStep | None":
        """The step in Numba that equals this model's, as it is compiled, if there is one."""
        return None

    def _prepare_to_fuse(self, sampler: Sampler) -> None:
        """Does what Keras's first step would have done."""
        with strategies.scope(strategies.of(self)):
            self.optimizer.build(self.trainable_variables)
        shapes = sampler.shapes().items()
        self._note_inputs((name, *spec) for name, spec in shapes if name != "weights")

    def _note_inputs(self, inputs: Iterable[tuple[str, Shape, str]]) -> None:
        """Keras notes shapes only as it builds a model, and would take the ids for floats."""
        self._seen_inputs = self._seen_inputs or tuple(
            (name, (None,) if name in self.any_length else tuple(shape), dtype)
            for name, shape, dtype in inputs
        )

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """As `keras.Model.compile`, but by default with this model's own loss, and XLA."""
        arguments = _by_name(keras.Model.compile, *args, **kwargs)
        arguments["loss"] = arguments.get("loss") or self.default_loss()
        if backend.TENSORFLOW and not arguments.get("run_eagerly"):
            arguments.setdefault("jit_compile", True)
        super().compile(**arguments)

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """As `keras.Model.fit`."""
        self._assert_compile_called("fit")
        with shim.adapted(self, _by_name(keras.Model.fit, *args, **kwargs)) as arguments:
            callbacks = shim.listed(arguments.get("callbacks"))
            guard = id_guard.RaiseOnRefusal(self._table_sizes())
            return super().fit(**arguments | {"callbacks": [guard, *callbacks]})

    def compute_loss(
        self,
        x: dict[str, Tensor] | None = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """As `keras.Model.compute_loss`. A batch with an id out of range has no gradient."""
        with faults.unchecked():
            loss = super().compute_loss(x, y, y_pred, sample_weight, training)
        valid = id_guard.all_in_range(x or {}, self._table_sizes())
        return ops.where(valid, loss, id_guard.REFUSED if training else math.nan)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As `keras.Model.evaluate`. One of our datasets gives the same batches each time."""
        return super().evaluate(shim.same_each_time(self, x), *args, **kwargs)

    def export(self, filepath: PathLike, *args: Any, **kwargs: Any) -> None:
        """As `keras.Model.export`: by default, for inputs like those of the first call."""
        arguments = _by_name(keras.Model.export, filepath, *args, **kwargs)
        if arguments.get("input_signature") is None and self._seen_inputs:
            specs = {
                name: keras.InputSpec(dtype, (None, *shape), name=name)
                for name, shape, dtype in self._seen_inputs
            }
            arguments["input_signature"] = [specs]
        super().export(**arguments)

    def __call__(self, inputs: dict[str, Tensor], *args: Any, **kwargs: Any) -> Tensor:
        self._note_inputs(
            (name, x.shape[1:], "int32" if keras.backend.is_int_dtype(x.dtype) else "float32")
            for name, x in inputs.items()
        )
        sizes = self._table_sizes()
        valid = id_guard.all_in_range(inputs, sizes)
        if backend.is_concrete(valid):  # Then the tables raise.
            return super().__call__(inputs, *args, **kwargs)
        with faults.unchecked():
            outputs = super().__call__(id_guard.clipped(inputs, sizes), *args, **kwargs)
        if self.losses:
            self.add_loss(ops.where(valid, 0.0, math.nan))
        return ops.where(valid, outputs, ops.cast(math.nan, outputs.dtype))

    @property
    def step(self) -> int:
        """How many batches have been trained on."""
        return shim.step_of(self)

    def get_config(self) -> Config:
        return super().get_config() | {"seen_inputs": self._seen_inputs}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        arguments = keras.saving.deserialize_keras_object(config)
        seen = arguments.pop("seen_inputs", ())
        model = cls(**arguments)
        model._seen_inputs = seen
        return model

    def get_compile_config(self) -> Config:
        return super().get_compile_config() | {"as_given": True}

    def compile_from_config(self, config: Config) -> None:
        """Keras leaves this to a model that has its own `compile`."""
        options = keras.saving.deserialize_keras_object(config)
        if not options.pop("as_given", False):
            # 0.1.0 stored its own 32 steps an execution, and the span of the last `fit`.
            options["steps_per_execution"] = 1
            schedule = backend.schedule_of(options["optimizer"])
            if isinstance(schedule, FitDecay) and schedule.follows_fit:
                schedule.span = None
        self.compile(**options)
        self.optimizer.build(self.trainable_variables)


def check_memory(rows: int, width: int, copies: int) -> None:
    """Refuses float32 tables that, with their optimizer state and exports, cannot fit in memory."""
    tables = f"Tables of {rows:,} rows by {width:,}"
    checks.memory(rows * width * copies, tables, "Lower --dim, or embed fewer rows.")


def _by_name(method: Callable[..., object], /, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """The arguments of a call to one of Keras's methods, all by name."""
    _, *given = inspect.signature(method).bind(None, *args, **kwargs).arguments.items()
    arguments = dict(given)
    return arguments.pop("kwargs", {}) | arguments
