"""Each model's step under several conditions, in processes that take turns on one machine.

To time an earlier release too, name its checkout in the environment variable `RELEASE`.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from common import Folders, main, report

STEPS = {"hierarchy": 256, "words": 256, "jose": 256, "sentences": 32}
ROUNDS = 4
KEEPING = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TOP_PAD_": "67108864",
    "MALLOC_TRIM_THRESHOLD_": "268435456",
}
HERE = Path(__file__).parents[1]


def _parts(kind: str, data: Path, wordnet: Path) -> tuple[Any, Any, Any]:
    """An input, its builder and its dataset, by names that 0.1.0 has too."""
    import keras_hyperbolic as kh

    news = data / "20news/20news-bydate.tar.gz"
    reviews = data / "movie_reviews/review_polarity.tar.gz"
    if kind == "hierarchy":
        nouns = kh.data.Hierarchy.from_file(wordnet)
        return nouns, kh.models.build_hierarchy_model, kh.data.hierarchy_dataset(nouns)
    if kind == "jose":
        corpus = kh.data.Corpus.from_files(news)
        return corpus, kh.models.build_jose_model, kh.data.jose_dataset(corpus)
    if kind == "words":
        graph = kh.data.Cooccurrences(kh.data.Corpus.from_files(reviews))
        dataset = kh.data.word_dataset(graph, batch_size=2048)
        return graph, lambda g: kh.models.build_word_model(g, start="random"), dataset
    sentences = kh.data.Sentences.read(reviews, layout="lines")
    return sentences, kh.models.build_sentence_model, kh.data.sentence_dataset(sentences)


def _work(kind: str, condition: str, data: str, wordnet: str) -> None:
    """Trains an epoch whenever a line arrives, and prints its milliseconds a step."""
    import keras
    import tensorflow as tf

    class Turns(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            input()
            self.start = time.perf_counter()

        def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
            print(1000 * (time.perf_counter() - self.start) / STEPS[kind], flush=True)

    source, build, dataset = _parts(kind, Path(data), Path(wordnet))
    mirrored = condition == "mirrored"
    strategy = (
        tf.distribute.MirroredStrategy(["CPU:0"]) if mirrored else tf.distribute.get_strategy()
    )
    with strategy.scope():
        model = build(source)
    model.fit(
        dataset, epochs=ROUNDS + 2, steps_per_epoch=STEPS[kind], callbacks=[Turns()], verbose=0
    )


def _compare(folders: Folders, conditions: dict[str, Path]) -> None:
    """The median step under each condition, with its package, and its ratio to the library's."""
    for kind in os.getenv("KINDS", " ".join(STEPS)).split():
        workers = {
            name: subprocess.Popen(
                [
                    sys.executable,
                    __file__,
                    "--take-turns",
                    kind,
                    name,
                    folders.data,
                    folders.wordnet,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ
                | {"PYTHONPATH": str(package), "PYTHONWARNINGS": "ignore"}
                | (KEEPING if name == "allocator" else {}),
            )
            for name, package in conditions.items()
        }
        times: dict[str, list[float]] = {name: [] for name in workers}
        for _ in range(ROUNDS + 2):
            for name, worker in workers.items():
                print(file=worker.stdin, flush=True)
                times[name].append(float(worker.stdout.readline()))
        for worker in workers.values():
            worker.communicate()
        medians = {name: statistics.median(found[2:]) for name, found in times.items()}  # Compiled.
        own = medians["library"]
        report(kind, milliseconds=medians, ratios={name: x / own for name, x in medians.items()})


def conditions(folders: Folders) -> None:
    """The library as it is, with glibc keeping freed memory, and mirrored on one device."""
    release = {"release": Path(path)} if (path := os.getenv("RELEASE")) else {}
    names = os.getenv("CONDITIONS", "allocator mirrored").split()
    _compare(folders, dict.fromkeys(["library", *names], HERE) | release)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--take-turns"]:
        _work(*sys.argv[2:])
    else:
        main(__doc__, conditions)
