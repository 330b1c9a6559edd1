"""Two workers with a core each, against one worker on one core.

The workers run in a network namespace with loopback alone, which needs `unshare` and `ip`.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import Folders, main, report, timed

import keras_hyperbolic as kh

NEWS = "20news/20news-bydate.tar.gz"
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def _cluster(workers: int, *arguments: str) -> None:
    """Runs the command once for each worker, and prints the traffic and their peak memory."""
    cluster, started = {"worker": [f"localhost:{23450 + i}" for i in range(workers)]}, []
    for i in range(workers):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": i}})
        line = ["taskset", "-c", str(i), sys.executable, "-m", "keras_hyperbolic", *arguments]
        started.append(subprocess.Popen(line, env=os.environ | {"TF_CONFIG": config}))
    ends = [os.wait4(worker.pid, 0) for worker in started]
    if any(status for _, status, _ in ends):
        sys.exit(1)
    sent = int(re.search(r"lo:\s*(\d+)", Path("/proc/net/dev").read_text())[1])
    print(json.dumps({"bytes": sent, "gigabytes": [use.ru_maxrss / 2**20 for _, _, use in ends]}))


def _train(workers: int, kind: str, source: Path, run: Path, *flags: object) -> dict:
    flags += ("--strategy", "multi-worker") * (workers > 1)
    line = [sys.executable, __file__, "--cluster", workers, "train", kind, source, "-o", run]
    done, seconds = timed(
        subprocess.check_output, [*ISOLATED, *map(str, [*line, "--overwrite", *flags])]
    )
    return json.loads(done) | {"seconds": seconds}


def _both(folders: Folders, kind: str, source: Path, score) -> None:
    """Each time is the least of three, which take turns. The very first also compiles a kernel."""
    runs = {workers: folders.work / f"{kind}-{workers}" for workers in (1, 2)}
    rounds = [{n: _train(n, kind, source, run) for n, run in runs.items()} for _ in range(3)]
    seconds = {workers: [costs[workers]["seconds"] for costs in rounds] for workers in runs}
    for workers, run in runs.items():
        trained = kh.load(run)
        sent = rounds[-1][workers]["bytes"] / workers / trained.model.step
        report(f"{kind}, {workers}", seconds=seconds[workers], bytes_a_step=sent, **score(trained))
    report(kind, times_faster=min(seconds[1]) / min(seconds[2]))


def jose(folders: Folders) -> None:
    def nmi(run: kh.runs.JoseRun) -> dict[str, float]:
        documents = run.tables["documents"]
        groups = [key.split("/")[-2] for key in documents.keys]
        return kh.evaluation.clustering(documents.vectors, groups, 3)["k-means"]["nmi"]

    _both(folders, "jose", folders.data / NEWS, nmi)


def ceiling(folders: Folders) -> None:
    """How much more two cores do than one, if they share nothing but the machine."""

    def start(core: int) -> subprocess.Popen:
        line = ["taskset", "-c", core, sys.executable, "-m", "keras_hyperbolic", "train", "jose"]
        line += [folders.data / NEWS, "-o", folders.work / f"core-{core}", "--overwrite"]
        return subprocess.Popen([*map(str, line), "--epochs", "8"])

    one, two = (timed(lambda n: [x.wait() for x in [*map(start, range(n))]], n)[1] for n in (1, 2))
    report("two unrelated runs", times_the_work=2 * one / two)


def wordnet(folders: Folders) -> None:
    _both(folders, "hierarchy", folders.wordnet, lambda run: run.evaluate("reconstruction"))


def memory(folders: Folders) -> None:
    """Each process's peak over one epoch of two million made-up documents of 12 words."""
    rng, path = np.random.default_rng(0), folders.work / "short.txt"
    words = np.array([f"w{i}" for i in range(50_000)], object)
    with path.open("w") as file:
        for _ in range(20):
            ids = (
                rng.zipf(1.3, (100_000, 12)) + 500 * rng.integers(100, size=(100_000, 1))
            ) % 50_000
            file.writelines(" ".join(row) + "\n" for row in words[ids].tolist())
    run, flags = folders.work / "short", ["--epochs", 1]
    alone, both = (_train(count, "jose", path, run, *flags)["gigabytes"] for count in (1, 2))
    report("two million documents", alone=alone[0], both=both, share=max(both) / alone[0])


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


if __name__ == "__main__":
    if sys.argv[1:2] == ["--cluster"]:
        _cluster(int(sys.argv[2]), *sys.argv[3:])
    else:
        main(__doc__, jose, ceiling, wordnet, memory, neighbors)
