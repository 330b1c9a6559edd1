"""A loss that puts a child inside its parent's cone."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.losses._pairs import PairLoss
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic


@keras.saving.register_keras_serializable(PACKAGE)
class EntailmentConeLoss(PairLoss):
    """Asks for a child to lie in the cone that opens outward from its parent.

    `y_pred` holds `(..., 2, d)` pairs of a child and a parent. `y_true`, `(...)`, is 1 where the
    child is a kind of the parent and 0 where it is not. A true pair costs its `energy`, and a
    false one `max(0, margin - energy)`.

    Args:
        aperture: `K` in the half aperture `asin(2K / sinh r)` of a parent at the radius `r`.
        margin: The angle by which a false child should lie outside the cone.
        manifold: A hyperbolic space. Defaults to `kh.manifolds.PoincareBall()`.
        reduction: How the examples' losses are combined, as in any Keras loss.
        name: The name of the loss.
        dtype: The dtype to compute in.

    Example:

    >>> pairs = ops.array([[[0.8, 0.0], [0.5, 0.0]]])
    >>> float(EntailmentConeLoss()(ops.ones(1), pairs))
    0.0

    Reference: [Ganea et al., 2018](https://arxiv.org/abs/1804.01882)
    """

    def __init__(
        self,
        aperture: float = 0.1,
        margin: float = 0.1,
        *,
        manifold: Manifold | None = None,
        reduction: str | None = "sum_over_batch_size",
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        super().__init__(manifold, reduction, name, dtype)
        if not isinstance(self.manifold, Hyperbolic):
            raise checks.invalid("manifold", "one with cones, such as `PoincareBall()`", manifold)
        self._to_polar = self.manifold.to_unit_polar
        self.aperture = checks.number("aperture", aperture)
        self.margin = checks.number("margin", margin, ends="[)")

    def energy(self, child: Tensor, parent: Tensor) -> Tensor:
        """Returns the angle by which `child` lies outside the cone of `parent`, or 0 inside."""
        return poincare.cone_energy(self._to_polar(child), self._to_polar(parent), self.aperture)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        energy = self.energy(*self._split(y_pred))
        if len(y_true.shape) > len(energy.shape):
            y_true = ops.squeeze(y_true, -1)
        return y_true * energy + (1 - y_true) * ops.relu(self.margin - energy)
