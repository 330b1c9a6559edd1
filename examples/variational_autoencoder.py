"""Trains a variational autoencoder with a curved latent space, beside its flat twin.

    python examples/variational_autoencoder.py [ROWS.npy]

The rows are of zeros and ones. By default they are scikit-learn's 1,797 digits of 8 × 8 pixels.
"""

import argparse
from pathlib import Path

import keras
import numpy as np
from scipy.special import logsumexp
from sklearn.datasets import load_digits

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("rows", type=Path, nargs="?", help="an array [rows, features]")
parser.add_argument("--dims", type=int, nargs="+", default=[2, 8])
parser.add_argument("--spaces", nargs="+", default=["poincare", "sphere", "euclidean"])
parser.add_argument("--epochs", type=int, default=150)
args = parser.parse_args()

rows = (np.load(args.rows) if args.rows else load_digits().data > 7).astype("float32")
rows = np.random.default_rng(0).permutation(rows)
test, valid, train = np.split(rows, [len(rows) // 5, len(rows) * 3 // 10])

"""## Build the two halves

The encoder gives a mean, which is a point, and a scale. `ManifoldSampling` draws a point from them,
and adds the KL divergence to the loss. A sphere of `dim` dimensions has one coordinate more.
"""


def halves(space: str, dim: int) -> tuple[keras.Model, keras.Model]:
    width, scales = (dim + 1, 1) if space == "sphere" else (dim, dim)
    pixels = keras.Input(rows.shape[1:])
    hidden = keras.layers.Dense(128, "relu")(pixels)
    inward = kh.layers.ManifoldProjection if space == "sphere" else kh.layers.ExpMap
    mean = inward(manifold=space)(keras.layers.Dense(width)(hidden))
    outward = keras.layers.Identity() if space == "sphere" else kh.layers.LogMap(manifold=space)
    layers = [outward, keras.layers.Dense(128, "relu"), keras.layers.Dense(rows.shape[1])]
    # On a sphere the scale stays under 1, as a wide one soon hides the mean, and training stalls.
    log_scale = keras.layers.Dense(scales, "log_sigmoid" if space == "sphere" else None)(hidden)
    encoder = keras.Model(pixels, [mean, log_scale])
    return encoder, keras.Sequential([keras.Input((width,)), *layers])


def surprise(pixels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """An example's whole negative log-likelihood, which the divergence is weighed against."""
    return keras.ops.sum(keras.ops.binary_crossentropy(pixels, logits, from_logits=True), axis=-1)


"""## Train, and score held-out rows

Training stops when the validation loss does. A row's likelihood is then estimated from 500 samples,
each weighted by its prior density over the density that it was drawn from.
"""


def log_likelihood(space: str, dim: int) -> float:
    keras.utils.set_random_seed(0)
    (encoder, decoder), sampling = halves(space, dim), kh.layers.ManifoldSampling(manifold=space)
    # Called with `training=True`, the layer also samples for the validation loss.
    model = keras.Model(encoder.input, decoder(sampling(encoder.output, training=True)))
    model.compile(keras.optimizers.Adam(0.003), surprise)
    stop = keras.callbacks.EarlyStopping(patience=20, restore_best_weights=True)
    checks = (np.tile(valid, (4, 1)),) * 2
    options = {"validation_data": checks, "validation_batch_size": 4096, "callbacks": [stop]}
    model.fit(train, train, batch_size=128, epochs=args.epochs, verbose=0, **options)

    repeated = np.repeat(test, 500, axis=0)
    mean, log_scale = encoder(repeated)
    z = sampling([mean, log_scale], training=True)
    weights = sampling.log_prior(z) - sampling.log_prob(z, mean, log_scale)
    weights = np.reshape(weights - surprise(repeated, decoder(z)), (len(test), 500))
    return float(np.mean(logsumexp(weights, axis=1)) - np.log(500))


print(f"{'nats a row':<20}" + "".join(f"{f'd={dim}':>8}" for dim in args.dims))
for space in args.spaces:
    print(f"{space:<20}" + "".join(f"{-log_likelihood(space, dim):>8.2f}" for dim in args.dims))
shares = (train.sum(axis=0) + 1) / (len(train) + 2)
alone = -np.mean(test @ np.log(shares) + (1 - test) @ np.log(1 - shares))
print(f"{'independent pixels':<20}{alone:>8.2f}")
