"""Small made-up inputs with a structure that a model should find."""

import numpy as np

import keras_hyperbolic as kh
from keras_hyperbolic.runs.registry import get_recipe

TOPICS = {
    "sea": ["ship", "sail", "wave", "harbour", "anchor", "tide", "fjörd", "mast"],
    "farm": ["plough", "barn", "wheat", "cow", "hay", "field", "tractor", "goat"],
    "music": ["violin", "chord", "choir", "drum", "tune", "piano", "opera", "flute"],
}
SHOP = {
    "Tools": ["Claw Hammer", "Sledge Hammer", "Hand Saw", "Power Saw"],
    "Food": ["Apple Juice", "Orange Juice", "Rye Bread", "Crème Bread"],
    "Clothes": ["Wool Socks", "Cotton Socks", "Rain Coat", "Winter Coat"],
}


def tree(branches=3, depth=3):
    """`(child, parent)` pairs of a full tree, whose root is "r" and whose keys extend it."""
    level, pairs = ["r"], []
    for _ in range(depth):
        level = [f"{parent}{i}" for parent in level for i in range(branches)]
        pairs += [(child, child[:-1]) for child in level]
    return pairs


def shop():
    return [(item, aisle) for aisle, items in SHOP.items() for item in items] + [
        (aisle, "Shop") for aisle in SHOP
    ]


def posts(count=20, length=40, seed=0):
    """Texts keyed `topic/number`. Each topic has its own words, and all share "thing"."""
    rng = np.random.default_rng(seed)
    return {
        f"{topic}/{i}": " ".join(rng.choice([*words, "thing"], length))
        for topic, words in TOPICS.items()
        for i in range(count)
    }


def stories(count=4, sentences=30, seed=0):
    """Documents on one topic each, whose sentences all fit the shortest bucket."""
    rng = np.random.default_rng(seed)
    return [
        " ".join(
            " ".join(rng.choice(words, rng.integers(3, 7))).capitalize() + "."
            for _ in range(sentences)
        )
        for _ in range(count)
        for words in TOPICS.values()
    ]


def branches():
    """The edges of `tree(3, 4)`, with lengths."""
    rng = np.random.default_rng(0)
    return [(child, parent, round(rng.uniform(0.5, 2), 2)) for child, parent in tree(3, 4)]


RECIPES = {
    "map": ("map", branches, {"dim": 3, "epochs": 3, "steps": 100, "holdout": 0.1}),
    "hierarchy": ("hierarchy", tree, {"dim": 5, "epochs": 3, "holdout": 0.0}),
    "named": ("hierarchy", shop, {"dim": 5, "epochs": 1, "encoder": "text", "batch_size": 16}),
    "words": ("words", posts, {"dim": 4, "epochs": 2, "learning_rate": 0.05}),
    # The contexts alone would meet the usual margin here, and leave the documents nothing to do.
    "jose": ("jose", posts, {"dim": 8, "epochs": 10, "subsample": 0.0, "margin": 1.5}),
    "sentences": (
        "sentences",
        stories,
        {"dim": 6, "word_dim": 8, "epochs": 6, "holdout": 0.25, "negatives": 12, "batch_size": 16},
    ),
}
KINDS = ("hierarchy", "words", "jose", "sentences", "map")


def train(name, output=None, **options):
    kind, source, settings = RECIPES[name]
    return getattr(kh, f"train_{kind}")(source(), output, **{"verbose": False} | settings | options)


def recipe(name, data=None, **changes):
    kind, source, settings = RECIPES[name]
    return get_recipe(kind)(
        data or source(), get_recipe(kind).settings_type.make(**settings | changes)
    )
