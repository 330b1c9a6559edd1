"""What the metrics over a tree of labels share."""

from collections.abc import Iterable
from typing import Self

from keras_hyperbolic._keras.classes import Classes
from keras_hyperbolic._utils.typing import Config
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
        self._classes = Classes(hierarchy, classes)

    def reset_state(self) -> None:
        super().reset_state()
        self._classes.forget()

    def get_config(self) -> Config:
        return super().get_config() | {"hierarchy": self._classes.get_config()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        arguments = dict(config)
        return cls(LabelTree.from_config(arguments.pop("hierarchy")), **arguments)
