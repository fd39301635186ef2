"""The vector types against numpy, in both precisions and at unaligned starts."""

import numba
import numpy as np
import pytest

from treegames.kernels.simd import DOUBLES, SINGLES, load, store, total, zeros_for


@numba.njit
def every_operation(x, y, number, start, out):
    a, b = load(x, start), load(y, start)
    store(out[0], start, a + b)
    store(out[1], start, a - b)
    store(out[2], start, a * b)
    store(out[3], start, a / b)
    store(out[4], start, a - number)
    store(out[5], start, number - a)
    store(out[6], start, number / a)
    store(out[7], start, a * 2)
    store(out[8], start, zeros_for(x))
    return total(a)


def run_on(x, y, number, start):
    out = np.full((9, len(x)), 7, dtype=x.dtype)
    return out, every_operation(x, y, number, start, out)


PRECISIONS = pytest.mark.parametrize(
    ("dtype", "lanes"), [(np.float64, DOUBLES), (np.float32, SINGLES)]
)


@PRECISIONS
@pytest.mark.parametrize("start", [0, 1, 5])
def test_each_operation_equals_numpy_and_touches_only_its_lanes(dtype, lanes, start):
    x, y = np.random.default_rng(start).normal(size=(2, lanes + 8)).astype(dtype)
    out, summed = run_on(x, y, 0.3, start)
    span, number = slice(start, start + lanes), dtype(0.3)
    a, b = x[span], y[span]
    expected = np.full_like(out, 7)
    expected[:, span] = [
        a + b,
        a - b,
        a * b,
        a / b,
        a - number,
        number - a,
        number / a,
        a * 2,
        0 * a,
    ]
    np.testing.assert_array_equal(out, expected)
    assert abs(summed - a.sum()) <= lanes * np.finfo(dtype).eps * np.abs(a).sum()


def test_a_row_with_gaps_is_refused():
    with pytest.raises(AssertionError, match="contiguous"):
        numba.njit(lambda row: total(load(row, 0)))(np.zeros(4 * DOUBLES)[::2])
