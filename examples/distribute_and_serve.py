"""Trains a film recommender under `tf.distribute`, and queries its SavedModel as a server would.

    python examples/distribute_and_serve.py ml-latest-small/ratings.csv

The data is MovieLens (Harper and Konstan 2015), from grouplens.org/datasets/movielens, whose terms
are non-commercial. Any table with a header and the integer columns `userId` and `movieId`, and a
`rating` out of 5, will do. The evaluation holds a users-by-films matrix, so take a small edition.
"""

import argparse
import math
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("ratings", type=Path)
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--cpus", type=int, help="split the CPU into so many replicas, to try several")
parser.add_argument("--output", type=Path, help="a folder; by default a temporary one")
args = parser.parse_args()
output = args.output or Path(tempfile.mkdtemp())

"""## Choose the devices

`MirroredStrategy` takes every GPU, or else the CPU. For several machines, see `multi_worker.py`.
"""

devices = None
if args.cpus:
    cpu, part = tf.config.list_physical_devices("CPU")[0], tf.config.LogicalDeviceConfiguration()
    tf.config.set_logical_device_configuration(cpu, [part] * args.cpus)
    devices = tf.config.list_logical_devices("CPU")
strategy = tf.distribute.MirroredStrategy(devices)

"""## Read who liked what

A rating of 4 or more is a like. A random fifth of the likes is kept for the test.
"""

ratings = np.genfromtxt(args.ratings, delimiter=",", names=True)
likes = ratings[ratings["rating"] >= 4]
user_ids, users = np.unique(likes["userId"].astype(int), return_inverse=True)
film_ids, films = np.unique(likes["movieId"].astype(int), return_inverse=True)
test, train = np.split(np.random.default_rng(0).permutation(len(likes)), [len(likes) // 5])
popularity = np.bincount(films[train], minlength=len(film_ids))
print(
    f"{len(likes):,} likes of {len(user_ids):,} users for {len(film_ids):,} films; "
    f"replicas: {strategy.num_replicas_in_sync}"
)

"""## Build two towers in the strategy's scope

Users and films are points on a sphere, as likes form no hierarchy. The loss takes the other films
of a batch as negatives, and `popularity` makes up for how often a hit is among them.
"""

batch_size = 256 * strategy.num_replicas_in_sync
steps = args.epochs * math.ceil(len(train) / batch_size)

keras.utils.set_random_seed(0)
with strategy.scope():
    user_table = kh.layers.SphereEmbedding(len(user_ids), 16)
    film_table = kh.layers.SphereEmbedding(len(film_ids), 16)
    user, film = keras.Input((), dtype="int32", name="user"), keras.Input((), dtype="int32")
    query = user_table(user)
    towers = keras.Model([user, film], keras.ops.stack([query, film_table(film)], axis=1))
    towers.compile(
        kh.optimizers.RiemannianAdam(kh.optimizers.FitDecay(0.3, span=(0, steps))),
        kh.losses.InBatchContrastiveLoss(0.25, popularity=popularity, manifold=film_table.manifold),
    )

"""## Train with stock `fit`

The batch is global, and each replica finds its negatives in its own part of it.
"""

towers.fit([users[train], films[train]], films[train], batch_size, args.epochs, verbose=0)

"""## Export the search

`NearestNeighbors` puts the search into the model, and leaves out the films that a user has seen.
TF Serving takes the folder above the version's number.
"""

seen = keras.Input((None,), dtype="int32", name="seen")
found, scores = kh.layers.NearestNeighbors(film_table, k=20)(query, exclude=seen)
search = keras.Model({"user": user, "seen": seen}, {"films": found, "scores": scores})
search.export(output / "recommender" / "1", verbose=False)

"""## Load it, and ask for every user

Loading needs TensorFlow alone. Each user's films are padded with -1 to one length.
"""

liked, held_out = np.zeros((2, len(user_ids), len(film_ids)), bool)
liked[users[train], films[train]] = held_out[users[test], films[test]] = True
history = np.sort(np.where(liked, np.arange(len(film_ids)), -1))[:, -liked.sum(axis=1).max() :]

loaded = tf.saved_model.load(str(output / "recommender" / "1"))
serve = loaded.signatures["serving_default"]
served = serve(user=tf.range(len(user_ids)), seen=tf.constant(history, tf.int32))["films"].numpy()
print(f"For user {user_ids[0]}, the films {film_ids[served[0, :5]].tolist()}")

"""## Compare with popularity

Recall@20 is the share of a user's held-out likes that are among 20 answers. The baseline gives each
user the most liked films that they have not seen.
"""


def recall(answers: np.ndarray) -> float:
    hits = (np.take_along_axis(held_out, answers, axis=1) & (answers >= 0)).sum(axis=1)
    tested = held_out.any(axis=1)
    return float(np.mean(hits[tested] / held_out[tested].sum(axis=1)))


popular = np.argsort(np.where(liked, 1, -popularity), kind="stable")[:, :20]
print(f"{'':<14}{'recall@20':>10}")
print(f"{'popularity':<14}{recall(popular):>10.3f}")
print(f"{'served model':<14}{recall(served):>10.3f}")
print(f"The SavedModel is in {output / 'recommender'}")
