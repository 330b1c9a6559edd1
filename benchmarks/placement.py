"""Placing new concepts: SemEval-2016, and held-out leaves.

    python benchmarks/placement.py DATA [STAGE ...] --work FOLDER

The encoder's features are kept in the work folder, so that each text is encoded once.
"""

import dataclasses
import json
from collections.abc import Sequence
from typing import NamedTuple

import common
import numpy as np
from coding import features
from common import Folders, report

from keras_hyperbolic.data import Hierarchy
from keras_hyperbolic.placement import asking
from keras_hyperbolic.placement.building import trained_placer
from keras_hyperbolic.placement.classes import USUAL
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.texts import Examples, Text, node_texts
from keras_hyperbolic.text.encoders import ENGLISH, loading

DOMAINS = ("environment", "science", "food")
TAXONOMIES = {"Google": "google_product/taxonomy.en-US.txt", "SO": "sequence_ontology/so.obo"}
RANKS = 200  # A right answer further down adds nothing to the MRR.


class Task(NamedTuple):
    name: str
    hierarchy: Hierarchy
    queries: list[Text]
    answers: list[set[str]]
    inner: bool = False


def semeval_task(folders: Folders, domain: str) -> Task:
    def lines(ending: str) -> list[str]:
        return (folders.data / f"semeval2016/{domain}/{domain}_{ending}").read_text().splitlines()

    definitions = json.loads((folders.data / "semeval2016/dic.json").read_text())
    seed = Hierarchy.from_pairs(line.split("\t")[::-1] for line in lines("train.taxo"))
    seed = dataclasses.replace(seed, descriptions={key: definitions[key][0] for key in seed.keys})
    queries = [Text(term, definitions[term][0]) for term in lines("eval.terms")]
    return Task(domain, seed, queries, [{parent} for parent in lines("eval.gt")])


def leaves_task(folders: Folders, name: str) -> Task:
    """A fifth of the leaves, by name alone, among the nodes that are still inner ones."""
    whole = Hierarchy.from_file(folders.data / "hierarchies" / TAXONOMIES[name])
    names = {key: found[:1] for key, found in whole.names.items()}
    whole = dataclasses.replace(whole, names=names, descriptions={})
    leaves = np.flatnonzero((whole.sizes == 1) & (whole.depths > 0))
    held = np.random.default_rng(0).choice(leaves, len(leaves) // 5, replace=False)
    texts, (children, parents) = node_texts(whole), whole.links.T
    answers = [{whole.keys[parent] for parent in parents[children == leaf]} for leaf in held]
    seed = whole.without(whole.keys[leaf] for leaf in held)
    return Task(name, seed, [texts[leaf] for leaf in held], answers, inner=True)


def scores(task: Task, ranked: list[list[str]]) -> dict[str, float]:
    h, lineage = task.hierarchy, {}
    for node, key in enumerate(h.keys):
        lineage[key] = {node}
    for node, ancestor in h.edges.tolist():
        lineage[h.keys[node]].add(ancestor)

    def wu_palmer(a: str, b: str) -> float:
        shared = 1 + max(h.depths[list(lineage[a] & lineage.get(b, set()))], default=-1)
        return shared and 2 * shared / (2 + h.depths[h.index(a)] + h.depths[h.index(b)])

    pairs = list(zip(ranked, task.answers, strict=True))
    ranks = np.array(
        [next((r for r, k in enumerate(keys, 1) if k in right), np.inf) for keys, right in pairs]
    )
    nearness = [max(wu_palmer(keys[0], key) for key in right) for keys, right in pairs]
    return {
        "top1": np.mean(ranks == 1),
        "top5": np.mean(ranks <= 5),
        "mrr": np.mean(1 / ranks),
        "wu_palmer": np.mean(nearness),
    }


def calibration(probabilities: np.ndarray, right: np.ndarray) -> dict[str, float]:
    """The first answers' calibration error in ten even bins, and what a threshold achieves."""
    bins = np.minimum(probabilities * 10, 9).astype(int)

    def error(outcomes: np.ndarray) -> float:
        return np.abs(np.bincount(bins, outcomes - probabilities)).sum() / len(bins)

    draws = np.random.default_rng(0).random((200, len(bins))) < probabilities
    precision = np.cumsum(right[np.argsort(-probabilities)]) / np.arange(1, len(right) + 1)
    return {
        "calibration_error": error(right),
        "if_calibrated": np.mean([error(draw) for draw in draws]),  # What chance alone leaves.
        "mean_probability": probabilities.mean(),
        "share_at_90": (np.flatnonzero(precision >= 0.9).max(initial=-1) + 1) / len(right),
    }


def by_logits(task: Task, keys: Sequence[str], logits: np.ndarray) -> dict[str, float]:
    h = task.hierarchy
    barred = np.array([task.inner and h.sizes[h.index(key)] == 1 for key in keys])
    order = np.argsort(np.where(barred, np.inf, -logits), axis=1)[:, :RANKS]
    return scores(task, np.array(keys, object)[order].tolist())


def evaluate(task: Task, placer: Placer, label: str) -> tuple[np.ndarray, np.ndarray]:
    """Reports the scores, and returns the first answers' probabilities and which are right."""
    placed = asking.place(placer, task.queries, RANKS, task.inner, USUAL)
    probabilities = np.array([answers[0].probability for answers in placed])
    right = np.array([a[0].key in keys for a, keys in zip(placed, task.answers, strict=True)])
    ranked = [[answer.key for answer in answers] for answers in placed]
    figures = scores(task, ranked) | calibration(probabilities, right)
    report(f"{task.name}, {label}", **figures)
    if task.inner:  # A parent whose children are all held out is a leaf, and cannot be answered.
        h = task.hierarchy
        fair = [any(h.sizes[h.index(key)] > 1 for key in keys) for keys in task.answers]
        figures = {"share": np.mean(fair), "top1": right[fair].mean()}
        name = f"{task.name}, {label}, where the parent is a candidate"
        report(name, **figures, **calibration(probabilities[fair], right[fair]))
    return probabilities, right


def with_baselines(folders: Folders, task: Task, outsiders: Task) -> tuple[np.ndarray, np.ndarray]:
    placer = Placer(task.hierarchy, Examples(), features(folders, ENGLISH))
    cosines = placer.features.of(task.queries) @ placer.features.of(node_texts(task.hierarchy)).T
    report(f"{task.name}, encoder alone", **by_logits(task, task.hierarchy.keys, cosines))
    rows = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "1234567890")
    gibberish = [Text(f"{a[i : i + 4]} {b[i:]}") for a in rows for b in rows for i in range(4)]
    for name, texts in (("gibberish", gibberish), (outsiders.name, outsiders.queries[:300])):
        top = placer.rank(texts, 1).probabilities[:, 0]
        report(
            f"{task.name}, given {name}", mean_probability=top.mean(), over_half=np.mean(top > 0.5)
        )
    return evaluate(task, placer, "default")


def semeval(folders: Folders) -> None:
    tasks = [semeval_task(folders, domain) for domain in DOMAINS]
    others = (tasks[2], tasks[2], tasks[1])
    results = [with_baselines(folders, *pair) for pair in zip(tasks, others, strict=True)]
    pooled = calibration(*map(np.concatenate, zip(*results, strict=True)))
    report("SemEval", mean_top1=np.mean([right.mean() for _, right in results]), **pooled)


def leaves(folders: Folders) -> None:
    google, ontology = (leaves_task(folders, name) for name in TAXONOMIES)
    with_baselines(folders, ontology, google)
    with_baselines(folders, google, ontology)


def fine_tuned(folders: Folders) -> None:
    task, fresh = leaves_task(folders, "SO"), loading.pretrained(ENGLISH)
    evaluate(task, trained_placer(task.hierarchy, Examples(), fresh, True), "fine-tuned")


def shopify(folders: Folders) -> None:
    source, run = folders.data / "hierarchies/shopify/categories.txt", folders.work / "shopify"
    report("Shopify", **common.train("hierarchy", source, run, "--encoder", ENGLISH))


if __name__ == "__main__":
    common.main(__doc__, semeval, leaves, fine_tuned, shopify)
