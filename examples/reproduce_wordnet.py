"""Makes the WordNet reconstruction table of Dhingra et al. (2018) again, beside its baselines.

    python examples/reproduce_wordnet.py
    python examples/reproduce_wordnet.py /usr/share/wordnet --dims 5 20 100

With no path it takes WordNet's mammals, which come with the package. The paper's table is of all
the nouns: give the folder of WordNet 3.0's database, from wordnet.princeton.edu or Debian's
`wordnet-base`. Any other file that docs/inputs.md lists will do too. docs/results.md has the
published figures.
"""

import argparse
from pathlib import Path
from typing import Any

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("taxonomy", type=Path, nargs="?", help="by default, WordNet's mammals")
parser.add_argument("--dims", type=int, nargs="+", default=[5], help="a column for each")
parser.add_argument("--epochs", type=int, help="by default, each method's own")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

"""## Read the hierarchy

As in the paper, each node has an edge to every one of its ancestors.
"""

hierarchy = kh.data.Hierarchy.from_file(args.taxonomy) if args.taxonomy else kh.data.mammals()
print(hierarchy.summary())

"""## Choose what to compare

The defaults start from a layout of the very edges that are scored, so the untrained row shows how
much is left for training to do. The Euclidean row trains a flat table in its stead. The preset is
the paper's appendix, whose batch is meant for all the nouns: `min_steps` repeats a small hierarchy
within an epoch, as the defaults do, lest the preset lose for want of steps.
"""

methods: dict[str, dict[str, Any]] = {
    "defaults": {},
    "untrained start": {"epochs": 0},
    "Euclidean": {"geometry": "euclidean"},
    "paper's preset": {"preset": "paper", "min_steps": 200},
}

"""## Train and score

Each ancestor of a node is ranked by distance among the nodes that are not its ancestors. For both
the mean rank and the mean average precision, the best is 1. No edge is held out, so this measures
what a space can hold; for how it generalizes, train with `holdout` and evaluate `link-prediction`.
"""


def cell(dim: int, settings: dict[str, Any]) -> str:
    epochs = {} if args.epochs is None else {"epochs": args.epochs}
    run = kh.train_hierarchy(hierarchy, dim=dim, seed=args.seed, verbose=False, **epochs | settings)
    scores = run.evaluate("reconstruction")
    return f"{scores['mean_rank']:.2f} / {scores['map']:.3f}"


print(f"{'mean rank / MAP':<18}", *(f"{f'd={dim}':>16}" for dim in args.dims))
for name, settings in methods.items():
    print(f"{name:<18}", *(f"{cell(dim, settings):>16}" for dim in args.dims), flush=True)
