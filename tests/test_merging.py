"""The merge of local steps, with threads for workers."""

import threading
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.distribute import merging


def merged(base, ends, trained=True, constraint=None):
    """Each worker's variable after one merge, and the bytes that it sent."""
    variables = [
        keras.layers.Layer().add_weight(base.shape, "zeros", base.dtype.name) for _ in ends
    ]
    tables = []
    for variable, end in zip(variables, ends, strict=True):
        variable.constraint = constraint
        variable.assign(base)
        tables.append(merging.Table(variable, trained))
        variable.assign(end)
    brought, sent, barrier = {}, [], threading.Barrier(len(ends), timeout=60)

    def work(worker):
        def total(tensors, dtype):
            brought[worker] = [tf.cast(x, dtype) for x in tensors]
            barrier.wait()
            sums = [sum(parts) for parts in zip(*map(brought.get, sorted(brought)), strict=True)]
            sent.extend(x.numpy().nbytes for x in sums)
            barrier.wait()
            return sums

        merging.merge([tables[worker]], total)

    with ThreadPoolExecutor(len(ends)) as pool:
        list(pool.map(work, range(len(ends))))
    for variable in variables[1:]:
        np.testing.assert_array_equal(variable.numpy(), variables[0].numpy())
    return variables[0].numpy(), sum(sent) / len(ends)


def test_a_table_of_several_blocks_moves_by_the_rule_and_sends_only_changed_rows():
    rng = np.random.default_rng(0)
    base = rng.normal(size=(9000, 100)).astype("float32")
    shared = rng.normal(size=base.shape)
    changes = (shared + rng.normal(size=(3, *base.shape))) * (rng.random((3, 9000, 1)) < 0.4) / 100
    found, sent = merged(base, base + changes)

    total, untouched = changes.sum(0), ~changes.any((0, 2))
    factors = np.sum(changes**2, (0, 2)) / (np.sum(total**2, 1) + 1e-30)
    np.testing.assert_allclose(found, base + total * np.minimum(factors, 1)[:, None], atol=5e-4)
    np.testing.assert_array_equal(found[untouched], base[untouched])
    assert sent == 8 * len(base) + 2 * 100 * np.sum(~untouched)


@pytest.mark.parametrize("shape", [(), (5,), (4, 3), (4, 3, 2)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_change_that_all_made_alike_is_made_once(shape, dtype):
    base = np.ones(shape, dtype)
    np.testing.assert_allclose(merged(base, [base + 0.25] * 2)[0], base + 0.25)


def test_optimizer_state_is_averaged_with_no_rounding_that_could_make_it_negative():
    base = np.full((2, 2), 0.999, "float32")  # As bfloat16, this is 1.
    found, _ = merged(base, [base * [[0], [1.1]], base * [[0], [1.3]]], trained=False)
    np.testing.assert_allclose(found, base * [[0], [1.2]], rtol=1e-6)


@pytest.mark.parametrize(
    ("constraint", "axis"), [(kh.constraints.OnSphere(), 1), (keras.constraints.UnitNorm(0), 0)]
)
def test_a_constraint_holds_after_a_merge(constraint, axis):
    base = np.eye(3, dtype="float32")
    found, _ = merged(base, [np.roll(base, 1, 0), np.roll(base, 2, 0)], constraint=constraint)
    assert np.abs(found - base).max() > 0.5
    np.testing.assert_allclose(np.linalg.norm(found, axis=axis), 1, atol=1e-5)
