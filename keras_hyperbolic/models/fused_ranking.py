"""The step of a table in the unit ball under `SoftmaxRankingLoss` and `LazyAdam`.

A row is a direction of any length and a logit `z`. Its radius `r` has `exp(r) = 1 + 2 exp(z)`, so
the hyperbolic functions of `r` need one exponential. The first phase gives gradients for the unit
direction and the radius, and the second carries their sums back to the row.
"""

import math
from typing import Any

import numpy as np

from keras_hyperbolic.data.sampler import Arrays, Sampler
from keras_hyperbolic.geometry.poincare import MAX_RADIUS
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
_CAP = math.expm1(MAX_RADIUS)


def step_of(model: Any, sampler: Sampler, rows: int) -> FusedStep:
    """The step for batches of `rows` examples or groups."""
    optimizer, shapes = model.optimizer, sampler.shapes()
    share, sharpness = 1 / (rows * shapes["positives"][0][0]), model.loss.sharpness

    def arrange(stack: Arrays) -> Batch:
        ids = np.concatenate([stack[k] for k in ("anchors", "positives", "negatives")], axis=-1)
        if "weights" in stack:
            return ids, stack["weights"].astype(f32, copy=False)
        return ids, stack.get("excluded", np.zeros((*stack["anchors"].shape, 0), bool))

    return FusedStep(
        [*model.trainable_weights, *optimizer._moments[0]],
        arrange,
        lambda tables, work: _take(
            tables, work, work.extra, sharpness, share, optimizer.beta_2, optimizer.epsilon
        ),
        lambda steps: np.sqrt(1 - optimizer.beta_2 ** (steps + 1)),
    )


@compiled
def _take(
    tables: tuple[np.ndarray, np.ndarray],
    w: Work,
    extra: np.ndarray,
    sharpness: float,
    share: float,
    beta_2: float,
    epsilon: float,
) -> None:
    """`extra` is an argument of its own, so that Numba compiles only the branch that suits it."""
    flat = w.gradients.reshape(len(w.later), -1)
    phase, step, part = next_part(w, END)
    while phase != END:
        ids, out, losses = w.ids[step][part], w.gradients[part], w.losses[step][part]
        if phase == UPDATE:
            adam(tables, w.distinct[part], w.first, w.later, flat, w.rates[step], beta_2, epsilon)
        elif extra.ndim == 3:
            nodes(tables, ids, extra[step][part], out, losses, sharpness, share)
        else:
            groups(tables, ids, extra[step][part], out, losses, sharpness, share)
        phase, step, part = next_part(w, phase)


@compiled
def nodes(
    tables: tuple[np.ndarray, np.ndarray],
    ids: np.ndarray,
    weights: np.ndarray,
    gradients: np.ndarray,
    losses: np.ndarray,
    sharpness: float,
    share: float,
) -> None:
    """The first phase, for examples of an anchor, a positive for each weight, and negatives."""
    table = tables[0]
    places, positives = ids.shape[1], weights.shape[1]
    units, radii = np.empty((places, table.shape[1] - 1), f32), np.empty((places, 2))
    chords, reaches, slopes = np.empty(places), np.empty(places), np.empty(places)
    for e in range(len(ids)):
        for row in ids[min(e + 1, len(ids) - 1)]:
            prefetch(table, row)
        _points(table, ids[e], units, radii)
        nearest = np.inf
        for c in range(1, places):
            chords[c], reaches[c] = _measure(units, radii, 0, c)
            if c > positives:
                nearest = min(nearest, reaches[c])
        rest = loss = pushed = 0.0
        for c in range(positives + 1, places):
            slopes[c] = _power(nearest / reaches[c], sharpness)
            rest += slopes[c]
        for c in range(1, positives + 1):
            odds, weight = rest * _power(reaches[c] / nearest, sharpness), weights[e, c - 1]
            loss += weight * math.log1p(odds)
            slopes[c] = weight * sharpness * share * odds / (1 + odds)
            pushed += slopes[c]
        losses[e] = loss * share
        out = gradients[e]
        out[0] = 0
        for c in range(1, places):
            slope = slopes[c] if c <= positives else -pushed * slopes[c] / rest
            _pull(units, radii, 0, c, chords[c], reaches[c], slope, out)


@compiled
def groups(
    tables: tuple[np.ndarray, np.ndarray],
    ids: np.ndarray,
    excluded: np.ndarray,
    gradients: np.ndarray,
    losses: np.ndarray,
    sharpness: float,
    share: float,
) -> None:
    """The first phase, for groups of anchors, their positives, and the negatives that they share.

    `excluded` is `[groups, anchors, negatives]`, with a last axis of length 0 to exclude none.
    """
    for g in range(len(ids)):
        losses[g] = _group(tables[0], ids[g], excluded[g], sharpness, share, gradients[g])


@compiled
def _group(
    table: np.ndarray,
    ids: np.ndarray,
    excluded: np.ndarray,
    sharpness: float,
    share: float,
    out: np.ndarray,
) -> float:
    size, dim = len(excluded), table.shape[1] - 1
    count, masked = len(ids) - 2 * size, excluded.shape[1] > 0
    units, radii = np.empty((len(ids), dim), f32), np.empty((len(ids), 2))
    _points(table, ids, units, radii)
    anchors, negatives = units[:size], units[2 * size :]
    cosines = np.empty((size, count), f32)  # Each becomes its own gradient.
    multiply(anchors, transposed(negatives), cosines)
    sinhs, coshs, radial = np.empty(count, f32), np.empty(count, f32), np.zeros(count, f32)
    for n in range(count):
        sinhs[n], coshs[n] = radii[2 * size + n, 1], _cosh(radii, 2 * size + n)
    reaches, inverses, shares = np.empty(count, f32), np.empty(count, f32), np.empty(count, f32)
    loss, out[:size] = 0.0, 0
    for a in range(size):
        sinh, cosh, row = f32(radii[a, 1]), f32(_cosh(radii, a)), cosines[a]
        for n in range(count):
            z = cosh * coshs[n] - sinh * sinhs[n] * row[n]
            clipped = min(max(z, f32(1 + 1e-6)), f32(1e18))
            root = np.sqrt(clipped * clipped - f32(1))
            reaches[n], inverses[n] = clipped + root, f32(z == clipped) / root
        for n in range(count if masked else 0):
            reaches[n] = np.inf if excluded[a, n] else reaches[n]
        chord, reach = _measure(units, radii, a, size + a)
        nearest = f32(reach)
        for n in range(count):
            nearest = min(nearest, reaches[n])
        rest = _powers(nearest, reaches, sharpness, shares)
        total = rest + _power(nearest / reach, sharpness)
        loss += math.log(total) + sharpness * math.log(reach / nearest)
        slope = sharpness * share / total
        scale, own = f32(-slope), f32(0)
        for n in range(count):
            by_z = scale * shares[n] * inverses[n]
            own += by_z * (sinh * coshs[n] - cosh * sinhs[n] * row[n])
            radial[n] += by_z * (cosh * sinhs[n] - sinh * coshs[n] * row[n])
            row[n] = -by_z * sinh * sinhs[n]
        out[a, dim] = own
        _pull(units, radii, a, size + a, chord, reach, slope * rest, out)

    to_anchors = np.empty((size, dim), f32)
    multiply(cosines, negatives, to_anchors)
    multiply(cosines.T, anchors, out[2 * size :])
    for a in range(size):
        for d in range(dim):
            out[a, d] += to_anchors[a, d]
    for n in range(count):
        out[2 * size + n, dim] = radial[n]
    return loss * share


@compiled
def _points(table: np.ndarray, ids: np.ndarray, units: np.ndarray, radii: np.ndarray) -> None:
    """Writes each id's unit direction, and `exp(r)` and `sinh(r)` of its radius."""
    dim = units.shape[1]
    for place in range(len(ids)):
        row, squared = ids[place], f32(0)
        if place + AHEAD < len(ids) and dim > 16:
            prefetch(table, ids[place + AHEAD])
        for d in range(dim):
            squared += table[row, d] * table[row, d]
        scale = f32(1) / np.sqrt(max(squared, f32(1e-37)))
        for d in range(dim):
            units[place, d] = table[row, d] * scale
        grown = min(2.0 * np.exp(table[row, dim]), _CAP)
        radii[place, 0], radii[place, 1] = 1 + grown, grown * (grown + 2) / (2 + 2 * grown)


@compiled
def _cosh(radii: np.ndarray, place: int) -> float:
    return radii[place, 0] - radii[place, 1]


@compiled
def _measure(units: np.ndarray, radii: np.ndarray, a: int, b: int) -> tuple[float, float]:
    """A quarter of the squared chord between two directions, and `exp` of the points' distance."""
    squared = f32(0)
    for d in range(units.shape[1]):
        squared += (units[a, d] - units[b, d]) * (units[a, d] - units[b, d])
    gap = radii[a, 0] - radii[b, 0]
    s = (gap * gap / (radii[a, 0] * radii[b, 0]) + radii[a, 1] * radii[b, 1] * squared) / 4
    return np.float64(squared) / 4, 1 + 2 * (s + math.sqrt(s * (1 + s)))


@compiled
def _pull(
    units: np.ndarray,
    radii: np.ndarray,
    a: int,
    b: int,
    chord: float,
    reach: float,
    slope: float,
    out: np.ndarray,
) -> None:
    """Adds `slope` times the gradient of a distance to the place `a`, and writes it to `b`."""
    dim, ratio = units.shape[1], radii[a, 0] / radii[b, 0]
    by_s = (
        4 * slope * reach / (reach * reach - 1) if reach > 1 else 0.0
    )  # s is sinh²(distance / 2).
    turn, apart = f32(by_s * radii[a, 1] * radii[b, 1] / 2), (ratio - 1 / ratio) / 4
    for d in range(dim):
        gradient = turn * (units[a, d] - units[b, d])
        out[a, d] += gradient
        out[b, d] = -gradient
    out[a, dim] += by_s * (_cosh(radii, a) * radii[b, 1] * chord + apart)
    out[b, dim] = by_s * (_cosh(radii, b) * radii[a, 1] * chord - apart)


@compiled
def _power(x: float, exponent: float) -> float:
    """`x ** exponent`, without a logarithm for the default sharpness, and short of overflow."""
    return min((x * x) * (x * x) if exponent == 4 else x**exponent, 1e300)


@compiled
def _powers(nearest: float, reaches: np.ndarray, exponent: float, out: np.ndarray) -> float:
    """Writes `(nearest / reaches) ** exponent`, and returns the sum."""
    total = f32(0)
    if exponent == 4:  # Only this loop becomes vector instructions.
        for n in range(len(out)):
            x = nearest / reaches[n]
            out[n] = (x * x) * (x * x)
            total += out[n]
    else:
        for n in range(len(out)):
            out[n] = (nearest / reaches[n]) ** f32(exponent)
            total += out[n]
    return float(total)


@compiled
def adam(
    tables: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    first: np.ndarray,
    later: np.ndarray,
    gradients: np.ndarray,
    rate: float,
    beta_2: float,
    epsilon: float,
) -> None:
    table, moments = tables
    dim, share, floor = table.shape[1] - 1, f32(1 - beta_2), f32(epsilon)
    g = np.empty(dim + 1, f32)
    for i, row in enumerate(rows):
        soon = rows[min(i + AHEAD, len(rows) - 1)]
        prefetch(table, soon)
        prefetch(moments, soon)
        prefetch(gradients, first[soon])
        sum_repeats(row, first, later, gradients, g)
        squared = along = size = f32(0)
        for d in range(dim):
            squared += table[row, d] * table[row, d]
            along += table[row, d] * g[d]
        squared = max(squared, f32(1e-37))
        scale, along = f32(1) / np.sqrt(squared), along / squared
        grown = 2.0 * np.exp(table[row, dim])
        g[dim] *= grown / (1 + grown) if grown < _CAP else 0.0
        for d in range(dim):
            g[d] = (g[d] - along * table[row, d]) * scale
            size += g[d] * g[d]
        if size + g[dim] * g[dim] > 0:
            for d in range(dim + 1):
                moment = moments[row, d] + (g[d] * g[d] - moments[row, d]) * share
                table[row, d] -= rate * g[d] / (np.sqrt(moment) + floor)
                moments[row, d] = moment
