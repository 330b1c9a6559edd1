"""A map's signatures."""

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.serving.table import Outputs, Table
from keras_hyperbolic.vectors.table import Vectors


class ScaledTable(Table):
    """Serves a table with its distances in the input's units."""

    def __init__(self, vectors: Vectors, scale: float) -> None:
        super().__init__(vectors)
        self.scale = scale

    def distance(self, a: Tensor, b: Tensor) -> Outputs:
        found = super().distance(a, b)
        return found | {"distance": found["distance"] * self.scale}

    def neighbors(self, text: Tensor, k: Tensor) -> Outputs:
        found = super().neighbors(text, k)
        return found | {"distances": found["distances"] * self.scale}
