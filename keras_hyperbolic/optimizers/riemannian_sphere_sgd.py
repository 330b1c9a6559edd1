"""The optimizer of JoSE."""

import math
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds import Manifold, Sphere
from keras_hyperbolic.optimizers.riemannian import ManifoldSGD
from keras_hyperbolic.optimizers.rowwise import Rate


@keras.saving.register_keras_serializable(PACKAGE)
class RiemannianSphereSGD(ManifoldSGD):
    """SGD along the unit sphere, by the rule of Meng et al. (2019).

    `x <- normalize(x - rate * (1 + x·g / |g|) * (g - (x·g) x))`

    This rule moves the rows of `SphereEmbedding` and `SphereClassifier`, and of any weight with the
    constraint `kh.constraints.OnSphere()`. A weight on another manifold takes that manifold's step
    of Riemannian SGD, and any other weight one of plain SGD. The gradients of a repeated id are
    summed first, and rows with no gradient stay as they are.

    Args:
        learning_rate: A number or a schedule. The paper's 0.04 is for a loss *summed* over the
            batch. Keras averages by default: use `reduction="sum"`, or scale the rate up.
        angular_multiplier: Whether to apply the factor `1 + x·g / |g|`.
        max_step: If given, the longest tangent step that a row may take.
        max_gradient: If given, a step is also capped at this times the rate, so that the steps of
            a row with large gradients shrink with a schedule too.
        **kwargs: The arguments of any Keras optimizer, such as `clipnorm`. `weight_decay`,
            `global_clipnorm`, `use_ema` and gradient accumulation touch every row at each step.

    Example:

    >>> import keras_hyperbolic as kh
    >>> model = keras.Sequential([keras.Input((8,)), kh.layers.SphereClassifier(5)])
    >>> model.compile(RiemannianSphereSGD(), kh.losses.JointMarginLoss())

    Reference: [Meng et al., 2019](https://arxiv.org/abs/1911.01196)
    """

    def __init__(
        self,
        learning_rate: Rate = 0.04,
        angular_multiplier: bool = True,
        max_step: float | None = None,
        max_gradient: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.angular_multiplier = checks.one_of(
            "angular_multiplier", angular_multiplier, (False, True)
        )
        self.max_step = None if max_step is None else checks.number("max_step", max_step)
        self.max_gradient = (
            None if max_gradient is None else checks.number("max_gradient", max_gradient)
        )

    def _step(self, manifold: Manifold, points: Tensor, gradient: Tensor, rate: Tensor) -> Tensor:
        if not isinstance(manifold, Sphere):
            return super()._step(manifold, points, gradient, rate)
        cap = self.max_step
        if self.max_gradient is not None:
            cap = ops.minimum(rate * self.max_gradient, cap or math.inf)
        return sphere.descend(points, gradient, rate, self.angular_multiplier, cap)
