"""The class that is least far from the truth, in expectation."""

from collections.abc import Iterable
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import legacy
from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree


@keras.saving.register_keras_serializable(PACKAGE)
class TreeDecoder(keras.layers.Layer):
    """Picks the class with the least expected tree distance from the true one.

    Where a model hesitates among the classes of one branch, this prefers that branch to a single
    likelier class elsewhere. It works after any head, and needs no training. The distance is that
    of `kh.metrics.TreeDistance`.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: The key of each score, such as `head.classes`. It has to be given.
        from_logits: Whether the inputs are logits rather than probabilities. Otherwise a row that
            is no probabilities raises an error, or gives -1 in a compiled `predict`.
        temperature: What the logits are divided by. Raise it for a model that is overconfident.
        dtype: The dtype policy. The layer computes in at least float32.

    Input shape: `(..., classes)`.

    Output shape: `(...)`, integer positions in `classes`.

    Example:

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> decoder = TreeDecoder(tree, classes=["cat", "dog", "oak"])
    >>> ops.convert_to_numpy(decoder(ops.array([[0.3, 0.32, 0.38]]))).tolist()
    [1]

    Reference: [Karthik et al., 2021](https://arxiv.org/abs/2104.00795)
    """

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        *,
        from_logits: bool = False,
        temperature: float = 1.0,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self._tree, self._checks = LabelTree.told(hierarchy, classes), Checks()
        self.from_logits = checks.one_of("from_logits", from_logits, (False, True))
        self.temperature = checks.number("temperature", temperature)
        self.supports_masking = True

    @property
    def classes(self) -> tuple[str, ...]:
        """The key of each position."""
        return self._tree.class_keys

    @property
    def metrics(self) -> list[keras.Metric]:
        return super().metrics + self._checks.watchers()

    def call(self, inputs: Tensor) -> Tensor:
        tree, valid = self._tree, True
        tree.check_width(inputs.shape[-1])
        if self.from_logits == legacy.UNTOLD:
            shares = legacy.probabilities(inputs, independent=False)
        elif self.from_logits:
            shares = ops.softmax(inputs)
        else:
            shares, valid = inputs, self._checks.require_probabilities(inputs, whole=True)
        if self.temperature != 1:
            shares = ops.softmax(ops.log(shares + 1e-37) / self.temperature)
        if any(len(parents) > 1 for parents in tree.parents):
            risks = ops.matmul(shares, ops.cast(tree.distances, shares.dtype))
        else:
            risks = _risks_in_tree(tree, shares)
        best = ops.top_k(-risks, 1)[1][..., 0]  # LiteRT lacks an op that `argmin` needs.
        return ops.where(valid, ops.cast(best, "int32"), -1)

    def compute_output_spec(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        self._tree.check_width(inputs.shape[-1])
        return keras.KerasTensor(inputs.shape[:-1], "int32")

    def get_config(self) -> Config:
        return super().get_config() | arguments_of(self) | {"hierarchy": self._tree.get_config()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        arguments = dict(config)
        from_logits = arguments.pop("from_logits", legacy.UNTOLD)
        layer = cls(LabelTree.from_config(arguments.pop("hierarchy")), **arguments)
        layer.from_logits = from_logits
        return layer


def _risks_in_tree(tree: LabelTree, shares: Tensor) -> Tensor:
    """Up to a constant, with no matrix of all distances.

    The link above a node is on the path if the class or the truth lies under it, but not both. So
    each link above a class adds `1 - 2 mass` to its risk, where `mass` is the share under it.
    """
    columns, top = np.ascontiguousarray(tree.lines[0].T), len(tree.keys)
    by_class = ops.moveaxis(shares, -1, 0)
    mass: Tensor = sum(ops.segment_sum(by_class, column, top + 1) for column in columns)
    cost = ops.concatenate([1 - 2 * mass[:top], ops.zeros_like(mass[top:])])
    risks = sum(ops.take(cost, column, axis=0) for column in columns)
    return ops.moveaxis(risks, 0, -1)
