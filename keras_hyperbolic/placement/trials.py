"""Which members are held out, and what is hidden with each, so that it looks like a new text."""

import re
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.evidence import Members
from keras_hyperbolic.placement.precision import Case
from keras_hyperbolic.placement.spelling import Spelling, Spellings, grams_of
from keras_hyperbolic.text.encoders.base import strings, traced

HELD_OUT = 2500
"""The scorer has few weights, and needs no more queries than this."""

_UNLABELLED = 0.25  # Queries whose class is hidden, for each one that is held out by itself.
_CONTAINED, _COSINE = 0.8, 0.6  # Of a text and its near copy, by the spelling of their letters.


class Trial(NamedTuple):
    """Members that are `asked` for without the `hidden` ones, and if `bare` by their names."""

    asked: np.ndarray
    hidden: np.ndarray
    case: Case = Case.NEW
    bare: bool = False


def of_parents(tree: Tree, members: Members, pool: np.ndarray) -> list[Trial]:
    """A node is hidden with its subtree. A new concept may well come without its description."""
    subtrees = tree.lineages.T.tocsr()
    pool = pool[tree.hierarchy.depths[pool] > 0][:HELD_OUT]
    trials = [Trial(np.array([node]), subtrees[[node]].indices) for node in pool]
    described = (trial for trial in trials if members.texts[trial.asked[0]].description)
    return trials + [trial._replace(bare=True) for trial in described]


def of_classes(
    members: Members, pool: np.ndarray, spelling: Spelling, rng: np.random.Generator
) -> list[Trial]:
    """A record is hidden with its near copies, and some records with their whole class.

    That is how a class that has no examples comes to get its records.
    """
    alone = _with_copies(members, pool, spelling)
    new = [trial for trial in alone if trial.case == Case.NEW] or alone
    copies = [trial for trial in alone if trial.case == Case.COPY][: (len(new) + 1) // 2]
    asked = np.concatenate([trial.asked for trial in new])
    targets = members.targets
    labels = targets.indices[targets.indptr[asked]]
    turns = rng.exponential(np.bincount(labels)[labels])  # Each class asks about as often.
    thirds = np.zeros(targets.shape[1], int)
    thirds[members.labels] = rng.permutation(len(members.labels)) % 3
    trials = new + copies
    for third in range(3):
        asking = np.flatnonzero(thirds[labels] == third)
        asking = asking[np.argsort(turns[asking])][: round(_UNLABELLED * len(asked) / 3)]
        hidden = np.flatnonzero(targets @ (thirds == third))
        trials += [Trial(asked[asking], hidden, Case.UNLABELLED)] * bool(len(asking))
    return trials


def _with_copies(members: Members, pool: np.ndarray, spelling: Spelling) -> list[Trial]:
    """Of near copies, the shortest is the original. Each is asked for without the longer ones.

    Copies differ in letter case, in numbers, or in a word or so that is added.
    """
    letters = [re.sub(r"\d", " ", text.whole) for text in members.texts]
    order = np.argsort(np.argsort([len(text.whole) for text in members.texts], kind="stable"))
    known, trials, originals = Spellings(grams_of(letters), spelling), [], 0

    def near(texts: tf.Tensor) -> tf.Tensor:
        spelled = spelling(texts)
        cosines, ratios = known.cosines(spelled), known.norms / spelled.norms
        return (cosines >= _COSINE) & (cosines * tf.maximum(ratios, 1 / ratios) >= _CONTAINED)

    graph = traced(near)
    for rows in np.split(pool, range(128, len(pool), 128)):
        for row, mask in zip(
            rows, graph(strings([letters[x] for x in rows])).numpy().T, strict=True
        ):
            copies = np.union1d(np.flatnonzero(mask), [row])
            hidden = copies[order[copies] >= order[row]]
            case = Case.NEW if len(hidden) == len(copies) else Case.COPY
            trials.append(Trial(np.array([row]), hidden, case))
            originals += case == Case.NEW
        if originals >= HELD_OUT:
            break
    return trials
