"""JoSE's step under `RiemannianSphereSGD`."""

import math
from typing import Any

import numpy as np

from keras_hyperbolic.data.sampler import Arrays, Sampler
from keras_hyperbolic.training.fused.products import multiply, transposed
from keras_hyperbolic.training.fused.rows import (
    AHEAD,
    compiled,
    prefetch,
    sum_repeats,
)
from keras_hyperbolic.training.fused.step import Batch, FusedStep
from keras_hyperbolic.training.fused.work import END, UPDATE, Work, next_part

f32 = np.float32
Tables = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The centres, the contexts and the documents. A place's id counts through all three."""


def step_of(model: Any, sampler: Sampler) -> FusedStep:
    words, optimizer = model.centres.input_dim, model.optimizer
    (slots,), _ = sampler.shapes()["documents"]
    cap = f32(optimizer.max_gradient or math.inf)

    def arrange(stack: Arrays) -> Batch:
        contexts, documents = stack["words"] + words, stack["documents"] + 2 * words
        ids = np.concatenate([stack["words"], stack["negatives"], contexts, documents], axis=-1)
        return ids, stack["windows"].astype(np.int32, copy=False)

    return FusedStep(
        [layer.embeddings for layer in (model.centres, model.contexts, model.documents)],
        arrange,
        lambda tables, work: _take(tables, work, slots, model.negatives, model.margin, cap),
    )


@compiled
def _take(tables: Tables, w: Work, slots: int, negatives: int, margin: float, cap: float) -> None:
    flat = w.gradients.reshape(len(w.later), -1)
    phase, step, part = next_part(w, END)
    while phase != END:
        if phase == UPDATE:
            descend(tables, w.distinct[part], w.first, w.later, flat, w.rates[step], cap)
        else:
            ids, windows, losses = w.ids[step][part], w.extra[step][part], w.losses[step][part]
            blocks(tables, ids, windows, w.gradients[part], losses, slots, negatives, margin)
        phase, step, part = next_part(w, phase)


@compiled
def blocks(
    tables: Tables,
    ids: np.ndarray,
    windows: np.ndarray,
    gradients: np.ndarray,
    losses: np.ndarray,
    slots: int,
    negatives: int,
    margin: float,
) -> None:
    """The first phase. A block's places are its centres, negatives, contexts and documents."""
    words = len(tables[0])
    for b in range(len(ids)):
        for row in ids[min(b + 1, len(ids) - 1)]:
            table = (row >= words) + (row >= 2 * words)
            prefetch(tables[table], row - table * words)
        losses[b] = _block(tables, ids[b], windows[b], slots, negatives, f32(margin), gradients[b])


@compiled
def _block(
    tables: Tables,
    ids: np.ndarray,
    windows: np.ndarray,
    slots: int,
    negatives: int,
    margin: float,
    out: np.ndarray,
) -> float:
    """Writes the gradient for each of a block's places, and returns its loss."""
    centres, contexts, documents = tables
    size, dim, words = len(windows), centres.shape[1], len(centres)
    both, slot = len(ids) - size - slots, size // slots
    u, joint = np.empty((both, dim), f32), np.empty((size, dim), f32)
    owners = np.empty(size, np.int32)
    for i in range(both):
        row = centres[ids[i]]
        for d in range(dim):
            u[i, d] = row[d]
    for j in range(size):
        owner = ids[both + size + j // slot]
        owners[j] = owner if windows[j] else -1
        context, document = contexts[ids[both + j] - words], documents[owner - 2 * words]
        for d in range(dim):
            joint[j, d] = context[d] + document[d]

    scores, slopes = np.empty((both, size), f32), np.zeros((both, size), f32)
    multiply(u, transposed(joint), scores)
    loss, shared = f32(0), both - size
    for i in range(size):
        true, pulled, window, owner = scores[i], slopes[i], windows[i], owners[i]
        for turn in range(negatives):
            negative = size + (i + turn * max(shared // negatives, 1)) % shared
            false, pushed = scores[negative], slopes[negative]
            for j in range(size):
                hinge = margin - true[j] + false[j]
                near = (j != i) & (j - i <= window) & (i - j <= window) & (owners[j] == owner)
                active = f32(near & (hinge > 0))
                loss += active * hinge
                pulled[j] -= active
                pushed[j] += active

    multiply(slopes, joint, out[:both])
    multiply(slopes.T, u, out[both : both + size])
    for s in range(slots):
        total = out[both + size + s]
        total[:] = 0
        for j in range(s * slot, (s + 1) * slot):
            row = out[both + j]
            for d in range(dim):
                total[d] += row[d]
    return float(loss)


@compiled
def descend(
    tables: Tables,
    rows: np.ndarray,
    first: np.ndarray,
    later: np.ndarray,
    gradients: np.ndarray,
    rate: float,
    max_gradient: float,
) -> None:
    """`sphere.descend`, for the rows that have a gradient."""
    words, dim = tables[0].shape
    g = np.empty(dim, f32)
    for i, row in enumerate(rows):
        soon = rows[min(i + AHEAD, len(rows) - 1)]
        table = (soon >= words) + (soon >= 2 * words)
        prefetch(tables[table], soon - table * words)
        prefetch(gradients, first[soon])
        sum_repeats(row, first, later, gradients, g)
        table = (row >= words) + (row >= 2 * words)
        x = tables[table][row - table * words]
        radial = squared = length = f32(0)
        for d in range(dim):
            radial += x[d] * g[d]
            squared += g[d] * g[d]
        if squared > 0:
            cap = max_gradient / np.sqrt(max(squared - radial * radial, f32(1e-37)))
            size = rate * min(f32(1) + radial / np.sqrt(squared), cap)
            for d in range(dim):
                g[d] = x[d] - size * (g[d] - radial * x[d])
                length += g[d] * g[d]
            scale = f32(1) / np.sqrt(length)
            for d in range(dim):
                x[d] = g[d] * scale
