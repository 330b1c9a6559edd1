"""Maps a graph so that its distances are kept, in a ball and in products, beside flat space.

    python examples/graph_in_a_product.py EDGES

`EDGES` has two node names a line, for a connected graph. Gu et al. (2019) use the western US power
grid and a graph of computer scientists and their doctoral advisers, which are at
github.com/HazyResearch/hyperbolics.
"""

import argparse
from pathlib import Path

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import PoincareBall, Product, Sphere

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("edges", type=Path, help="a file with two node names a line")
parser.add_argument("--steps", type=int, default=2500)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

"""## Choose the spaces

Each has ten dimensions. A tree fits a ball, and a cycle fits a sphere, so a graph with both may fit
their product. A sphere of five dimensions takes six coordinates. In a product, each ball learns its
own curvature.
"""

spaces = {
    "ball": (10, PoincareBall()),
    "ball x ball": (10, Product([(PoincareBall(), 5), (PoincareBall(), 5)])),
    "ball x sphere": (11, Product([(PoincareBall(), 5), (Sphere(), 6)])),
}

"""## Train

The distance between two nodes is the number of edges on the shortest path between them. Distortion
is the mean of `|d / D - 1|`, for the map's distance `d` and the graph's `D`. Every map is trained
beside a flat one with as many coordinates.
"""

graph = kh.data.read_items(args.edges, "edges")
options = {"steps": max(args.steps // 10, 1), "seed": args.seed, "verbose": False}
print(f"{'':<16}{'distortion':>10}")
for name, (dim, space) in spaces.items():
    run = kh.train_map(graph, dim=dim, geometry=space, **options)
    scores = run.evaluate("distortion")
    if name == "ball":
        print(f"{'flat':<16}{scores['flat']['distortion']:>10.4f}")
    print(f"{name:<16}{scores['distortion']:>10.4f}", flush=True)

a, b = graph.keys[0], graph.keys[-1]
print(f"On the last map, {a} and {b} are {run.distance(a, b):.1f} edges apart.")
