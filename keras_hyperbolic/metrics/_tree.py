"""What the metrics over a tree of labels share."""

from collections.abc import Iterable
from typing import Self

import keras
from keras import ops

from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.metrics._base import LabelMetric


class TreeMetric(LabelMetric):
    """Knows which class each score stands for."""

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None,
        ignore_class: int | None,
        name: str,
        dtype: str | None,
    ) -> None:
        super().__init__(ignore_class, name, dtype)
        self._tree = LabelTree.told(hierarchy, classes)

    def _scores(self, y_pred: Tensor) -> Tensor:
        """The predictions as scores. A decoder's positions become one-hot rows."""
        scores, count = ops.convert_to_tensor(y_pred), len(self._tree.classes)
        if keras.backend.is_int_dtype(scores.dtype) and scores.shape[1:][-1:] != (count,):
            return ops.one_hot(scores, count)
        self._tree.check_width(scores.shape[-1])
        return scores

    def get_config(self) -> Config:
        return super().get_config() | {"hierarchy": self._tree.get_config()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        arguments = dict(config)
        return cls(LabelTree.from_config(arguments.pop("hierarchy")), **arguments)
