"""Numba's cache and switches are never a reason to fail."""

import errno

import numba
import pytest
import samples
from numba.core.caching import IndexDataCacheFile

from keras_hyperbolic._utils.numba import compiled
from keras_hyperbolic.training.fused import conditions


def double(x):
    return 2 * x


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_written_anew(cache, pattern):
    compiled(double)(1)
    (file,) = cache.rglob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    first, second = compiled(double), compiled(double)
    assert first(2) == second(2) == 4
    assert not first.stats.cache_hits and second.stats.cache_hits


def test_a_full_disk_only_leaves_the_cache_empty(cache, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert compiled(double)(2) == 4 and not list(cache.rglob("*.nbc"))


def test_with_numba_switched_off_the_layers_take_the_step(monkeypatch):
    model = samples.recipe("jose").build()
    assert conditions.is_plain(model, type(model.optimizer))
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert not conditions.is_plain(model, type(model.optimizer))
