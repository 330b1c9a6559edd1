"""Embeds a graph so that its distances are kept, in flat space, in a ball and in a product.

    python examples/graph_in_a_product.py EDGES

`EDGES` has two node names a line, for a connected graph. Gu et al. (2019) use the western US power
grid and a graph of computer scientists and their doctoral advisers, which are at
github.com/HazyResearch/hyperbolics.
"""

import argparse
from pathlib import Path

import keras
import numpy as np
from keras import ops
from scipy import sparse
from scipy.sparse import csgraph

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import Euclidean, PoincareBall, Product, Sphere

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("edges", type=Path, help="a file with two node names a line")
parser.add_argument("--steps", type=int, default=4000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

"""## Measure the graph

The target for two nodes is the number of edges on the shortest path between them.
"""

names, ends = np.unique(np.loadtxt(args.edges, str, usecols=(0, 1)), return_inverse=True)
size = len(names)
links = sparse.coo_array((np.ones(ends.size // 2), ends.reshape(-1, 2).T), (size, size))
hops = csgraph.shortest_path(links.tocsr(), directed=False, unweighted=True).astype("float32")
if not np.isfinite(hops).all():
    parser.error("the graph is not connected")
print(f"{size:,} nodes, at most {hops.max():.0f} edges apart")

"""## Choose the spaces

Each has ten dimensions. A tree fits a ball, and a cycle fits a sphere, so a graph with both may fit
their product. A sphere of five dimensions takes six coordinates.
"""

spaces = {
    "flat": Product([(Euclidean(), 10)]),
    "ball": Product([(PoincareBall(), 10)]),
    "ball x ball": Product([(PoincareBall(), 5), (PoincareBall(), 5)]),
    "ball x sphere": Product([(PoincareBall(), 5), (Sphere(), 6)]),
}

"""## Build the model

It takes two lists of nodes, and returns all distances between them. Each factor's distances are
multiplied by a learned scale. That is the same as learning its curvature, which is `1 / scale²`,
and it serves a sphere too.
"""


class GraphDistances(keras.Model):
    def __init__(self, space: Product) -> None:
        super().__init__()
        self.space = space
        self.table = kh.layers.ManifoldEmbedding(size, space.dim, 0.5, manifold=space)
        start = keras.initializers.Constant(np.log(hops.mean() / 2))
        self.log_scales = self.add_weight((len(space.factors),), start)

    def call(self, nodes):
        rows, columns = (self.space.split(self.table(ids)) for ids in nodes)
        squares = [
            ops.square(ops.exp(self.log_scales[i]) * factor.pairwise_distance(rows[i], columns[i]))
            for i, (factor, _) in enumerate(self.space.factors)
        ]
        return ops.sqrt(sum(squares) + 1e-12)


def distortion(true, found):
    """The mean of `|found / true - 1|` over the pairs of distinct nodes."""
    errors = ops.divide_no_nan(ops.abs(found - true), true)
    return ops.sum(errors) / ops.cast(ops.count_nonzero(true), "float32")


"""## Train

A step takes two random sets of nodes, and all pairs between them.
"""


def batches(rng):
    while True:
        rows, columns = (rng.choice(size, min(size, 256), replace=False) for _ in range(2))
        yield (rows, columns), hops[np.ix_(rows, columns)]


print(f"{'':<16}{'distortion':>10}  scales")
for name, space in spaces.items():
    keras.utils.set_random_seed(args.seed)
    model = GraphDistances(space)
    rate = kh.optimizers.FitDecay(0.05, power=2, total_steps=args.steps)
    model.compile(kh.optimizers.LazyAdam(rate, beta_2=0.99), distortion, jit_compile=True)
    data = batches(np.random.default_rng(args.seed))
    model.fit(data, steps_per_epoch=args.steps, shuffle=False, verbose=0)

    everyone = np.arange(size)
    parts = np.array_split(everyone, 1 + size // 1024)
    found = np.vstack([ops.convert_to_numpy(model((part, everyone))) for part in parts])
    scales = " ".join(f"{scale:.1f}" for scale in np.exp(model.log_scales.numpy()))
    print(f"{name:<16}{float(distortion(hops, found)):>10.4f}  {scales}", flush=True)
