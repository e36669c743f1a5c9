"""Generated from mdlsym_derivations.mdl.closed_form. Do not edit.

Regenerate with ``python -m mdlsym_derivations mdl.closed_form``.
"""

# fmt: off
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache


def sample_eigenvalue(g: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
    r"""l, given g.

    Formula: \frac{g (g + y - 1)}{g - 1}
    Domain: g \in \mathbb{R}; y \in \mathbb{R}; g > 1; 0 < y; y < 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1076
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_sample_eigenvalue_direct, _sample_eigenvalue_wide,
        None, np.float64, _real(g), _real(y), fills=True)
    return result


def noise_deficit(g: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""One source's cut in a.

    Formula: \frac{g}{n (g - 1)}
    Domain: g \in \mathbb{R}; n \in \mathbb{R}; g > 1; n \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1135
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _in_doubles(_noise_deficit_direct, _noise_deficit_wide,
        [_real(g), _real(n)])
    return result


def root_mean(T: ArrayLike, b: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""The mean of the critical quadratic's roots.

    Formula: -\frac{-T b n + T + n y - n}{2 n}
    Domain: T \in \mathbb{R}; b \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; T > 1; b
        > 0; 0 < y; y < 1; n \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 998
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_root_mean_direct, _root_mean_wide, None,
        np.float64, _real(T), _real(b), _real(y), _real(n), fills=True)
    return result


def root_product(T: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    r"""The product of those roots.

    Formula: T b
    Domain: T \in \mathbb{R}; b \in \mathbb{R}; T > 1; b > 0. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1132
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _in_doubles(_root_product_direct, None, [_real(T), _real(b)])
    return result


def stronger_source(
    lambda_: ArrayLike,
    j: ArrayLike,
    g: ArrayLike,
    n: ArrayLike,
) -> NDArray[np.float64]:
    r"""Heuristic: the block eigenvalue j places above the weakest, when that is g.

    Formula: \frac{g}{2} + \frac{\lambda}{2} + \frac{\sqrt{\frac{8 g^{2} j^{2}}{n} + (-g +
        \lambda)^{2}}}{2}
    Domain: \lambda \in \mathbb{R}; j \in \mathbb{R}; g \in \mathbb{R}; n \in \mathbb{R};
        \lambda \geq 1; j \geq 1; g > 1; n \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1099
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_stronger_source_direct, _stronger_source_wide,
        None, np.float64, _real(lambda_), _real(j), _real(g), _real(n), fills=True)
    return result


def coupling_variance(g: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""Var l, given g.

    Formula: -\frac{y g^{2} (-g^{2} + 2 g + y - 1)}{n (g - 1)^{4}}
    Domain: g \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; g > 1; 0 < y; y < 1; n
        \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1116
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_coupling_variance_direct, _coupling_variance_wide,
        None, np.float64, _real(g), _real(y), _real(n), fills=True)
    return result


def crossing_slope(g: ArrayLike, T: ArrayLike, y: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    r"""dl / dg at l = T a.

    Formula: -\frac{y (T - n g^{2} + 2 g n + n y - n)}{(g - 1)^{2} (T + n y)}
    Domain: g \in \mathbb{R}; T \in \mathbb{R}; y \in \mathbb{R}; n \in \mathbb{R}; g > 1; T
        > 1; 0 < y; y < 1; n \geq 2. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 997
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_crossing_slope_direct, _crossing_slope_wide, None,
        np.float64, _real(g), _real(T), _real(y), _real(n), fills=True)
    return result


def _sample_eigenvalue_direct(g: Any, y: Any, out: Any = None) -> Any:
    t1 = g - 1.0
    return np.divide(g * (y + t1), t1, out)


def _sample_eigenvalue_wide(g: Any, y: Any) -> Any:
    g_wide = _widen(g)
    t1 = _wide_subtract(g_wide, _widen(1.0))
    t2 = _wide_divide(_wide_multiply(g_wide, _wide_add(_widen(y), t1)), t1)
    return _narrow(t2)


def _noise_deficit_direct(g: Any, n: Any) -> Any:
    return g / (n * (g - 1.0))


def _noise_deficit_wide(g: Any, n: Any) -> Any:
    g_wide = _widen(g)
    t1 = _wide_multiply(_widen(n), _wide_subtract(g_wide, _widen(1.0)))
    return _narrow(_wide_divide(g_wide, t1))


def _root_mean_direct(T: Any, b: Any, y: Any, n: Any, out: Any = None) -> Any:
    return np.divide(-0.5 * (T + n * y - n - T * b * n), n, out)


def _root_mean_wide(T: Any, b: Any, y: Any, n: Any) -> Any:
    T_wide = _widen(T)
    n_wide = _widen(n)
    t1 = _wide_add(T_wide, _wide_multiply(n_wide, _widen(y)))
    t2 = _wide_multiply(_wide_multiply(T_wide, _widen(b)), n_wide)
    t3 = _wide_subtract(_wide_subtract(t1, n_wide), t2)
    return _narrow(_wide_divide(_wide_multiply(_widen(-0.5), t3), n_wide))


def _root_product_direct(T: Any, b: Any) -> Any:
    return T * b


def _stronger_source_direct(lambda_: Any, j: Any, g: Any, n: Any, out: Any = None) -> Any:
    t1 = lambda_ - g
    t2 = 0.5 * np.sqrt(8.0 * (g * g) * (j * j) / n + t1 * t1)
    return np.add(0.5 * g + 0.5 * lambda_, t2, out)


def _stronger_source_wide(lambda_: Any, j: Any, g: Any, n: Any) -> Any:
    t1 = _widen(0.5)
    g_wide = _widen(g)
    lambda__wide = _widen(lambda_)
    t2 = _wide_multiply(t1, lambda__wide)
    j_wide = _widen(j)
    t3 = _wide_multiply(_widen(8.0), _wide_multiply(g_wide, g_wide))
    t4 = _wide_multiply(t3, _wide_multiply(j_wide, j_wide))
    t5 = _wide_subtract(lambda__wide, g_wide)
    t6 = _wide_add(_wide_divide(t4, _widen(n)), _wide_multiply(t5, t5))
    t7 = _wide_add(_wide_multiply(t1, g_wide), t2)
    return _narrow(_wide_add(t7, _wide_multiply(t1, _wide_sqrt(t6))))


def _coupling_variance_direct(g: Any, y: Any, n: Any, out: Any = None) -> Any:
    t1 = g - 1.0
    t2 = t1 * t1
    return np.divide(-(g * g) * y * (y - t2), n * (t2 * t2), out)


def _coupling_variance_wide(g: Any, y: Any, n: Any) -> Any:
    g_wide = _widen(g)
    y_wide = _widen(y)
    t1 = _wide_subtract(g_wide, _widen(1.0))
    t2 = _wide_multiply(t1, t1)
    t3 = _wide_multiply(_wide_negate(_wide_multiply(g_wide, g_wide)), y_wide)
    t4 = _wide_multiply(_widen(n), _wide_multiply(t2, t2))
    t5 = _wide_divide(_wide_multiply(t3, _wide_subtract(y_wide, t2)), t4)
    return _narrow(t5)


def _crossing_slope_direct(g: Any, T: Any, y: Any, n: Any, out: Any = None) -> Any:
    t1 = g - 1.0
    t2 = t1 * t1
    return np.divide(-y * (T + n * (y - t2)), (T + n * y) * t2, out)


def _crossing_slope_wide(g: Any, T: Any, y: Any, n: Any) -> Any:
    y_wide = _widen(y)
    T_wide = _widen(T)
    n_wide = _widen(n)
    t1 = _wide_subtract(_widen(g), _widen(1.0))
    t2 = _wide_multiply(t1, t1)
    t3 = _wide_multiply(n_wide, _wide_subtract(y_wide, t2))
    t4 = _wide_add(T_wide, _wide_multiply(n_wide, y_wide))
    t5 = _wide_multiply(_wide_negate(y_wide), _wide_add(T_wide, t3))
    return _narrow(_wide_divide(t5, _wide_multiply(t4, t2)))


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = _exponent(x)
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


def _wide_add(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) + _scale(b[0], b[1] - t1), t1)


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_sqrt(a: Any) -> Any:
    t1 = np.floor(0.5 * a[1])
    return _normalise(np.sqrt(_scale(a[0], a[1] - 2.0 * t1)), t1)


def _wide_negate(a: Any) -> Any:
    return (-a[0], a[1])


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


def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    return np.ldexp(mantissa, np.fmax(np.fmin(exponent, 4000), -4000).astype(np.intc))


def _exponent(x: Any) -> Any:
    return np.frexp(x)[1]
