"""Generated from mdlsym_derivations.ica.density. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.density``.
"""

# fmt: off
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache


def log_alpha(c: ArrayLike) -> NDArray[np.float64]:
    r"""Log of the scale in (3.84).

    Formula:
        \ln\left(\frac{\Gamma\left(\frac{2}{c}\right)}{\Gamma\left(\frac{1}{c}\right)}\right
        )
    Domain: c \in \mathbb{R}; c > 0. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1092
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_log_alpha_direct, _log_alpha_wide, None,
        np.float64, _real(c))
    return result


def log_pdf(x: ArrayLike, y: ArrayLike, c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""Log of the density (3.84) at x + iy.

    Formula: -\left(\frac{\left(\frac{x^{2}}{\gamma + 1} + \frac{y^{2}}{1 - \gamma}\right)
        \Gamma\left(\frac{2}{c}\right)}{\Gamma\left(\frac{1}{c}\right)}\right)^{c} +
        \ln\left(\frac{c \Gamma\left(\frac{2}{c}\right)}{\pi \sqrt{\gamma + 1} \sqrt{1 -
        \gamma} \Gamma^{2}\left(\frac{1}{c}\right)}\right)
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; c \in \mathbb{R}; \gamma \in \mathbb{R}; c >
        0; 0 \leq \gamma; \gamma < 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1176
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_log_pdf_direct, _log_pdf_wide, None, np.float64,
        _real(x), _real(y), _real(c), _real(gamma))
    return result


def score_real(x: ArrayLike, y: ArrayLike, c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""Real part of the score (3.85).

    Formula: \frac{x c \left(\frac{\left(\frac{x^{2}}{\gamma + 1} + \frac{y^{2}}{1 -
        \gamma}\right)
        \Gamma\left(\frac{2}{c}\right)}{\Gamma\left(\frac{1}{c}\right)}\right)^{c}}{(\gamma
        + 1) \left(\frac{x^{2}}{\gamma + 1} + \frac{y^{2}}{1 - \gamma}\right)}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; c \in \mathbb{R}; \gamma \in \mathbb{R}; c >
        0; 0 \leq \gamma; \gamma < 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1168
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_score_real_direct, _score_real_wide, None,
        np.float64, _real(x), _real(y), _real(c), _real(gamma), fills=True)
    return result


def score_imag(x: ArrayLike, y: ArrayLike, c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""Imaginary part of the score (3.85).

    Formula: \frac{y c \left(\frac{\left(\frac{x^{2}}{\gamma + 1} + \frac{y^{2}}{1 -
        \gamma}\right)
        \Gamma\left(\frac{2}{c}\right)}{\Gamma\left(\frac{1}{c}\right)}\right)^{c}}{(1 -
        \gamma) \left(\frac{x^{2}}{\gamma + 1} + \frac{y^{2}}{1 - \gamma}\right)}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; c \in \mathbb{R}; \gamma \in \mathbb{R}; c >
        0; 0 \leq \gamma; \gamma < 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1160
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_score_imag_direct, _score_imag_wide, None,
        np.float64, _real(x), _real(y), _real(c), _real(gamma), fills=True)
    return result


def _log_alpha_series(c: Any, t1: Any, t2: Any, t3: Any) -> Any:
    t4 = -2.0 * t1 / c
    t5 = _polynomial(t4, -0.1440498967688461, 0.1695571769974082, -0.20738555102867398,
        0.27058080842778454, -0.40068563438653143, 0.8224670334241132, -0.5772156649015329)
    t6 = _polynomial(t3, -0.1440498967688461, 0.1695571769974082, -0.20738555102867398,
        0.27058080842778454, -0.40068563438653143, 0.8224670334241132, -0.5772156649015329)
    return np.log1p(t4) - 2.0 * t1 * t5 / c + t1 * t6 / c


def _log_alpha_otherwise(c: Any, t1: Any, t2: Any, t3: Any) -> Any:
    t4 = _in_range(special.gamma(2.0 / c)) / _in_range(special.gamma(t2))
    return np.log(t4)


def _log_alpha_direct(c: Any) -> Any:
    t1 = c - 1.0
    t2 = 1.0 / c
    t3 = t2 - 1.0
    return _branch((abs(t1) < c / 512.0) & (abs(t3) < 0.00390625), _log_alpha_series,
        _log_alpha_otherwise, c, t1, t2, t3, costly=True)


def _log_alpha_wide(c: Any) -> Any:
    c_wide = _widen(c)
    t1 = _widen(1.0)
    t2 = _wide_subtract(c_wide, t1)
    t3 = _wide_subtract(_wide_abs(t2), _wide_divide(c_wide, _widen(512.0)))
    t4 = _wide_divide(t1, c_wide)
    t5 = _wide_subtract(t4, t1)
    t6 = _wide_divide(_wide_multiply(_widen(-2.0), t2), c_wide)
    t7 = _widen(2.0)
    t8 = _polynomial(_narrow(t6), -0.1440498967688461, 0.1695571769974082,
        -0.20738555102867398, 0.27058080842778454, -0.40068563438653143, 0.8224670334241132,
        -0.5772156649015329)
    t9 = _wide_multiply(_wide_multiply(t7, t2), _widen(t8))
    t10 = _polynomial(_narrow(t5), -0.1440498967688461, 0.1695571769974082,
        -0.20738555102867398, 0.27058080842778454, -0.40068563438653143, 0.8224670334241132,
        -0.5772156649015329)
    t11 = _wide_subtract(_wide_log1p(t6), _wide_divide(t9, c_wide))
    t12 = _wide_divide(_wide_multiply(t2, _widen(t10)), c_wide)
    t13 = _wide_divide(_wide_gamma(_wide_divide(t7, c_wide)), _wide_gamma(t4))
    t14 = (t3[0] < 0.0) & (_narrow(_wide_abs(t5)) < 0.00390625)
    return _narrow(_select(t14, _wide_add(t11, t12), _wide_log(t13)))


def _log_pdf_series(c: Any, t2: Any, t4: Any, t5: Any, t8: Any) -> Any:
    c_squared = c * c
    t1 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t3 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t1
    t6 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return t3 + 1.3862943611198906 / c - 2.0 * c * t6 + np.log(t5 / t8)


def _log_pdf_otherwise(c: Any, t2: Any, t4: Any, t5: Any, t8: Any) -> Any:
    t1 = _in_range(special.gamma(t4))
    return np.log(t5 * _in_range(special.gamma(t2)) / (t8 * (t1 * t1)))


def _log_pdf_series_2(c: Any, t2: Any, t4: Any, t9: Any, t10: Any) -> Any:
    c_squared = c * c
    t1 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t3 = np.log(4.0 / (c * t9)) + 0.5 * c * np.log(0.5 * (t10 * t10))
    t5 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return -np.expm1(t3 + 0.5 * c_squared * t1 - c_squared * t5 - 1.0) * t9


def _log_pdf_otherwise_2(c: Any, t2: Any, t4: Any, t9: Any, t10: Any) -> Any:
    t1 = t10 * _in_range(special.gamma(t2)) / _in_range(special.gamma(t4))
    return t9 - t1 ** c


def _log_pdf_direct(x: Any, y: Any, c: Any, gamma: Any) -> Any:
    t1 = c < 0.025
    t2 = 2.0 / c
    t3 = special.gammaln(t2)
    t4 = 1.0 / c
    t5 = 0.3183098861837907 * c
    t6 = gamma + 1.0
    t7 = 1.0 - gamma
    t8 = np.sqrt(t6) * np.sqrt(t7)
    t9 = _branch(t1 & (abs(t3 - 2.0 * special.gammaln(t4)) < abs(t3) / 8.0), _log_pdf_series,
        _log_pdf_otherwise, c, t2, t4, t5, t8, costly=True)
    t10 = x * x / t6 + y * y / t7
    return _branch(t1, _log_pdf_series_2, _log_pdf_otherwise_2, c, t2, t4, t9, t10, costly=True)


def _log_pdf_wide(x: Any, y: Any, c: Any, gamma: Any) -> Any:
    t1 = c < 0.025
    c_wide = _widen(c)
    t2 = _widen(2.0)
    t3 = _wide_divide(t2, c_wide)
    t4 = _wide_lgamma(t3)
    t5 = _widen(1.0)
    t6 = _wide_divide(t5, c_wide)
    t7 = _wide_abs(_wide_subtract(t4, _wide_multiply(t2, _wide_lgamma(t6))))
    t8 = _wide_subtract(t7, _wide_divide(_wide_abs(t4), _widen(8.0)))[0]
    t9 = _widen(0.5)
    t10 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t11 = _wide_multiply(t9, c_wide)
    t12 = _wide_multiply(c_wide, c_wide)
    t13 = _narrow(_wide_multiply(_widen(0.25), t12))
    t14 = _polynomial(t13, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t15 = _widen(t14)
    t16 = _wide_add(_wide_multiply(t9, t10), _wide_multiply(t11, t15))
    t17 = _polynomial(_narrow(t12), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t18 = _widen(t17)
    t19 = _wide_add(t16, _wide_divide(_widen(1.3862943611198906), c_wide))
    t20 = _wide_multiply(_widen(0.3183098861837907), c_wide)
    gamma_wide = _widen(gamma)
    t21 = _wide_add(gamma_wide, t5)
    t22 = _wide_subtract(t5, gamma_wide)
    t23 = _wide_multiply(_wide_sqrt(t21), _wide_sqrt(t22))
    t24 = _wide_subtract(t19, _wide_multiply(_wide_multiply(t2, c_wide), t18))
    t25 = _wide_gamma(t3)
    t26 = _wide_gamma(t6)
    t27 = _wide_multiply(t23, _wide_multiply(t26, t26))
    t28 = _wide_log(_wide_divide(_wide_multiply(t20, t25), t27))
    t29 = _wide_add(t24, _wide_log(_wide_divide(t20, t23)))
    t30 = _select(t1 & (t8 < 0.0), t29, t28)
    x_wide = _widen(x)
    y_wide = _widen(y)
    t31 = _wide_divide(_wide_multiply(x_wide, x_wide), t21)
    t32 = _wide_add(t31, _wide_divide(_wide_multiply(y_wide, y_wide), t22))
    t33 = _wide_log(_wide_multiply(t9, _wide_multiply(t32, t32)))
    t34 = _wide_log(_wide_divide(_widen(4.0), _wide_multiply(c_wide, t30)))
    t35 = _wide_multiply(_wide_multiply(t9, t12), t15)
    t36 = _wide_add(_wide_add(t34, _wide_multiply(t11, t33)), t35)
    t37 = _wide_subtract(_wide_subtract(t36, _wide_multiply(t12, t18)), t5)
    t38 = _wide_pow(_wide_divide(_wide_multiply(t32, t25), t26), c_wide)
    t39 = _wide_multiply(_wide_negate(_wide_expm1(t37)), t30)
    return _narrow(_select(t1, t39, _wide_subtract(t30, t38)))


def _score_real_direct(x: Any, y: Any, c: Any, gamma: Any, out: Any = None) -> Any:
    t1 = gamma + 1.0
    t2 = x * x / t1 + y * y / (1.0 - gamma)
    t3 = t2 * _in_range(special.gamma(2.0 / c))
    t4 = c * x * (t3 / _in_range(special.gamma(1.0 / c))) ** c
    return np.divide(t4, t1 * t2, out)


def _score_real_wide(x: Any, y: Any, c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    x_wide = _widen(x)
    gamma_wide = _widen(gamma)
    t1 = _widen(1.0)
    t2 = _wide_add(gamma_wide, t1)
    y_wide = _widen(y)
    t3 = _wide_multiply(y_wide, y_wide)
    t4 = _wide_divide(_wide_multiply(x_wide, x_wide), t2)
    t5 = _wide_add(t4, _wide_divide(t3, _wide_subtract(t1, gamma_wide)))
    t6 = _wide_multiply(t5, _wide_gamma(_wide_divide(_widen(2.0), c_wide)))
    t7 = _wide_divide(t6, _wide_gamma(_wide_divide(t1, c_wide)))
    t8 = _wide_multiply(c_wide, x_wide)
    t9 = _wide_multiply(t8, _wide_pow(t7, c_wide))
    return _narrow(_wide_divide(t9, _wide_multiply(t2, t5)))


def _score_imag_direct(x: Any, y: Any, c: Any, gamma: Any, out: Any = None) -> Any:
    t1 = 1.0 - gamma
    t2 = x * x / (gamma + 1.0) + y * y / t1
    t3 = t2 * _in_range(special.gamma(2.0 / c))
    t4 = c * y * (t3 / _in_range(special.gamma(1.0 / c))) ** c
    return np.divide(t4, t1 * t2, out)


def _score_imag_wide(x: Any, y: Any, c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    y_wide = _widen(y)
    x_wide = _widen(x)
    gamma_wide = _widen(gamma)
    t1 = _widen(1.0)
    t2 = _wide_multiply(x_wide, x_wide)
    t3 = _wide_subtract(t1, gamma_wide)
    t4 = _wide_divide(_wide_multiply(y_wide, y_wide), t3)
    t5 = _wide_add(_wide_divide(t2, _wide_add(gamma_wide, t1)), t4)
    t6 = _wide_multiply(t5, _wide_gamma(_wide_divide(_widen(2.0), c_wide)))
    t7 = _wide_divide(t6, _wide_gamma(_wide_divide(t1, c_wide)))
    t8 = _wide_multiply(c_wide, y_wide)
    t9 = _wide_multiply(t8, _wide_pow(t7, c_wide))
    return _narrow(_wide_divide(t9, _wide_multiply(t3, t5)))


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = _exponent(x)
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


def _wide_abs(a: Any) -> Any:
    return _normalise(abs(a[0]), a[1])


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_log(a: Any) -> Any:
    t1 = np.log(a[0]) + 0.6931471805599453 * a[1]
    return _widen(np.where(abs(a[1]) < 1000.0, np.log(_narrow(a)), t1))


def _wide_log1p(a: Any) -> Any:
    t1 = _narrow(_wide_abs(a))
    t2 = _select(t1 < 1e-150, a, _widen(np.log1p(_narrow(a))))
    return _select(t1 > 1e+150, _wide_log(a), t2)


def _wide_add(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) + _scale(b[0], b[1] - t1), t1)


def _wide_exp(a: Any) -> Any:
    t1 = _narrow(a)
    t2 = abs(t1)
    t3 = 1.4426950408889634 * np.where(t2 > 1e+305, 1e+305 * np.sign(t1), t1)
    t4 = np.floor(t3)
    t5 = _normalise(2.0 ** (t3 - t4), t4)
    return _select(t2 < 700.0, _widen(np.exp(t1)), t5)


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


def _wide_expm1(a: Any) -> Any:
    t1 = _narrow(a)
    t2 = _select(_narrow(_wide_abs(a)) < 1e-150, a, _widen(np.expm1(t1)))
    return _select(t1 > 700.0, _wide_exp(a), t2)


def _wide_max(a: Any, b: Any) -> Any:
    return _select(_narrow(a) < _narrow(b), b, a)


def _wide_sign(a: Any) -> Any:
    return _widen(np.sign(a[0]))


def _wide_pow(a: Any, b: Any) -> Any:
    t1 = _wide_abs(a)
    t2 = _wide_log(t1)
    t3 = _wide_multiply(b, t2)
    t4 = _narrow(_wide_max(_wide_abs(t3), _wide_abs(t2))) < 700.0
    t5 = _narrow(b)
    t6 = _narrow(_wide_abs(b)) < 1020.0
    t7 = _select(t6, _wide_short_pow(t1, b), _wide_exp(t3))
    t8 = _wide_multiply(_widen(_narrow(_wide_sign(a)) ** t5), t7)
    return _select((a[0] == 0.0) | t4, _widen(_narrow(a) ** t5), t8)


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
