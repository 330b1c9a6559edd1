"""Two workers with a core each, against one worker on one core; and a step against its rows' cost.

The workers run in a network namespace with loopback alone, which needs `unshare` and `ip`.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import Folders, main, report, timed

import keras_hyperbolic as kh

NEWS = "20news/20news-bydate.tar.gz"
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def _cluster(workers: int, *arguments: str) -> None:
    """Runs the command once for each worker, and prints the bytes that crossed the loopback."""
    cluster, started = {"worker": [f"localhost:{23450 + i}" for i in range(workers)]}, []
    for i in range(workers):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": i}})
        line = ["taskset", "-c", str(i), sys.executable, "-m", "keras_hyperbolic", *arguments]
        started.append(subprocess.Popen(line, env=os.environ | {"TF_CONFIG": config}))
    if any([worker.wait() for worker in started]):  # noqa: C419 (each must be waited for)
        sys.exit(1)
    print(re.search(r"lo:\s*(\d+)", Path("/proc/net/dev").read_text())[1])


def _both(folders: Folders, kind: str, source: Path, score) -> None:
    seconds = {}
    for workers in map(int, os.getenv("WORKERS", "1 2").split()):
        run = folders.work / f"{kind}-{workers}"
        flags = ["--strategy", "multi-worker", "--sync-every", "128"] * (workers > 1)
        line = [sys.executable, __file__, "--cluster", workers, "train", kind, source, "-o", run]
        done, seconds[workers] = timed(
            subprocess.check_output, [*ISOLATED, *map(str, line), "--overwrite", *flags]
        )
        trained = kh.load(run)
        sent = int(done) / workers / trained.model.step
        report(f"{kind}, {workers}", seconds=seconds[workers], bytes_a_step=sent, **score(trained))
    if len(seconds) == 2:
        report(kind, times_faster=seconds[1] / seconds[2])


def jose(folders: Folders) -> None:
    def nmi(run: kh.runs.JoseRun) -> dict[str, float]:
        documents = run.tables["documents"]
        groups = [key.split("/")[-2] for key in documents.keys]
        return kh.evaluation.clustering(documents.vectors, groups, 3)["k-means"]["nmi"]

    _both(folders, "jose", folders.data / NEWS, nmi)


def wordnet(folders: Folders) -> None:
    _both(folders, "hierarchy", folders.wordnet, lambda run: run.evaluate("reconstruction"))


def samplers(folders: Folders) -> None:
    """A pass of WordNet's batches through tf.data, by the number of threads that draw them."""
    from keras_hyperbolic.data import sampler

    nouns, seconds = kh.data.Hierarchy.from_file(folders.wordnet), {}
    for threads in (1, 2):
        sampler.threads = lambda threads=threads: threads
        dataset = kh.data.hierarchy_dataset(nouns)
        seconds[threads] = min(timed(dataset.reduce, 0, lambda n, _: n + 1)[1] for _ in range(3))
    report("WordNet's sampler", seconds=seconds, times_faster=seconds[1] / seconds[2])


def neighbors(folders: Folders) -> None:
    """The peak memory of a process that answers 5,000 served queries over 100,000 nodes."""
    import tensorflow as tf

    from keras_hyperbolic import serving

    points = kh.geometry.poincare.expmap0(np.random.default_rng(0).normal(size=(100_000, 10)))
    table = kh.vectors.Vectors([str(i) for i in range(len(points))], points)
    served = tf.saved_model.load(serving.save(serving.Table(table), folders.work / "served"))
    queries = {"text": tf.constant(table.keys[:5000]), "k": tf.constant(10)}
    seconds = timed(served.signatures["neighbors"], **queries)[1]
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    report("5,000 queries", seconds=seconds, gigabytes=int(peak) / 2**20)


def floors(folders: Folders) -> None:
    """The time that NumPy takes to read a step's rows once, and to write them back."""
    shapes = {  # Rows of the tables and their optimizer state, their width, and rows a step.
        "hierarchy": (2 * 82_115, 11, 2 * 1024 * 11),
        "words": (2 * 67_717, 101, 2 * (4096 + 256)),
        "jose": (2 * 35_000 + 18_846, 100, 128 * (32 + 16 + 32 + 1)),
    }
    rng = np.random.default_rng(0)
    for kind, (rows, width, touched) in shapes.items():
        table = np.ones((rows, width), np.float32).view(f"V{4 * width}").ravel()
        batches, start = rng.integers(rows, size=(200, touched)), time.perf_counter()
        for ids in batches:
            table[ids] = table[ids]
        report(kind, milliseconds=1000 * (time.perf_counter() - start) / len(batches))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--cluster"]:
        _cluster(int(sys.argv[2]), *sys.argv[3:])
    else:
        main(__doc__, jose, wordnet, samplers, neighbors, floors)
