"""Generated from mdlsym_derivations.mdl.miss. Do not edit.

Regenerate with ``python -m mdlsym_derivations mdl.miss``.
"""

# fmt: off
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_BLOCK = 48000  # points at a time, so that the intermediates stay in the cache
_real: Any = np.float64


def stochastic_bias(x: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The bias that an eigenvalue y gives to the estimate of x, in the stochastic model.

    Formula: \frac{x y}{n (x - y)}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; y \geq 1; n \geq
        2
    Accuracy: worst relative error 3e-16 on 979 held-out points, in simulated double
        precision.
    """
    result: NDArray[np.float64] = _evaluate(_stochastic_bias_direct, _stochastic_bias_wide,
        _real, _real(x), _real(y), _real(n))
    return result


def stochastic_variance(x: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The variance of the estimate of an eigenvalue x, in the stochastic model.

    Formula: \frac{x^{2}}{n}
    Domain: x \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; n \geq 2
    Accuracy: worst relative error 3e-16 on 1100 held-out points, in simulated double
        precision.
    """
    result: NDArray[np.float64] = _in_doubles(_stochastic_variance_direct,
        _stochastic_variance_wide, [_real(x), _real(n)])
    return result


def deterministic_bias(x: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The bias that an eigenvalue y gives to the estimate of x, in the deterministic model.

    Formula: \frac{x + y - 1}{n (x - y)}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; y \geq 1; n \geq
        2
    Accuracy: worst relative error 5e-16 on 1014 held-out points, in simulated double
        precision.
    """
    result: NDArray[np.float64] = _evaluate(_deterministic_bias_direct,
        _deterministic_bias_wide, _real, _real(x), _real(y), _real(n))
    return result


def deterministic_variance(x: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The variance of the estimate of an eigenvalue x, in the deterministic model.

    Formula: \frac{2 x - 1}{n}
    Domain: x \in \mathbb{R}; n \in \mathbb{R}; x \geq 1; n \geq 2
    Accuracy: worst relative error 0 on 1104 held-out points, in simulated double precision.
    """
    result: NDArray[np.float64] = _in_doubles(_deterministic_variance_direct, None, [_real(x),
        _real(n)])
    return result


def miss(mu: ArrayLike, v: ArrayLike, a: ArrayLike, T_x: ArrayLike) -> NDArray[np.float64]:
    r"""(33): P(l < T_x a) for l ~ N(mu, v).

    Formula: \frac{\operatorname{erfc}\left(\frac{\sqrt{2} (-T_{x} a + \mu)}{2
        \sqrt{v}}\right)}{2}
    Domain: \mu \in \mathbb{R}; v \in \mathbb{R}; a \in \mathbb{R}; T_{x} \in \mathbb{R}; v
        > 0; T_{x} > 1
    Accuracy: worst relative error 6e-14 on 986 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 20 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_miss_direct, _miss_wide, _real, _real(mu),
        _real(v), _real(a), _real(T_x))
    return result


def _stochastic_bias_direct(x: Any, y: Any, n: Any) -> Any:
    return x * y / (n * (x - y))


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


def _deterministic_bias_direct(x: Any, y: Any, n: Any) -> Any:
    return (x + y - 1.0) / (n * (x - y))


def _deterministic_bias_wide(x: Any, y: Any, n: Any) -> Any:
    x_wide = _widen(x)
    y_wide = _widen(y)
    t1 = _wide_multiply(_widen(n), _wide_subtract(x_wide, y_wide))
    t2 = _wide_subtract(_wide_add(x_wide, y_wide), _widen(1.0))
    return _narrow(_wide_divide(t2, t1))


def _deterministic_variance_direct(x: Any, n: Any) -> Any:
    return (2.0 * x - 1.0) / n


def _miss_shifted(mu: Any, a: Any, T_x: Any, t1: Any, t2: Any, sqrt_v: Any) -> Any:
    t3 = a + 0.5
    t4 = -0.3535533905932738 * (2.0 * t3 + 2.0 * t2 * t3 - t2 - 2.0 * t1)
    return _in_range(special.erfc(t4 / sqrt_v))


def _miss_shifted_2(mu: Any, a: Any, T_x: Any, t2: Any, sqrt_v: Any, t3: Any) -> Any:
    t1 = a - 2.0
    return -0.7071067811865476 * (2.0 * t2 + t1 + t2 * t1 - t3) / sqrt_v


def _miss_shifted_3(mu: Any, a: Any, T_x: Any, sqrt_v: Any, t1: Any) -> Any:
    t2 = T_x - mu
    return -0.7071067811865476 * (t2 + mu * t1 + t2 * t1) / sqrt_v


def _miss_otherwise_3(mu: Any, a: Any, T_x: Any, sqrt_v: Any, t1: Any) -> Any:
    return 0.7071067811865476 * (mu - T_x * a) / sqrt_v


def _miss_otherwise_2(mu: Any, a: Any, T_x: Any, t2: Any, sqrt_v: Any, t3: Any) -> Any:
    t1 = a - 1.0
    return _branch(abs(t1) < 0.0078125, _miss_shifted_3, _miss_otherwise_3, mu, a, T_x, sqrt_v, t1)


def _miss_otherwise(mu: Any, a: Any, T_x: Any, t1: Any, t2: Any, sqrt_v: Any) -> Any:
    t3 = mu - 2.0
    t4 = _branch(abs(t3) < 0.015625, _miss_shifted_2, _miss_otherwise_2, mu, a, T_x, t2, sqrt_v, t3)
    return _in_range(special.erfc(t4))


def _miss_direct(mu: Any, v: Any, a: Any, T_x: Any) -> Any:
    t1 = mu + 0.5
    t2 = T_x - 1.0
    sqrt_v = np.sqrt(v)
    t3 = _branch((abs(t1) < 0.015625) & (abs(t2) < 0.5), _miss_shifted, _miss_otherwise, mu, a,
        T_x, t1, t2, sqrt_v)
    return 0.5 * t3


def _miss_wide(mu: Any, v: Any, a: Any, T_x: Any) -> Any:
    t1 = _widen(0.5)
    mu_wide = _widen(mu)
    t2 = _wide_add(mu_wide, t1)
    T_x_wide = _widen(T_x)
    t3 = _widen(1.0)
    t4 = _wide_subtract(T_x_wide, t3)
    t5 = _widen(2.0)
    a_wide = _widen(a)
    t6 = _wide_add(a_wide, t1)
    t7 = _wide_multiply(t5, t4)
    t8 = _wide_add(_wide_multiply(t5, t6), _wide_multiply(t7, t6))
    t9 = _wide_subtract(_wide_subtract(t8, t4), _wide_multiply(t5, t2))
    t10 = _wide_sqrt(_widen(v))
    t11 = _wide_divide(_wide_multiply(_widen(-0.3535533905932738), t9), t10)
    t12 = _wide_subtract(mu_wide, t5)
    t13 = _widen(-0.7071067811865476)
    t14 = _wide_subtract(a_wide, t5)
    t15 = _wide_add(_wide_add(t7, t14), _wide_multiply(t4, t14))
    t16 = _wide_subtract(a_wide, t3)
    t17 = _wide_subtract(T_x_wide, mu_wide)
    t18 = _wide_add(t17, _wide_multiply(mu_wide, t16))
    t19 = _wide_multiply(t13, _wide_add(t18, _wide_multiply(t17, t16)))
    t20 = _wide_subtract(mu_wide, _wide_multiply(T_x_wide, a_wide))
    t21 = _wide_divide(_wide_multiply(_widen(0.7071067811865476), t20), t10)
    t22 = _narrow(_wide_abs(t16)) < 0.0078125
    t23 = _wide_divide(_wide_multiply(t13, _wide_subtract(t15, t12)), t10)
    t24 = _select(t22, _wide_divide(t19, t10), t21)
    t25 = (_narrow(_wide_abs(t2)) < 0.015625) & (_narrow(_wide_abs(t4)) < 0.5)
    t26 = _wide_erfc(_select(_narrow(_wide_abs(t12)) < 0.015625, t23, t24))
    return _narrow(_wide_multiply(t1, _select(t25, _wide_erfc(t11), t26)))


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = np.frexp(x)[1]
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


def _wide_abs(a: Any) -> Any:
    return _normalise(abs(a[0]), a[1])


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


@np.errstate(all="ignore")
def _quietly(function: Any, args: Any) -> Any:
    return function(*args)


@np.errstate(all="ignore", over="raise", under="raise")
def _in_doubles(direct: Any, wide: Any, args: Any) -> Any:
    """Evaluate in doubles or, if an intermediate leaves their range, with wider exponents."""
    try:
        return direct(*args) if wide else _quietly(direct, args)
    except FloatingPointError:
        return _quietly(wide, args)


def _spread(value: Any, shape: tuple[int, ...]) -> Any:
    return value if value.shape == shape else np.broadcast_to(value, shape)


def _evaluate(direct: Any, wide: Any, kind: Any, *args: Any, alike: bool = False) -> Any:
    """Work through the arguments in blocks. Steps done in place need them ``alike`` in shape."""
    shapes = [arg.shape for arg in args if arg.ndim]
    if not shapes:
        return kind(_in_doubles(direct, wide, args))
    result = np.empty(np.broadcast_shapes(*shapes), kind)
    if result.size:
        args = tuple(_spread(arg, result.shape) if alike and arg.ndim else arg for arg in args)
        length = max(result.shape)
        axis = result.shape.index(length) - result.ndim
        step = max(1, _BLOCK * length // result.size)
        varies = [arg.ndim >= -axis and arg.shape[axis] > 1 for arg in args]
        for start in range(0, length, step):
            part: Any = (..., slice(start, start + step), *[slice(None)] * (-axis - 1))
            block = [arg[part] if cut else arg for arg, cut in zip(args, varies, strict=True)]
            result[part] = _in_doubles(direct, wide, block)
    return result


def _branch(condition: Any, then: Any, otherwise: Any, *args: Any) -> Any:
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
    try:
        most = otherwise(*args)
    except FloatingPointError:  # perhaps only at the points that it does not serve
        stand_in = np.where(mask, mask.argmin(), np.arange(mask.size)).reshape(shape)
        most = otherwise(*(arg.take(stand_in) if arg.ndim else arg for arg in flat))
    shared = most.shape != shape or not most.flags.owndata or any(most is arg for arg in args)
    result = _spread(most, shape).astype(np.result_type(few, most), "C", copy=shared)
    result.reshape(-1)[rows] = few
    return result


def _polynomial(x: Any, *coefficients: float) -> Any:
    """Apply Horner's rule, in place, from the highest power down."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    return total + coefficients[-1]


def _in_range(value: Any) -> Any:
    """Signal overflow and underflow, which SciPy's functions do not."""
    size = abs(value)
    low, high = (size.min(), size.max()) if size.ndim else (size, size)
    if not 2.3e-308 < low <= high < np.inf:
        raise FloatingPointError
    return value


def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    return np.ldexp(mantissa, np.fmax(np.fmin(exponent, 4000), -4000).astype(np.intc))


def _select(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a[0], b[0]), np.where(condition, a[1], b[1])
