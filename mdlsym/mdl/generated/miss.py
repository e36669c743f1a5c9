"""Generated from mdlsym_derivations.mdl.miss. Do not edit.

Regenerate with ``python -m mdlsym_derivations mdl.miss``.
"""

# fmt: off
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache


def stochastic_bias(x: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The bias that an eigenvalue y gives to the estimate of x, in the stochastic model.

    Formula: \frac{x y}{n (x - y)}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; y \geq 1; n \geq
        2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 932
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_stochastic_bias_direct, _stochastic_bias_wide,
        None, np.float64, _real(x), _real(y), _real(n), fills=True)
    return result


def stochastic_variance(x: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The variance of the estimate of an eigenvalue x, in the stochastic model.

    Formula: \frac{x^{2}}{n}
    Domain: x \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; n \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1089
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _in_doubles(_stochastic_variance_direct,
        _stochastic_variance_wide, [_real(x), _real(n)])
    return result


def deterministic_bias(x: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The bias that an eigenvalue y gives to the estimate of x, in the deterministic model.

    Formula: \frac{x + y - 1}{n (x - y)}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; y \geq 1; n \geq
        2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 937
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_deterministic_bias_direct,
        _deterministic_bias_wide, None, np.float64, _real(x), _real(y), _real(n), fills=True)
    return result


def deterministic_variance(x: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The variance of the estimate of an eigenvalue x, in the deterministic model.

    Formula: \frac{2 x - 1}{n}
    Domain: x \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; n \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1043
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _in_doubles(_deterministic_variance_direct, None, [_real(x),
        _real(n)])
    return result


def miss(mu: ArrayLike, v: ArrayLike, a: ArrayLike, T_x: ArrayLike) -> NDArray[np.float64]:
    r"""(33): P(l < T_x a) for l ~ N(mu, v).

    Formula: \frac{\operatorname{erfc}\left(\frac{\sqrt{2} (-T_{x} a + \mu)}{2
        \sqrt{v}}\right)}{2}
    Domain: \mu \in \mathbb{R}; v \in \mathbb{R}; a \in \mathbb{R}; T_{x} \in \mathbb{R}; v
        > 0; T_{x} > 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1143
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_miss_direct, _miss_wide, None, np.float64,
        _real(mu), _real(v), _real(a), _real(T_x), fills=True)
    return result


def _stochastic_bias_direct(x: Any, y: Any, n: Any, out: Any = None) -> Any:
    return np.divide(x * y, n * (x - y), out)


def _stochastic_bias_wide(x: Any, y: Any, n: Any) -> Any:
    x_wide = _widen(x)
    y_wide = _widen(y)
    t1 = _wide_multiply(_widen(n), _wide_subtract(x_wide, y_wide))
    return _narrow(_wide_divide(_wide_multiply(x_wide, y_wide), t1))


def _stochastic_variance_direct(x: Any, n: Any) -> Any:
    return x * x / n


def _stochastic_variance_wide(x: Any, n: Any) -> Any:
    x_wide = _widen(x)
    return _narrow(_wide_divide(_wide_multiply(x_wide, x_wide), _widen(n)))


def _deterministic_bias_direct(x: Any, y: Any, n: Any, out: Any = None) -> Any:
    return np.divide(x + y - 1.0, n * (x - y), out)


def _deterministic_bias_wide(x: Any, y: Any, n: Any) -> Any:
    x_wide = _widen(x)
    y_wide = _widen(y)
    t1 = _wide_multiply(_widen(n), _wide_subtract(x_wide, y_wide))
    t2 = _wide_subtract(_wide_add(x_wide, y_wide), _widen(1.0))
    return _narrow(_wide_divide(t2, t1))


def _deterministic_variance_direct(x: Any, n: Any) -> Any:
    return (2.0 * x - 1.0) / n


def _miss_direct(mu: Any, v: Any, a: Any, T_x: Any, out: Any = None) -> Any:
    t1 = 0.7071067811865476 * (mu - T_x * a) / np.sqrt(v)
    return np.multiply(0.5, _in_range(special.erfc(t1)), out)


def _miss_wide(mu: Any, v: Any, a: Any, T_x: Any) -> Any:
    t1 = _wide_subtract(_widen(mu), _wide_multiply(_widen(T_x), _widen(a)))
    t2 = _wide_multiply(_widen(0.7071067811865476), t1)
    t3 = _wide_erfc(_wide_divide(t2, _wide_sqrt(_widen(v))))
    return _narrow(_wide_multiply(_widen(0.5), t3))


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = _exponent(x)
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_add(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) + _scale(b[0], b[1] - t1), t1)


def _wide_sqrt(a: Any) -> Any:
    t1 = np.floor(0.5 * a[1])
    return _normalise(np.sqrt(_scale(a[0], a[1] - 2.0 * t1)), t1)


def _wide_negate(a: Any) -> Any:
    return (-a[0], a[1])


def _wide_exp(a: Any) -> Any:
    t1 = _narrow(a)
    t2 = abs(t1)
    t3 = 1.4426950408889634 * np.where(t2 > 1e+305, 1e+305 * np.sign(t1), t1)
    t4 = np.floor(t3)
    t5 = _normalise(2.0 ** (t3 - t4), t4)
    return _select(t2 < 700.0, _widen(np.exp(t1)), t5)


def _wide_erfc(a: Any) -> Any:
    t1 = _narrow(a)
    t2 = _wide_multiply(a, a)
    t3 = _wide_exp(_wide_negate(t2))
    t4 = _narrow(_wide_divide(_widen(1.0), t2))
    t5 = _polynomial(t4, 162.421875, -29.53125, 6.5625, -1.875, 0.75, -0.5, 1.0)
    t6 = _wide_multiply(_widen(0.5641895835477563), t3)
    t7 = _wide_divide(_wide_multiply(t6, _widen(t5)), a)
    return _select(t1 > 26.0, t7, _widen(special.erfc(t1)))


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


def _in_range(value: Any) -> Any:
    """Signal overflow and underflow, which SciPy's functions do not."""
    size = abs(value)
    low, high = (size.item(size.argmin()), size.item(size.argmax())) if size.ndim else (size, size)
    if not 2.3e-308 < low <= high < np.inf:
        raise FloatingPointError
    return value


def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    return np.ldexp(mantissa, np.fmax(np.fmin(exponent, 4000), -4000).astype(np.intc))


def _exponent(x: Any) -> Any:
    return np.frexp(x)[1]
