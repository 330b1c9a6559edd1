"""Each command: one call into the library, and the printing of its result."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import keras_hyperbolic as kh
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.keys import printable
from keras_hyperbolic.runs.registry import get_recipe
from keras_hyperbolic.training import train as training
from keras_hyperbolic.training.settings import read_settings
from keras_hyperbolic.vectors import exchange

log = logging.getLogger(__name__)


def demo(output: Path | None = None, overwrite: bool = False) -> None:
    """Embed WordNet's mammals, and show the result"""
    run = kh.train_hierarchy(kh.data.mammals(), output, overwrite=overwrite)
    _print_scores(run.evaluate("reconstruction"))
    for key in ("beagle.n.01", "tiger.n.02", "blue_whale.n.01"):
        print(f"\nNearest to {key}:")
        _print_ranked(run.neighbors(key, 4))
    picture = (output or Path()) / "mammals.png"
    if picture.exists() and not overwrite:
        log.info("%s is there already; --overwrite draws it again", picture)
    else:
        run.plot(picture)
        log.info("Drew the disk in %s", picture)


def train(
    kind: str, inputs: list[Path], output: Path, settings: Path | None = None, **options: Any
) -> None:
    """Train a model, and save the run"""
    training.train(get_recipe(kind), inputs, output, **read_settings(settings) | options)
    log.info("The run is in %s", output)


def update(run: str, inputs: list[Path], output: Path, long: bool = False, **options: Any) -> None:
    """Bring a hierarchy's run up to date with its taxonomy, or with corrections"""
    old = kh.load(run, kh.runs.HierarchyRun)
    new = old.update(inputs or None, output, renamed=dict(options.pop("renamed", ())), **options)
    for change, entries in new.changes._asdict().items():
        index = (old if change == "removed" else new).vectors.key_index
        for keys in entries if change == "renamed" else zip(entries):
            name = [index.name(keys[-1])] * (long or sys.stdout.isatty())
            print(change, *map(printable, [*keys, *name]), sep="\t")
    log.info("The run is in %s", output)


def evaluate(run: str, task: str, data: list[str], as_json: bool = False, **options: Any) -> None:
    """Score a run"""
    scores = kh.load(run).evaluate(task, *data, **options)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        _print_scores(scores)


def neighbors(run: str, key: str, long: bool = False, **options: Any) -> None:
    """Print what is nearest to a key"""
    loaded = kh.load(run)
    ranked = loaded.neighbors(key, **options)
    if not (long or (sys.stdout.isatty() and loaded.kind == "hierarchy")):
        return _print_ranked(ranked)
    index, linked = loaded.vectors.key_index, loaded._linked(key, options.get("relation"))
    for other, value in ranked:
        mark = ["edge"] * (other in linked)
        print(printable(other), f"{value:.4f}", printable(index.name(other)), *mark, sep="\t")


def embed(run: str, inputs: list[Path], output: Path, **options: Any) -> None:
    """Write vectors for new documents, sentences or names"""
    loaded = kh.load(run)
    loaded._data.check_output(output, exchange.NPZ, inputs)
    table = loaded.embed(inputs, **options)
    kh.vectors.save_npz(table, output)
    log.info("Wrote %d rows to %s; %d are unknown", len(table), output, (~table.known).sum())


def place(run: str, inputs: list[Path], output: Path, **options: Any) -> None:
    """Write the likeliest parents of new concepts, or classes of records"""
    counts = kh.load(run, kh.runs.HierarchyRun)._write_placements(inputs, output, **options)
    accepted = f", of which {counts['accepted']:,} are accepted" * ("precision" in options)
    log.info("Wrote the placements of %s texts to %s%s", f"{counts['placed']:,}", output, accepted)


def search(run: str, text: str, **options: Any) -> None:
    """Print a JoSE run's documents that are nearest to a text"""
    loaded = kh.load(run, kh.runs.JoseRun)
    for key, cosine in loaded.search(text, **options):
        words = " ".join(loaded.telling_words(key))
        print(printable(key), f"{cosine:.4f}", printable(words), sep="\t")


def cluster(run: str, output: Path, **options: Any) -> None:
    """Sort a JoSE run's documents, or new ones, into topics"""
    found = kh.load(run, kh.runs.JoseRun).cluster(output=output, **options)
    if options.get("assign"):
        log.info("These are the topics, with their sizes among the training documents:")
    for name, size, words in zip(found.names, found.sizes, found.words, strict=True):
        print(printable(name), size, printable(" ".join(words)), sep="\t")


def export(run: str, output: Path, **options: Any) -> None:
    """Write a run's vectors, or a SavedModel"""
    log.info("Wrote %s", kh.load(run).export(output, **options))


def plot(run: str, output: Path, **options: Any) -> None:
    """Draw a run as PNG, SVG or PDF, or write an HTML page to explore it in"""
    kh.load(run).plot(output, **options)
    log.info("Wrote %s", output)


def tune(
    kind: str, inputs: list[Path], output: Path, settings: Path | None = None, **options: Any
) -> None:
    """Search for settings with keras-tuner"""
    if settings is not None and settings.resolve() == (output / "settings.json").resolve():
        raise FileExistsError(f"{settings} is an input, which the search would replace. Copy it.")
    _print_scores(kh.tuning.tune(kind, inputs, output, **read_settings(settings) | options))
    log.info("Train with --settings %s", output / "settings.json")


def _print_ranked(ranked: Iterable[tuple[str, float]]) -> None:
    for key, value in ranked:
        print(f"{printable(key)}\t{value:.4f}")


def _print_scores(scores: Scores) -> None:
    rows = list(_flattened(scores))
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        print(f"{name:<{width}}  {value}")


def _flattened(scores: Scores, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in scores.items():
        name = printable(prefix + key)
        if isinstance(value, dict) and value.keys() == {"mean", "std"}:
            yield name, f"{value['mean']:.4f} ± {value['std']:.4f}"
        elif isinstance(value, dict):
            yield from _flattened(value, f"{name}: ")
        elif not isinstance(value, list):
            yield name, f"{value:.4f}" if isinstance(value, float) else str(value)
