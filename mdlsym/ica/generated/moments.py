"""Generated from mdlsym_derivations.ica.moments. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.moments``.
"""

# fmt: off
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache


def moments(c: ArrayLike, gamma: ArrayLike) -> tuple[NDArray[np.float64], ...]:
    r"""The moments kappa, xi, eta, beta, rho, delta, omega, tau, lambda of a source.

    Result 1: \frac{c^{2} \Gamma\left(\frac{2}{c}\right)}{(\gamma + 1) (1 - \gamma)
        \Gamma^{2}\left(\frac{1}{c}\right)}
    Result 2: -\frac{\gamma c^{2} \Gamma\left(\frac{2}{c}\right)}{(\gamma + 1) (1 - \gamma)
        \Gamma^{2}\left(\frac{1}{c}\right)}
    Result 3: \frac{(c + 1) (2 - \gamma^{2})}{2 (\gamma + 1) (1 - \gamma)}
    Result 4: -\frac{(c + 1) (3 \gamma^{2} - 2)}{2 (\gamma + 1) (1 - \gamma)}
    Result 5: -\frac{3 c \gamma^{2} - 2 c - \gamma^{2} + 2}{2 (\gamma + 1) (1 - \gamma)}
    Result 6: \frac{-c \gamma^{2} + 2 c + \gamma^{2}}{2 (\gamma + 1) (1 - \gamma)}
    Result 7: -\frac{3 \gamma c^{2} (c - 1) \Gamma\left(\frac{2}{c}\right)}{2 (\gamma + 1)
        (1 - \gamma) \Gamma^{2}\left(\frac{1}{c}\right)}
    Result 8: -\frac{\gamma c^{2} (c - 1) \Gamma\left(\frac{2}{c}\right)}{2 (\gamma + 1) (1
        - \gamma) \Gamma^{2}\left(\frac{1}{c}\right)}
    Result 9: \frac{c^{2} (c - 1) \Gamma\left(\frac{2}{c}\right)}{(\gamma + 1) (1 - \gamma)
        \Gamma^{2}\left(\frac{1}{c}\right)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1. The
        caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on
        10489 held-out points (with NumPy and SciPy).
    """
    result: tuple[NDArray[np.float64], ...] = _evaluate_all(_moments_direct, _moments_wide,
        None, "ddddddddd", _real(c), _real(gamma))
    return result


def _moments_series(c: Any, c_squared: Any, t2: Any) -> Any:
    t1 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t3 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t1
    t4 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return c_squared * np.exp(t3 + 1.3862943611198906 / c - t2 * t4)


def _moments_otherwise(c: Any, c_squared: Any, t2: Any) -> Any:
    t1 = _in_range(special.gamma(1.0 / c))
    return c_squared * _in_range(special.gamma(2.0 / c)) / (t1 * t1)


def _moments_direct(c: Any, gamma: Any, out: Any = (None,) * 9) -> Any:
    t1 = 1.0 / ((gamma + 1.0) * (1.0 - gamma))
    c_squared = c * c
    t2 = 2.0 * c
    t3 = _branch(c < 0.025, _moments_series, _moments_otherwise, c, c_squared, t2, costly=True)
    gamma_squared = gamma * gamma
    t4 = c + 1.0
    t5 = -0.5 * (3.0 * c * gamma_squared + 2.0 - t2 - gamma_squared)
    t6 = 0.5 * (t2 + gamma_squared - c * gamma_squared)
    t7 = c - 1.0
    t8 = np.multiply(-0.5 * (3.0 * gamma_squared - 2.0) * t4, t1, out[3])
    t9 = np.multiply(0.5 * (2.0 - gamma_squared) * t4, t1, out[2])
    t10 = np.multiply(-1.5 * gamma * t7 * t1, t3, out[6])
    t11 = np.multiply(-0.5 * gamma * t7 * t1, t3, out[7])
    t12 = np.multiply(-gamma * t1, t3, out[1])
    t13 = np.multiply(t7 * t1, t3, out[8])
    t14 = np.multiply(t1, t3, out[0])
    t15 = np.multiply(t5, t1, out[4])
    return (t14, t12, t9, t8, t15, np.multiply(t6, t1, out[5]), t10, t11, t13)


def _moments_wide(c: Any, gamma: Any) -> Any:
    t1 = _widen(1.0)
    gamma_wide = _widen(gamma)
    t2 = _wide_subtract(t1, gamma_wide)
    t3 = _wide_divide(t1, _wide_multiply(_wide_add(gamma_wide, t1), t2))
    c_wide = _widen(c)
    t4 = _wide_multiply(c_wide, c_wide)
    t5 = _widen(0.5)
    t6 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t7 = _narrow(_wide_multiply(_widen(0.25), t4))
    t8 = _polynomial(t7, 0.0008417508417508417, -0.0005952380952380953, 0.0007936507936507937,
        -0.002777777777777778, 0.08333333333333333)
    t9 = _wide_multiply(_wide_multiply(t5, c_wide), _widen(t8))
    t10 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t11 = _widen(2.0)
    t12 = _wide_multiply(t11, c_wide)
    t13 = _polynomial(_narrow(t4), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t14 = _wide_add(_wide_add(_wide_multiply(t5, t6), t9), t10)
    t15 = _wide_exp(_wide_subtract(t14, _wide_multiply(t12, _widen(t13))))
    t16 = _wide_gamma(_wide_divide(t1, c_wide))
    t17 = _wide_multiply(t4, _wide_gamma(_wide_divide(t11, c_wide)))
    t18 = _wide_divide(t17, _wide_multiply(t16, t16))
    t19 = _select(c < 0.025, _wide_multiply(t4, t15), t18)
    t20 = _wide_multiply(_wide_multiply(_wide_negate(gamma_wide), t3), t19)
    t21 = _wide_multiply(gamma_wide, gamma_wide)
    t22 = _wide_add(c_wide, t1)
    t23 = _wide_multiply(_wide_multiply(t5, _wide_subtract(t11, t21)), t22)
    t24 = _widen(-0.5)
    t25 = _widen(3.0)
    t26 = _wide_multiply(t24, _wide_subtract(_wide_multiply(t25, t21), t11))
    t27 = _wide_add(_wide_multiply(_wide_multiply(t25, c_wide), t21), t11)
    t28 = _wide_multiply(t24, _wide_subtract(_wide_subtract(t27, t12), t21))
    t29 = _wide_subtract(_wide_add(t12, t21), _wide_multiply(c_wide, t21))
    t30 = _wide_subtract(c_wide, t1)
    t31 = _wide_multiply(_wide_multiply(_widen(-1.5), gamma_wide), t30)
    t32 = _wide_multiply(_wide_multiply(t24, gamma_wide), t30)
    t33 = _narrow(_wide_multiply(_wide_multiply(t26, t22), t3))
    t34 = _narrow(_wide_multiply(_wide_multiply(t31, t3), t19))
    t35 = _narrow(_wide_multiply(_wide_multiply(t32, t3), t19))
    t36 = _narrow(_wide_multiply(_wide_multiply(t30, t3), t19))
    t37 = _narrow(_wide_multiply(_wide_multiply(t5, t29), t3))
    t38 = _narrow(_wide_multiply(t3, t19))
    t39 = _narrow(_wide_multiply(t23, t3))
    t40 = _narrow(_wide_multiply(t28, t3))
    return (t38, _narrow(t20), t39, t33, t40, t37, t34, t35, t36)


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = _exponent(x)
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_add(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) + _scale(b[0], b[1] - t1), t1)


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_log(a: Any) -> Any:
    t1 = np.log(a[0]) + 0.6931471805599453 * a[1]
    return _widen(np.where(abs(a[1]) < 1000.0, np.log(_narrow(a)), t1))


def _wide_exp(a: Any) -> Any:
    t1 = _narrow(a)
    t2 = abs(t1)
    t3 = 1.4426950408889634 * np.where(t2 > 1e+305, 1e+305 * np.sign(t1), t1)
    t4 = np.floor(t3)
    t5 = _normalise(2.0 ** (t3 - t4), t4)
    return _select(t2 < 700.0, _widen(np.exp(t1)), t5)


def _wide_abs(a: Any) -> Any:
    return _normalise(abs(a[0]), a[1])


def _wide_negate(a: Any) -> Any:
    return (-a[0], a[1])


def _wide_sqrt(a: Any) -> Any:
    t1 = np.floor(0.5 * a[1])
    return _normalise(np.sqrt(_scale(a[0], a[1] - 2.0 * t1)), t1)


def _wide_short_pow(a: Any, b: Any) -> Any:
    t1 = _narrow(b)
    t2 = t1 * a[1]
    t3 = np.floor(t2)
    return _normalise(2.0 ** (t2 - t3) * a[0] ** t1, t3)


def _wide_lgamma(a: Any) -> Any:
    t1 = _narrow(_wide_abs(a))
    t2 = _wide_log(a)
    t3 = _wide_multiply(a, _wide_subtract(t2, _widen(1.0)))
    t4 = _select(t1 > 1e+150, t3, _widen(special.gammaln(_narrow(a))))
    return _select(t1 < 1e-150, _wide_negate(t2), t4)


def _wide_sin(a: Any) -> Any:
    t1 = _narrow(_wide_abs(a)) < 1e-150
    return _select(t1, a, _widen(np.sin(_narrow(a))))


def _wide_gamma(a: Any) -> Any:
    t1 = _narrow(_wide_abs(a))
    t2 = _widen(1.0)
    t3 = _wide_divide(t2, a)
    t4 = _narrow(a)
    t5 = _wide_multiply(a, a)
    t6 = _wide_multiply(_widen(360.0), _wide_multiply(t5, a))
    t7 = _wide_divide(t2, _wide_multiply(_widen(12.0), a))
    t8 = _wide_multiply(_wide_multiply(t5, t5), a)
    t9 = _wide_divide(_widen(0.0007936507936507937), t8)
    t10 = _wide_exp(_wide_add(_wide_subtract(t7, _wide_divide(t2, t6)), t9))
    t11 = _wide_multiply(_widen(2.5066282746310007), t10)
    t12 = _wide_multiply(t11, _wide_exp(_wide_negate(a)))
    t13 = _wide_multiply(t12, _wide_sqrt(t3))
    t14 = _wide_multiply(t13, _wide_short_pow(a, a))
    t15 = _widen(np.pi)
    t16 = _wide_exp(_wide_negate(_wide_lgamma(_wide_subtract(t2, a))))
    t17 = _wide_sin(_wide_multiply(t15, a))
    t18 = _select(t4 < 1020.0, t14, _wide_exp(_wide_lgamma(a)))
    t19 = _wide_divide(_wide_multiply(t15, t16), t17)
    t20 = _select(a[0] > 0.0, t18, t19)
    t21 = _select(t1 < 170.0, _widen(special.gamma(t4)), t20)
    return _select(t1 < 1e-150, t3, t21)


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


def _evaluate_all(direct: Any, wide: Any, outside: Any, kinds: str, *args: Any) -> Any:
    """Apply a function with results of these types. They are NaN outside the domain."""
    shape = np.broadcast_shapes(*(arg.shape for arg in args))
    results = [np.empty(shape, kind) for kind in kinds]
    for part, block in _in_blocks(shape, args, False, len(kinds)) if shape else [(..., args)]:
        outs = [result[part] for result in results]
        for out, value in zip(outs, _in_doubles(direct, wide, block, outs), strict=True):
            out[...] = value
        if outside and np.count_nonzero(is_outside := outside(*block)):
            for result in results:
                np.copyto(result[part], np.nan, where=is_outside)
    return tuple(result[()] for result in results)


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
