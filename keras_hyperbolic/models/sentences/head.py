"""From a pretrained encoder's features to a point."""

import keras
import numpy as np

from keras_hyperbolic._keras.backend import geometry_dtype
from keras_hyperbolic.layers.projection import PoincareReparam
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import direction_size
from keras_hyperbolic.models.encoder import Encoder

# Where the weight of the log length starts. From zero it grows too, but only in several passes.
_LONGER_IS_FURTHER = 0.3


def build_head(sample: np.ndarray, manifold: Manifold, dim: int, initial_norm: float) -> Encoder:
    """A row of `sample` is a sentence's features, and last the logarithm of its length.

    The direction is that of the features along the sample's principal axes. It stays so, as the
    encoder knows more of a sentence's meaning than its neighbours can teach. The radius is learned.
    """
    mean, width = sample.mean(axis=0, dtype=float), sample.shape[1]
    centred, axes = (sample - mean)[:, :-1], direction_size(manifold, dim)
    principal = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :axes]
    dtype, inputs = geometry_dtype(None), keras.Input((width,))
    x = keras.layers.Normalization(mean=mean.tolist(), variance=[1.0] * width, dtype=dtype)(inputs)
    direction = keras.layers.Dense(axes, use_bias=False, trainable=False, dtype=dtype)
    features = direction(x)
    direction.kernel.assign(np.pad(principal, [(0, 1), (0, 0)]))
    if logits := manifold.extra_features:
        radius = keras.layers.Dense(logits, dtype=dtype)
        features = keras.layers.Concatenate(dtype=dtype)([features, radius(x)])
        radius.kernel.assign(np.pad([[_LONGER_IS_FURTHER] * logits], [(width - 1, 0), (0, 0)]))
    point = PoincareReparam(None, initial_norm, "polar", manifold=manifold)
    return Encoder([keras.Model(inputs, features), point])
