"""Each model's step under several conditions, in processes that take turns on one machine.

To time an earlier release too, name its checkout in the environment variable `RELEASE`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import Folders, main, report, timed, train

STEPS = {"hierarchy": 256, "words": 256, "jose": 256, "sentences": 32}
ROUNDS = 4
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
    if condition in ("layers", "mirrored"):
        model._fused_step = lambda *_: None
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
                env=os.environ | {"PYTHONPATH": str(package), "PYTHONWARNINGS": "ignore"},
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
    """The library as it is, with the Keras layers for a fused step, and those on a mirrored CPU."""
    release = {"release": Path(path)} if (path := os.getenv("RELEASE")) else {}
    names = os.getenv("CONDITIONS", "layers mirrored").split()
    _compare(folders, dict.fromkeys(["library", *names], HERE) | release)


def first_run(folders: Folders) -> None:
    """The demo before and after its step is compiled, and the other steps' compilation."""
    with tempfile.TemporaryDirectory() as cache:

        def seconds(*arguments: object, package: object = HERE) -> float:
            line = [sys.executable, "-m", "keras_hyperbolic", *map(str, arguments)]
            line += ["-o", tempfile.mkdtemp(dir=cache)]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(package)}
            options = {"env": environment, "cwd": cache, "capture_output": True, "check": True}
            return timed(subprocess.run, line, **options)[1]

        release = {"release": seconds("demo", package=x)} if (x := os.getenv("RELEASE")) else {}
        report("demo", first=seconds("demo"), second=seconds("demo"), **release)
        (text := Path(cache) / "text.txt").write_text("red fox blue whale\n" * 100)
        for kind in ("jose", "words"):
            first, second = (seconds("train", kind, text, "--epochs", 1) for _ in range(2))
            report(kind, compilation=first - second)


def mirrored(folders: Folders) -> None:
    """The whole WordNet command on one mirrored device, against the default."""
    default, one = (
        train("hierarchy", folders.wordnet, folders.work / "mirrored", *flags)["seconds"]
        for flags in ([], ["--strategy", "mirrored"])
    )
    report("WordNet", default=default, mirrored=one, ratio=one / default)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--take-turns"]:
        _work(*sys.argv[2:])
    else:
        main(__doc__, conditions, first_run, mirrored)
