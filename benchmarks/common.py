"""What the benchmarks share: stages chosen on the command line, timed commands, and reports."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


class Folders(NamedTuple):
    data: Path
    """The data sets, under the paths that the scripts name."""
    work: Path
    """Where runs are kept, so that a later stage can use an earlier one's."""
    wordnet: Path


def main(description: str | None, *stages: Callable[[Folders], None]) -> None:
    by_name = {stage.__name__: stage for stage in stages}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("stages", nargs="*", help=f"some of {', '.join(by_name)}; by default all")
    parser.add_argument("--work", type=Path, help="keep the runs here")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    options = parser.parse_args()
    if unknown := set(options.stages) - by_name.keys():
        parser.error(f"no such stage: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        folders = Folders(options.data, options.work or Path(scratch), options.wordnet)
        folders.work.mkdir(parents=True, exist_ok=True)
        for name in options.stages or by_name:
            by_name[name](folders)


def report(name: str, **figures: Any) -> None:
    """Prints one line of JSON."""
    text = json.dumps({"name": name, **figures}, default=float)
    print(json.dumps(json.loads(text, parse_float=lambda x: round(float(x), 4))), flush=True)


def timed(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    start = clock()
    return function(*args, **kwargs), clock() - start


def clock(child: int | None = None) -> float:
    """The time in seconds. For a busy machine, `CLOCK=cpu` makes it the CPU time of all threads.

    That is of this process and its finished children, or else of a running `child`.
    """
    if os.getenv("CLOCK") != "cpu":
        return time.perf_counter()
    if child is None:
        return sum(os.times()[:4])
    user, system = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def command(*arguments: Any) -> dict[str, Any]:
    """Runs `keras-hyperbolic`: its wall time, peak memory, output, and when each epoch ended."""
    start, epochs, notes = clock(), [], []
    # The child reports its own peak: `ru_maxrss` would count this process's too, from before exec.
    code = (
        "import sys; from keras_hyperbolic.cli.main import main; status = main(); "
        "print(*(x for x in open('/proc/self/status') if 'VmHWM' in x), file=sys.stderr, end=''); "
        "sys.exit(status)"
    )
    line = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        for note in child.stderr:
            notes.append(note)
            if note.startswith("epoch "):
                epochs.append(clock(child.pid))
        output = child.stdout.read()
    if child.returncode:
        raise RuntimeError("".join(notes))
    result = {
        "seconds": clock() - start,
        "gigabytes": int(notes[-1].split()[1]) / 2**20,
    }
    if len(epochs) > 1:  # The first epoch also compiles.
        result["seconds_a_pass"] = (epochs[-1] - epochs[0]) / (len(epochs) - 1)
    return result | (json.loads(output) if "--json" in arguments else {})


def train(kind: str, source: Path, run: Path, *flags: Any) -> dict[str, Any]:
    return command("train", kind, source, "-o", run, "--overwrite", *flags)


def step_seconds(model: Any, dataset: Any, steps: int) -> float:
    """The time of a step of `fit`, in a second epoch, when the first has compiled it."""
    import keras

    ends = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    model.fit(dataset, epochs=2, steps_per_epoch=steps, callbacks=[clock], verbose=0)
    return (ends[1] - ends[0]) / steps


def token_lists(corpus: Any) -> list[list[str]]:
    """A corpus's tokens for gensim, in parts of at most the 10,000 that it reads of a sentence."""
    ends = zip(corpus.offsets[:-1], corpus.offsets[1:], strict=True)
    return [
        corpus.tokens(slice(at, min(at + 10_000, end)))
        for start, end in ends
        for at in range(start, end, 10_000)
    ]


def similarity_sets(data: Path) -> dict[str, Any]:
    from keras_hyperbolic.data import read_word_pairs

    names = {
        "WordSim-353": "wordsim353/combined.tab",
        "MEN": "MEN/MEN_dataset_natural_form_full",
        "MEN test": "MEN/MEN_dataset_lemma_form.test",
        "SimLex-999": "SimLex-999/SimLex-999.txt",
    }
    return {name: read_word_pairs(data / path) for name, path in names.items()}


def similarities(words: Any, data: Path) -> dict[str, Any]:
    from keras_hyperbolic.evaluation import word_similarity

    return {name: word_similarity(words, rated) for name, rated in similarity_sets(data).items()}
