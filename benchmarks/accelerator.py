"""Each model's examples a second by batch size, under any Keras back end.

Where the accelerator's machine has no TensorFlow, draw the batches elsewhere with `prepare`, copy
`--work` over, and run `KERAS_BACKEND=jax python accelerator.py . measure --work ...` there.
"""

import time

import keras
import numpy as np
from common import Folders, main, report

import keras_hyperbolic as kh
from keras_hyperbolic.models.hierarchy.sampler import HierarchySampler
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings

INPUTS = {
    "words": "wikipedia/wiki-text8style.gz",
    "jose": "20news/20news-bydate.tar.gz",
    "sentences": "books/english_novels.tar.gz",
}
BATCH_SIZES = {
    "hierarchy": (1024, 8192, 32768),
    "words": (2048, 16384, 65536),
    "jose": (128, 1024, 4096),
    "sentences": (64, 512, 2048),
}


def prepare(folders: Folders) -> None:
    from keras_hyperbolic.runs.registry import get_recipe

    for kind, sizes in BATCH_SIZES.items():
        source = folders.data / INPUTS[kind] if kind in INPUTS else folders.wordnet
        recipe = get_recipe(kind)(source, get_recipe(kind).settings_type())
        recipe.build().save(folders.work / f"{kind}.keras")
        for size in sizes:
            recipe.settings = recipe.settings_type(batch_size=size)
            stack = next(recipe.dataset().sampler.stacks(0, 1))
            np.savez(folders.work / f"{kind}-{size}.npz", **{k: v[0] for k, v in stack.items()})


def measure(folders: Folders) -> None:
    """The device's part of a step: one batch again and again."""
    for kind, sizes in BATCH_SIZES.items():
        model = keras.saving.load_model(folders.work / f"{kind}.keras")
        model.compile(model.optimizer, jit_compile=True, steps_per_execution=1)
        for size in sizes:
            x = dict(np.load(folders.work / f"{kind}-{size}.npz"))
            y = np.zeros_like(x["positives"]) if "positives" in x else None
            model.train_on_batch(x, y)
            start, steps = time.perf_counter(), 0
            while (seconds := time.perf_counter() - start) < 2:
                model.train_on_batch(x, y)
                steps += 1
            rate = size * steps / seconds
            report(kind, back_end=keras.backend.backend(), batch=size, examples_a_second=rate)


def wordnet(folders: Folders) -> None:
    """All of WordNet at each batch size, with batches from NumPy so that JAX can run it too."""
    nouns = kh.data.Hierarchy.from_file(folders.wordnet)
    for size in BATCH_SIZES["hierarchy"]:
        sampler = HierarchySampler(nouns, HierarchySettings(batch_size=size, min_steps=1))
        steps, start = sampler.steps_per_epoch, time.perf_counter()
        batches = (
            ({k: v[i] for k, v in stack.items()}, 0 * stack["positives"][i], stack["weights"][i])
            for stack in sampler.stacks(0, 10 * steps + 64)  # Keras looks at a few first.
            for i in range(len(stack["weights"]))
        )
        model = kh.models.build_hierarchy_model(nouns)
        model.fit(batches, epochs=10, steps_per_epoch=steps, shuffle=False, verbose=0)
        seconds = time.perf_counter() - start
        scores = kh.evaluation.reconstruction(model.points(len(nouns)), nouns)
        report("WordNet", back_end=keras.backend.backend(), batch=size, seconds=seconds, **scores)


if __name__ == "__main__":
    main(__doc__, prepare, measure, wordnet)
