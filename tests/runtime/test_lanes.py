import inspect
import warnings

import numba
import numpy as np
import pytest

from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH, beyond, larger, load, log2, root, smaller, spread, store, workspace

floats_and_lanes = pytest.mark.parametrize("zeros", [np.zeros, workspace], ids=["floats", "lanes"])


@pytest.fixture(params=["compiled", "uncompiled"])
def run(request, monkeypatch):
    """Calls a function as a kernel."""
    if request.param == "uncompiled":
        monkeypatch.setattr(numba.config, "DISABLE_JIT", True)

    def call(function, *arguments):
        made = kernel(function)
        assert inspect.isfunction(made) == bool(numba.config.DISABLE_JIT)
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            made(*arguments)

    return call


def arithmetic(work):
    total = spread(work, 1.0)
    total += 2 * load(work, 0) * load(work, 1) - load(work, 0) / 4.0
    store(work, 2, larger(total, load(work, 1) + 1))
    store(work, 3, 7.0)
    store(work, 4, beyond(load(work, 0) - 0.5, 0.25))
    store(work, 5, smaller(load(work, 0), load(work, 1)))


@floats_and_lanes
def test_one_kernel_serves_floats_and_lanes(run, zeros):
    work = zeros(6)
    work[:2] = np.random.default_rng(0).random(work[:2].shape)
    run(arithmetic, work)
    np.testing.assert_allclose(work[2], np.maximum(1 + 2 * work[0] * work[1] - work[0] / 4, work[1] + 1))
    assert np.all(work[3] == 7)
    np.testing.assert_array_equal(work[4], (work[0] - 0.5) * (abs(work[0] - 0.5) > 0.25))
    np.testing.assert_array_equal(work[5], np.minimum(work[0], work[1]))


def roots(work):
    store(work, 0, root(load(work, 0)))


def test_the_root_of_each_lane(run):
    work = workspace(1)
    work[0] = np.arange(WIDTH) ** 2
    run(roots, work)
    assert work[0].tolist() == list(range(WIDTH))


def update_copies(work):
    first = load(work, 0)
    store(work, 0, 9.0)
    total = difference = product = quotient = first
    total += 1.0
    difference -= 1.0
    product *= 3.0
    quotient /= 4.0
    store(work, 1, first)
    store(work, 2, total)
    store(work, 3, difference)
    store(work, 4, product)
    store(work, 5, quotient)


@floats_and_lanes
def test_a_cell_is_a_value_that_shares_nothing(run, zeros):
    work = zeros(6)
    work[0] = 2
    run(update_copies, work)
    assert np.all(work.T == [9, 2, 3, 1, 6, 0.5])


def divide(work):
    store(work, 0, 1.0 / load(work, 0))


@floats_and_lanes
def test_division_by_zero_is_silent(run, zeros):
    work = zeros(1)
    run(divide, work)
    assert np.all(work == np.inf)


def logarithms(work):
    for row in range(len(work)):
        store(work, row, log2(load(work, row)))


def test_log2_is_accurate_at_every_magnitude(run):
    numbers = np.concatenate([np.geomspace(1e-300, 1e300, 50 * WIDTH), np.linspace(0.5, 2, 50 * WIDTH)])
    work = workspace(101)
    work[:100] = numbers.reshape(100, WIDTH)
    run(logarithms, work)
    np.testing.assert_allclose(work[:100].ravel(), np.log2(numbers), rtol=1e-15)
    assert np.all(work[100] == -1023)


@pytest.mark.parametrize("row", [-1, 3])
def test_uncompiled_rows_outside_the_workspace_are_refused(row):
    with pytest.raises(IndexError):
        load(workspace(3), row)
    with pytest.raises(IndexError):
        store(workspace(3), row, 1.0)
