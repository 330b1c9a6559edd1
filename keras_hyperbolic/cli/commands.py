"""Each command: public calls into the library, and the printing of its result."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import keras_hyperbolic as kh
from keras_hyperbolic.cli.printing import print_row, print_scores

log = logging.getLogger(__name__)


def demo(output: Path | None = None, overwrite: bool = False) -> None:
    """Embed WordNet's mammals, and show the result"""
    run = kh.train_hierarchy(kh.data.mammals(), output, overwrite=overwrite)
    print_scores(run.evaluate("reconstruction"))
    for key in ("beagle.n.01", "tiger.n.02", "blue_whale.n.01"):
        print(f"\nNearest to {key}:")
        for other, distance in run.neighbors(key, 4):
            print_row(other, float(distance))
    picture = (output or Path()) / "mammals.png"
    if picture.exists() and not overwrite:
        log.info("%s is there already; --overwrite draws it again", picture)
    else:
        run.plot(picture)
        log.info("Drew the disk in %s", picture)


def train(
    kind: str, inputs: list[Path], output: Path, settings: object = None, **options: Any
) -> None:
    """Train a model, and save the run"""
    kh.train(kind, inputs, output, **options)
    log.info("The run is in %s", output)


def update(run: str, inputs: list[Path], output: Path, long: bool = False, **options: Any) -> None:
    """Bring a hierarchy's run up to date with its taxonomy, or with new labels"""
    old = kh.load(run, kh.runs.HierarchyRun)
    new = old.update(inputs or None, output, renamed=dict(options.pop("renamed", ())), **options)
    for change, entries in new.changes._asdict().items():
        nodes = (old if change == "removed" else new).vectors
        for keys in entries if change == "renamed" else zip(entries):
            name = [_name(nodes, keys[-1])] * (long or sys.stdout.isatty())
            print_row(change, *keys, *name)
    log.info("The run is in %s", output)


def evaluate(run: str, task: str, data: list[str], as_json: bool = False, **options: Any) -> None:
    """Score a run"""
    scores = kh.load(run).evaluate(task, *data, **options)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_scores(scores)


def neighbors(run: str, key: str, long: bool = False, **options: Any) -> None:
    """Print what is nearest to a key"""
    loaded = kh.load(run)
    ranked = loaded.neighbors(key, **options)
    long = long or (sys.stdout.isatty() and loaded.kind == "hierarchy")
    linked = loaded.linked(key, options.get("relation"))
    for other, value in ranked:
        more = [_name(loaded.vectors, other), *["edge"] * (other in linked)]
        print_row(other, float(value), *more * long)


def embed(run: str, inputs: list[Path], output: Path, **options: Any) -> None:
    """Write vectors for new documents, sentences or names"""
    table = kh.load(run).embed_to_file(inputs, output, **options)
    log.info("Wrote %d rows to %s; %d are unknown", len(table), output, (~table.known).sum())


def place(run: str, inputs: list[Path], output: Path, **options: Any) -> None:
    """Write the likeliest parents of new concepts, or classes of records"""
    kh.load(run, kh.runs.HierarchyRun).place_to_file(inputs, output, **options)


def review(run: str, inputs: list[Path], output: Path, **options: Any) -> None:
    """Write a workbook of records for a person to label"""
    kh.load(run, kh.runs.HierarchyRun).review(inputs, output, **options)


def search(run: str, text: str, **options: Any) -> None:
    """Print a JoSE run's documents that are nearest to a text"""
    loaded = kh.load(run, kh.runs.JoseRun)
    for key, cosine in loaded.search(text, **options):
        print_row(key, float(cosine), " ".join(loaded.telling_words(key)))


def cluster(run: str, output: Path, **options: Any) -> None:
    """Sort a JoSE run's documents, or new ones, into topics"""
    found = kh.load(run, kh.runs.JoseRun).cluster(output=output, **options)
    if options.get("assign"):
        log.info("These are the topics, with their sizes among the training documents:")
    for name, size, words in zip(found.names, found.sizes, found.words, strict=True):
        print_row(name, size, " ".join(words))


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
    print_scores(kh.tuning.tune(kind, inputs, output, **options))
    log.info("Train with --settings %s", output / "settings.json")


def _name(table: "kh.vectors.Vectors", key: str) -> str:
    return (table.names.get(key) or [key])[0]
