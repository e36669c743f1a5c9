"""Generated from mdlsym_derivations.mdl.threshold. Do not edit.

Regenerate with ``python -m mdlsym_derivations mdl.threshold``.
"""

# fmt: off
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache


def level(L: ArrayLike, n: ArrayLike, d: ArrayLike) -> NDArray[np.float64]:
    r"""The level T of (25) and (37), for d sources.

    Formula: \frac{(2 L - 2 d + 1) \ln(n)}{2 n}
    Domain: L \in \mathbb{R}; n \in \mathbb{R}; d \in \mathbb{R}; L \geq 2; n \geq L; 1 \leq
        d; d \leq L - 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1116
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_level_direct, _level_wide, None, np.float64,
        _real(L), _real(n), _real(d), fills=True)
    return result


def log_q(u: ArrayLike, m: ArrayLike) -> NDArray[np.float64]:
    r"""log Q(1 + u) of (24) and (38), with m = L - d + 1.

    Formula: m \ln\left(1 + \frac{u}{m}\right) - \ln(u + 1)
    Domain: u \in \mathbb{R}; m \in \mathbb{R}; u > 0; m \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1072
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_log_q_direct, _log_q_wide, None, np.float64,
        _real(u), _real(m))
    return result


def log_slope(u: ArrayLike, m: ArrayLike) -> NDArray[np.float64]:
    r"""The slope of log Q against log x, at x = 1 + u.

    Formula: \frac{u (m - 1)}{m + u}
    Domain: u \in \mathbb{R}; m \in \mathbb{R}; u > 0; m \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1083
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_log_slope_direct, _log_slope_wide, None,
        np.float64, _real(u), _real(m), fills=True)
    return result


def log_start(T: ArrayLike, m: ArrayLike) -> NDArray[np.float64]:
    r"""The logarithm of the threshold, to leading order in a small level T.

    Formula: \sqrt{2} \sqrt{T} \sqrt{m} \sqrt{\frac{1}{m - 1}}
    Domain: T \in \mathbb{R}; m \in \mathbb{R}; T > 0; m \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1102
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_log_start_direct, None, None, np.float64,
        _real(T), _real(m), fills=True)
    return result


def _level_direct(L: Any, n: Any, d: Any, out: Any = None) -> Any:
    return np.divide(0.5 * (2.0 * L + 1.0 - 2.0 * d) * np.log(n), n, out)


def _level_wide(L: Any, n: Any, d: Any) -> Any:
    t1 = _widen(2.0)
    t2 = _wide_add(_wide_multiply(t1, _widen(L)), _widen(1.0))
    t3 = _wide_subtract(t2, _wide_multiply(t1, _widen(d)))
    n_wide = _widen(n)
    t4 = _wide_multiply(_wide_multiply(_widen(0.5), t3), _wide_log(n_wide))
    return _narrow(_wide_divide(t4, n_wide))


def _log_q_series(u: Any, m: Any, t1: Any) -> Any:
    u_squared = u * u
    t2 = _polynomial(t1, 0.06666666666666667, -0.07142857142857142, 0.07692307692307693,
        -0.08333333333333333, 0.09090909090909091, -0.1, 0.1111111111111111, -0.125,
        0.14285714285714285, -0.16666666666666666, 0.2, -0.25, 0.3333333333333333, -0.5)
    poly_u = _polynomial(u, 0.06666666666666667, -0.07142857142857142, 0.07692307692307693,
        -0.08333333333333333, 0.09090909090909091, -0.1, 0.1111111111111111, -0.125,
        0.14285714285714285, -0.16666666666666666, 0.2, -0.25, 0.3333333333333333, -0.5)
    return u_squared * t2 / m - u_squared * poly_u


def _log_q_otherwise(u: Any, m: Any, t1: Any) -> Any:
    return m * np.log1p(t1) - np.log(u + 1.0)


def _log_q_direct(u: Any, m: Any) -> Any:
    t1 = u / m
    return _branch((u < m / 16.0) & (u < 0.0625), _log_q_series, _log_q_otherwise, u, m, t1)


def _log_q_wide(u: Any, m: Any) -> Any:
    u_wide = _widen(u)
    m_wide = _widen(m)
    t1 = _wide_subtract(u_wide, _wide_divide(m_wide, _widen(16.0)))[0] < 0.0
    t2 = _wide_multiply(u_wide, u_wide)
    t3 = _wide_divide(u_wide, m_wide)
    t4 = _polynomial(_narrow(t3), 0.06666666666666667, -0.07142857142857142,
        0.07692307692307693, -0.08333333333333333, 0.09090909090909091, -0.1,
        0.1111111111111111, -0.125, 0.14285714285714285, -0.16666666666666666, 0.2, -0.25,
        0.3333333333333333, -0.5)
    poly_u = _polynomial(u, 0.06666666666666667, -0.07142857142857142, 0.07692307692307693,
        -0.08333333333333333, 0.09090909090909091, -0.1, 0.1111111111111111, -0.125,
        0.14285714285714285, -0.16666666666666666, 0.2, -0.25, 0.3333333333333333, -0.5)
    t5 = _wide_divide(_wide_multiply(t2, _widen(t4)), m_wide)
    t6 = _wide_log(_wide_add(u_wide, _widen(1.0)))
    t7 = _wide_subtract(_wide_multiply(m_wide, _wide_log1p(t3)), t6)
    t8 = _wide_subtract(t5, _wide_multiply(t2, _widen(poly_u)))
    return _narrow(_select(t1 & (u < 0.0625), t8, t7))


def _log_slope_direct(u: Any, m: Any, out: Any = None) -> Any:
    return np.divide(u * (m - 1.0), m + u, out)


def _log_slope_wide(u: Any, m: Any) -> Any:
    u_wide = _widen(u)
    m_wide = _widen(m)
    t1 = _wide_multiply(u_wide, _wide_subtract(m_wide, _widen(1.0)))
    return _narrow(_wide_divide(t1, _wide_add(m_wide, u_wide)))


def _log_start_direct(T: Any, m: Any, out: Any = None) -> Any:
    t1 = 1.4142135623730951 * np.sqrt(T) * np.sqrt(m)
    return np.multiply(t1, np.sqrt(1.0 / (m - 1.0)), out)


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = _exponent(x)
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_add(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) + _scale(b[0], b[1] - t1), t1)


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_log(a: Any) -> Any:
    t1 = np.log(a[0]) + 0.6931471805599453 * a[1]
    return _widen(np.where(abs(a[1]) < 1000.0, np.log(_narrow(a)), t1))


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _wide_abs(a: Any) -> Any:
    return _normalise(abs(a[0]), a[1])


def _wide_log1p(a: Any) -> Any:
    t1 = _narrow(_wide_abs(a))
    t2 = _select(t1 < 1e-150, a, _widen(np.log1p(_narrow(a))))
    return _select(t1 > 1e+150, _wide_log(a), t2)


def _polynomial(x: Any, *coefficients: float) -> Any:
    """Apply Horner's rule, in place, from the highest power down."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    return total + coefficients[-1]


def _select(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a[0], b[0]), np.where(condition, a[1], b[1])


def _real(x: Any) -> Any:
    array = np.asarray(x)
    if array.dtype.kind == "c":
        array = np.where(array.imag == 0, array.real, np.nan)
    return array.astype(np.float64, copy=False)[()]


@np.errstate(all="ignore")
def _quietly(function: Any, args: Any) -> Any:
    return function(*args)


@np.errstate(all="ignore", over="raise", under="raise")
def _in_doubles(direct: Any, wide: Any, args: Any, *out: Any) -> Any:
    """Evaluate in doubles or, if an intermediate leaves their range, with wider exponents."""
    try:
        return direct(*args, *out) if wide else _quietly(direct, (*args, *out))
    except FloatingPointError:
        return _quietly(wide, args)


def _spread(value: Any, shape: tuple[int, ...]) -> Any:
    return value if value.shape == shape else np.broadcast_to(value, shape)


def _in_blocks(shape: tuple[int, ...], args: Any, alike: bool, results: int = 1) -> Any:
    """Yield parts of the result, with their arguments. Steps in place need these ``alike``."""
    args = [_spread(arg, shape) if alike and arg.ndim else arg for arg in args]
    length = max(shape) if min(shape) else 0
    axis = shape.index(length) - len(shape)
    points = _BLOCK if len(args) + results <= 3 else _BLOCK // 2  # many arrays fill the cache
    step = max(1, points * length // max(math.prod(shape), 1))
    varies = [arg.ndim >= -axis and arg.shape[axis] > 1 for arg in args]
    for start in range(0, length, step):
        part = (..., slice(start, start + step), *[slice(None)] * (-axis - 1))
        yield part, [arg[part] if cut else arg for arg, cut in zip(args, varies, strict=True)]


def _evaluate(
    direct: Any, wide: Any, outside: Any, kind: Any, *args: Any, alike: bool = False,
    fills: bool = False,
) -> Any:
    """Apply a function to arrays. It is NaN outside the domain."""
    shapes = [arg.shape for arg in args if arg.ndim]
    if not shapes:
        is_outside = outside and outside(*args)
        return kind(np.nan if is_outside else _in_doubles(direct, wide, args))
    result = np.empty(np.broadcast_shapes(*shapes), kind)
    for part, block in _in_blocks(result.shape, args, alike):
        out = result[part]
        out[...] = _in_doubles(direct, wide, block, *[out] * fills)
        if outside and np.count_nonzero(is_outside := outside(*block)):
            np.copyto(out, np.nan, where=is_outside)
    return result


def _branch(condition: Any, then: Any, otherwise: Any, *args: Any, costly: bool = False) -> Any:
    """Evaluate the form that most points take, and the other where it is needed."""
    taken = np.count_nonzero(condition) if condition.ndim else int(condition)
    if taken in (0, condition.size):
        return then(*args) if taken else otherwise(*args)
    if 2 * taken > condition.size:
        condition, then, otherwise = ~condition, otherwise, then
    shape = np.broadcast(condition, *args).shape
    mask, *flat = (_spread(arg, shape).ravel() if arg.ndim else arg for arg in (condition, *args))
    (rows,) = mask.nonzero()
    few = then(*(arg.take(rows) if arg.ndim else arg for arg in flat))
    if costly and 64 * len(rows) > mask.size:  # worth sorting the points
        (others,) = (~mask).nonzero()
        most = otherwise(*(arg.take(others) if arg.ndim else arg for arg in flat))
        result = np.empty(mask.size, np.result_type(few, most))
        result[rows], result[others] = few, most
        return result.reshape(shape)
    try:
        most = otherwise(*args)
    except FloatingPointError:  # perhaps only at the points that it does not serve
        stand_in = np.where(mask, mask.argmin(), np.arange(mask.size)).reshape(shape)
        most = otherwise(*(arg.take(stand_in) if arg.ndim else arg for arg in flat))
    shared = most.shape != shape or not most.flags.owndata or any(most is arg for arg in args)
    result = _spread(most, shape).astype(np.result_type(few, most), "C", copy=shared)
    result.reshape(-1)[rows] = few
    return result


def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    return np.ldexp(mantissa, np.fmax(np.fmin(exponent, 4000), -4000).astype(np.intc))


def _exponent(x: Any) -> Any:
    return np.frexp(x)[1]
