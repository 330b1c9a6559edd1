"""A taxonomy, records and a tiny random BERT, which stand in for real ones.

A name is some word and a thing. Only the taxonomy or the examples tell that the thing decides where
it belongs, as no group's name says what it holds.
"""

import json
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

ENCODERS = Path(__file__).parent / "files/encoders"
THINGS = {"g1": "oak", "g2": "cod", "g3": "hen", "g4": "ant", "g5": "cow", "g6": "rye"}
GROUPS = {"g1": "trees", "g2": "fish", "g3": "birds", "g4": "bugs", "g5": "=beasts", "g6": "crops"}
COLOURS = ["red", "blue", "grey", "pink", "tan", "gold", "jade", "navy", "plum"]
OTHERS = [a + b + c for a in "bdfklmpvz" for b in "aeiou" for c in "bdfkmpvz"]
NEW = [f"{colour} {thing}" for thing in THINGS.values() for colour in ("teal", "lime")]
ANSWERS = [key for key in THINGS for _ in range(2)]
LENGTH = 100


def taxonomy():
    rows = [("id", "parent", "name", "description"), ("all", "", "life", "")]
    rows += [(key, "all", name, "") for key, name in GROUPS.items()]
    words = iter(OTHERS[::5])
    for key, thing in THINGS.items():
        for i in range(9):
            rows.append((f"{key}-{i}", key, f"{next(words)} {thing}", f"a {thing}" * (i % 2)))
    return "".join(",".join(row) + "\n" for row in rows)


def encoder(folder):
    """Writes a BERT in sentence-transformers' layout, to which only a text's words matter."""
    words = [*THINGS.values(), *GROUPS.values(), *COLOURS, *OTHERS, "teal", "lime", "life", "a"]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ":", "=", "beasts", "cafe", *words]
    rng, sizes = np.random.default_rng(0), {8: 64, 48: LENGTH}
    weights = {}
    for name, like in load_file(ENCODERS / "bert/model.safetensors").items():
        shape = [sizes.get(size, size) for size in like.shape]
        if "word_embeddings" in name:
            weights[name] = rng.normal(size=(len(vocabulary), 64))
            weights[name][2:4] = 0
        elif "LayerNorm.weight" in name:
            weights[name] = np.ones(shape)
        elif "layer.1" not in name:
            weights[name] = rng.normal(0, 0.02 * ("layer" in name and len(shape) == 2), shape)
    weights = {name: x.astype(np.float32) for name, x in weights.items() if "layer.1" not in name}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    save_file(weights, folder / "model.safetensors")
    config = json.loads((ENCODERS / "bert/config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": LENGTH}))
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    return folder
