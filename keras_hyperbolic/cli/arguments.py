"""The commands and their flags."""

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras_hyperbolic
from keras_hyperbolic.cli import commands
from keras_hyperbolic.models.hierarchy.update import Reading
from keras_hyperbolic.runs import registry
from keras_hyperbolic.runs.run import EXPORT_FORMATS


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="keras-hyperbolic", description=keras_hyperbolic.__doc__)
    top.add_argument("--version", action="version", version=keras_hyperbolic.__version__)
    group = top.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Callable[..., None], run: bool = True) -> argparse.ArgumentParser:
        # A flag that is not given is left to the library's default.
        sub = group.add_parser(
            function.__name__,
            help=function.__doc__,
            description=function.__doc__,
            argument_default=argparse.SUPPRESS,
        )
        sub.set_defaults(command=function)
        if run:
            sub.add_argument("run", metavar="RUN", help="a run folder")
        return sub

    sub = command(commands.demo, run=False)
    sub.add_argument("-o", "--output", metavar="RUN", type=Path, help="save the run here")
    _flag(sub, "--overwrite", "replace a run that is there")

    for sub in _for_each_model(command(commands.train, run=False), "RUN"):
        _flag(sub, "--overwrite", "replace a run that is there")
        _flag(sub, "--resume", "go on from the last checkpoint")
        sub.add_argument("--checkpoint-seconds", type=float, metavar="S", help="(default: 60)")
        strategies = ("default", "mirrored", "multi-worker", "tpu")
        sub.add_argument("--strategy", choices=strategies, help="the cluster comes from TF_CONFIG")
        sub.add_argument(
            "--sync-every",
            type=int,
            metavar="N",
            help="workers merge after N steps; 1 is synchronous",
        )

    sub = command(commands.update)
    sub.add_argument(
        "inputs", metavar="TAXONOMY", nargs="*", type=Path, default=[], help="as it is now"
    )
    sub.add_argument("--examples", metavar="FILE", type=Path, help="labels, or a sheet from review")
    sub.add_argument("--example-columns", help="its TEXT,KEY[,DESCRIPTION], by name or from 1")
    _output(sub, "NEW_RUN")
    _flag(sub, "--overwrite", "replace a run that is there")
    sub.add_argument(
        "--renamed", nargs=2, action="append", metavar=("OLD", "NEW"), help="a node's two keys"
    )
    _flag(
        sub, "--force", "go on although examples or most nodes are lost, or a parent looks mistyped"
    )
    _flag(sub, "--long", "add names, as on a terminal")
    reading = sub.add_argument_group("reading, if not as in training")
    for field in dataclasses.fields(registry.get_recipe("hierarchy").settings_type):
        if field.name in Reading.__annotations__:
            _setting(reading, field)

    sub = command(commands.evaluate)
    sub.add_argument("task", metavar="TASK", help=_tasks())
    sub.add_argument("data", metavar="DATA", nargs="*", default=[], help="the task's files")
    sub.add_argument(
        "--columns",
        help="WORD1,WORD2,SCORE of word pairs, LABEL,ID of labels, or TEXT,KEY of records",
    )
    _file_flags(sub)
    sub.add_argument("--format", help="that of the files, as for train")
    _class_flags(sub)
    _flag(sub, "--json", "print JSON", dest="as_json")

    sub = command(commands.neighbors)
    sub.add_argument("key", metavar="KEY", help="a node, word, document id or sentence")
    sub.add_argument("-k", type=int, metavar="N", help="how many (default: 10)")
    sub.add_argument("--metric", choices=("distance", "cosine"))
    sub.add_argument("--relation", choices=("parents", "children", "chain"), help="instead")
    _flag(sub, "--long", "add names, and mark the true edges, as on a terminal")
    _table(sub)

    sub = command(commands.embed)
    sub.add_argument("inputs", metavar="INPUT", nargs="+", type=Path)
    _output(sub, "FILE.npz")
    sub.add_argument("--format", help="as for train")
    sub.add_argument("--columns", help="the TEXT,ID columns of a table or JSON Lines")
    _file_flags(sub)

    sub = command(commands.place)
    _output(sub, "FILE.csv")
    sub.add_argument("-k", type=int, metavar="N", help="how many for each text (default: 5)")
    _flag(sub, "--inner", "answer only with nodes that have children")
    sub.add_argument("--precision", type=float, metavar="P", help="mark what to accept, as for 0.9")
    _records(sub)

    sub = command(commands.review)
    _output(sub, "SHEET.xlsx")
    sub.add_argument("-n", type=int, metavar="N", help="the most records to pick (default: 200)")
    sub.add_argument("--seed", type=int, metavar="N", help="the random seed")
    _records(sub)

    sub = command(commands.search)
    sub.add_argument("text", metavar="TEXT")
    sub.add_argument("-k", type=int, metavar="N", help="how many (default: 10)")

    sub = command(commands.cluster)
    sub.add_argument("-k", type=int, metavar="N", help="how many (default: what fits best)")
    _output(sub, "FILE.csv")
    sub.add_argument("--seeds", metavar="FILE", type=Path, help="topics and words, or a taxonomy")
    sub.add_argument("--assign", metavar="INPUT", nargs="+", type=Path, help="write these texts")
    sub.add_argument("--tree", metavar="FILE.csv", type=Path, help="also write the tree of topics")
    sub.add_argument("--seed", type=int, metavar="N", help="the random seed")
    sub.add_argument("--format", help="that of INPUT, as for train")
    sub.add_argument("--columns", help="the TEXT,ID columns of INPUT")
    _file_flags(sub)

    sub = command(commands.export)
    sub.add_argument("--format", choices=EXPORT_FORMATS, required=True)
    _output(sub, "PATH")
    sub.add_argument("--coordinates", choices=("native", "hyperboloid", "bands"))
    _table(sub)

    sub = command(commands.plot)
    _output(sub, "FILE")
    sub.add_argument("--kind", choices=("disk", "radius", "map", "curves"))
    sub.add_argument("--labels", metavar="FILE", help="labels, or a column of a map's input")
    sub.add_argument("--columns", help="the LABEL,ID columns of --labels")
    sub.add_argument("-k", type=int, metavar="N", help="or how many clusters it shows")
    sub.add_argument(
        "--texts", metavar="INPUT", nargs="+", type=Path, help="put each one's opening in the page"
    )

    for sub in _for_each_model(command(commands.tune, run=False), "FOLDER"):
        sub.add_argument("--trials", type=int, metavar="N", help="(default: 10)")
        sub.add_argument("--tuner", choices=("random", "hyperband", "bayesian"))
        sub.add_argument("--validation", metavar="FILE", help="word pairs or labels to score on")
        _flag(sub, "--overwrite", "start anew, instead of resuming a search that is there")
    return top


def _tasks() -> str:
    runs = (registry.get_recipe(kind).run_type for kind in registry.kinds())
    lists = ((run.kind, (f"{t.name} {t.files}".strip() for t in run._tasks)) for run in runs)
    return "; ".join(f"{kind}: {', '.join(tasks)}" for kind, tasks in lists)


def _for_each_model(parent: argparse.ArgumentParser, output: str) -> list[argparse.ArgumentParser]:
    group, parsers = parent.add_subparsers(required=True, dest="kind", metavar="MODEL"), []
    for kind in registry.kinds():
        recipe = registry.get_recipe(kind)
        sub = group.add_parser(kind, help=recipe.__doc__, argument_default=argparse.SUPPRESS)
        sub.add_argument("inputs", metavar="INPUT", nargs="+", type=Path)
        _output(sub, output)
        sub.add_argument("--preset", choices=list(recipe.settings_type.presets))
        sub.add_argument("--settings", metavar="FILE.json", type=Path, help="as `tune` writes")
        settings = sub.add_argument_group("settings")
        for field in dataclasses.fields(recipe.settings_type):
            _setting(settings, field)
        parsers.append(sub)
    return parsers


def _setting(group: argparse._ArgumentGroup, field: dataclasses.Field[Any]) -> None:
    kind, choices = field.metadata["type"], field.metadata.get("choices")
    default = "" if field.default is None else f" (default: {field.default})"
    options: dict[str, Any] = {"type": kind, "choices": choices}
    if kind is bool:
        options = {"action": argparse.BooleanOptionalAction}
    elif not choices:
        options["metavar"] = {int: "N", float: "X", str: "TEXT"}[kind]
    flag = "--" + field.name.replace("_", "-")
    group.add_argument(flag, help=field.metadata["help"] + default, **options)


def _records(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("inputs", metavar="INPUT", nargs="+", type=Path, help="lines, or a table")
    _class_flags(sub)
    sub.add_argument("--format", choices=("lines", "table"), help="if the input is misread")
    sub.add_argument("--columns", help="a table's TEXT,ID,DESCRIPTION, by name or from 1")
    _file_flags(sub)


def _class_flags(sub: argparse.ArgumentParser) -> None:
    _flag(sub, "--leaves", "the texts are records, and their classes are the leaves")
    sub.add_argument("--depth", type=int, metavar="N", help="or the nodes this deep; a root is 1")


def _flag(sub: argparse.ArgumentParser, name: str, help: str, **more: Any) -> None:
    sub.add_argument(name, action="store_true", help=help, **more)


def _file_flags(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--encoding", help="the input's encoding, if it is detected wrongly")
    sub.add_argument("--sheet", help="the sheet of a workbook, or several with commas between them")


def _output(sub: argparse.ArgumentParser, metavar: str) -> None:
    sub.add_argument("-o", "--output", metavar=metavar, type=Path, required=True)


def _table(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--table", help="a JoSE run has words, documents, centres and contexts")
