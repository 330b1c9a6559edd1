"""Tells the metrics and the decoder which classes a tree head's outputs stand for."""

import dataclasses
import itertools
from collections.abc import Iterable

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree


@dataclasses.dataclass(frozen=True)
class Outputs:
    """What a head's outputs stand for. `time` orders it among other heads' and metrics' events."""

    tree: LabelTree
    multi_label: bool
    time: int


_clock = itertools.count()
_latest: list[Outputs] = []


def announce(outputs: Tensor, tree: LabelTree, multi_label: bool) -> Tensor:
    _latest[:] = [Outputs(tree, multi_label, next(_clock))]
    return backend.tag(outputs, "classes", _latest[0])


class Classes:
    """The classes of a metric or a decoder: those that it was given, or else its head's."""

    def __init__(self, hierarchy: Hierarchy | LabelTree, classes: Iterable[str] | None) -> None:
        self.tree = LabelTree.of(hierarchy, classes)
        self._open = hierarchy if classes is None and isinstance(hierarchy, Hierarchy) else None
        self.multi_label: bool | None = None
        self.forget()

    def forget(self) -> None:
        """Heads that were called before now say nothing of the scores to come."""
        self._since = next(_clock)

    def of(self, scores: Tensor) -> LabelTree:
        """The tree whose classes the last axis of `scores` runs over."""
        width, head = scores.shape[-1], backend.tag_of(scores, "classes")
        certain = head is not None
        # A later layer, or JAX's step, drops the head's note. It is likely the last one called.
        if not certain and _latest and _latest[0].time > self._since:
            head = _latest[0] if len(_latest[0].tree.classes) == width else None
        if head is not None:
            self.multi_label = head.multi_label
        if self._open is not None and certain:
            self.tree = LabelTree.of(self._open, head.tree.class_keys)
        elif self._open is not None and width == len(self._open):
            self.tree = LabelTree.of(self._open, self._open.keys)
        elif self._open is not None:
            self.tree = LabelTree.of(self._open)
        doubted = head is not None and (certain or self._open is not None)
        if width != len(self.tree.classes) or (doubted and self._differs_from(head.tree, certain)):
            raise ValueError(
                f"Expected scores of the {len(self.tree.classes)} classes that begin with "
                f"{self.tree.class_keys[:3]}, but these {width} are in another order or of other "
                "classes. Pass the head's own: `classes=head.classes`."
            )
        return self.tree

    def scored(self, y_pred: Tensor) -> tuple[Tensor, LabelTree]:
        """A metric's scores, with their tree. A decoder's positions become one-hot scores."""
        scores = ops.convert_to_tensor(y_pred)
        if keras.backend.is_int_dtype(scores.dtype) and (
            len(scores.shape) == 1 or scores.shape[-1] != len(self.tree.classes)
        ):
            head = backend.tag_of(scores, "classes")
            scores = ops.one_hot(scores, len((head or self).tree.classes))
            backend.tag(scores, "classes", head)
        return scores, self.of(scores)

    def _differs_from(self, other: LabelTree, certain: bool) -> bool:
        related = certain or any(key in self.tree.keys for key in other.class_keys[:1])
        return related and other.class_keys != self.tree.class_keys

    def get_config(self) -> Config:
        return self.tree.get_config()


def as_probabilities(scores: Tensor, independent: bool = False) -> Tensor:
    """The softmax of logits, or their sigmoids if `independent`. Probabilities stay as they are."""
    given = ops.all(ops.logical_and(scores >= 0, scores <= 1), axis=-1, keepdims=True)
    if independent:
        return ops.where(ops.all(given), scores, ops.sigmoid(scores))
    whole = ops.abs(ops.sum(scores, axis=-1, keepdims=True) - 1) < 1e-2
    return ops.where(ops.logical_and(given, whole), scores, ops.softmax(scores))
