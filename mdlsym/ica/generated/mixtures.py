"""Generated from mdlsym_derivations.ica.mixtures. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.mixtures``.
"""

# fmt: off
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache


def excess(c: ArrayLike) -> NDArray[np.float64]:
    r"""kappa (1 - gamma^2) - 1.

    Formula: \frac{c^{2} \Gamma\left(\frac{2}{c}\right)}{\Gamma^{2}\left(\frac{1}{c}\right)}
        - 1
    Domain: c \in \mathbb{R}; c > 0. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1084
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_excess_direct, _excess_wide, None, np.float64,
        _real(c))
    return result


def scale_bound(c_i: ArrayLike, L: ArrayLike) -> NDArray[np.float64]:
    r"""CRB of Re G_ii.

    Formula: \frac{1}{4 c_{i} L}
    Domain: c_{i} \in \mathbb{R}; L \in \mathbb{R}; c_{i} > 0; L \geq 1. The caller checks
        it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1168
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _in_doubles(_scale_bound_direct, None, [_real(c_i), _real(L)])
    return result


def phase_bound(c_i: ArrayLike, gamma_i: ArrayLike, L: ArrayLike) -> NDArray[np.float64]:
    r"""CRB of Im G_ii.

    Formula: -\frac{(\gamma_{i} + 1) (\gamma_{i} - 1)}{2 \gamma_{i}^{2} L (c_{i} + 1)}
    Domain: c_{i} \in \mathbb{R}; \gamma_{i} \in \mathbb{R}; L \in \mathbb{R}; c_{i} > 0; 0
        < \gamma_{i}; \gamma_{i} < 1; L \geq 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1132
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_phase_bound_direct, _phase_bound_wide, None,
        np.float64, _real(c_i), _real(gamma_i), _real(L), fills=True)
    return result


def leak_bound(
    e_i: ArrayLike,
    e_j: ArrayLike,
    gamma_i: ArrayLike,
    gamma_j: ArrayLike,
    L: ArrayLike,
) -> NDArray[np.float64]:
    r"""CRB of G_ij.

    Formula: \frac{(e_{j} + 1) (\gamma_{i} + 1) (\gamma_{i} - 1) (\gamma_{i} \gamma_{j} -
        1)}{2 L (e_{i} e_{j} (\gamma_{i} \gamma_{j} - 1)^{2} + e_{i} (\gamma_{i} \gamma_{j}
        - 1)^{2} + e_{j} (\gamma_{i} \gamma_{j} - 1)^{2} + (\gamma_{i} - \gamma_{j})^{2})} -
        \frac{(e_{j} + 1) (\gamma_{i} + 1) (\gamma_{i} \gamma_{j} + 1) (\gamma_{i} - 1)}{2 L
        (e_{i} e_{j} (\gamma_{i} \gamma_{j} + 1)^{2} + e_{i} (\gamma_{i} \gamma_{j} + 1)^{2}
        + e_{j} (\gamma_{i} \gamma_{j} + 1)^{2} + (\gamma_{i} + \gamma_{j})^{2})}
    Domain: e_{i} \in \mathbb{R}; e_{j} \in \mathbb{R}; \gamma_{i} \in \mathbb{R};
        \gamma_{j} \in \mathbb{R}; L \in \mathbb{R}; e_{i} \geq 0; e_{j} \geq 0; 0 \leq
        \gamma_{i}; \gamma_{i} < 1; 0 \leq \gamma_{j}; \gamma_{j} < 1; L \geq 1. The caller
        checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1084
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_leak_bound_direct, _leak_bound_wide, None,
        np.float64, _real(e_i), _real(e_j), _real(gamma_i), _real(gamma_j), _real(L),
        alike=True, fills=True)
    return result


def demixing_share(B: ArrayLike, u: ArrayLike, v: ArrayLike) -> NDArray[np.float64]:
    r"""What a bound B on G_ij adds to that on W_ik, if entry jk of inv(A) is u + iv.

    Formula: B (u^{2} + v^{2})
    Domain: B \in \mathbb{R}; u \in \mathbb{R}; v \in \mathbb{R}; B \geq 0. The caller
        checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1197
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_demixing_share_direct, _demixing_share_wide, None,
        np.float64, _real(B), _real(u), _real(v), fills=True)
    return result


def scale_bias(
    e_i: ArrayLike,
    gamma_i: ArrayLike,
    r: ArrayLike,
    p: ArrayLike,
) -> NDArray[np.float64]:
    r"""Re C_ii of (3.99); r and p are that part of the entries of R and Rbar.

    Formula: -\frac{(e_{i} + 1) (p \gamma_{i} - r)}{2 (\gamma_{i} + 1) (\gamma_{i} - 1)}
    Domain: e_{i} \in \mathbb{R}; \gamma_{i} \in \mathbb{R}; r \in \mathbb{R}; p \in
        \mathbb{R}; e_{i} \geq 0; 0 \leq \gamma_{i}; \gamma_{i} < 1; r \geq 0. The caller
        checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1169
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_scale_bias_direct, _scale_bias_wide, None,
        np.float64, _real(e_i), _real(gamma_i), _real(r), _real(p), fills=True)
    return result


def phase_bias(e_i: ArrayLike, gamma_i: ArrayLike, p: ArrayLike) -> NDArray[np.float64]:
    r"""Im C_ii of (3.99); p is Im Rbar_ii.

    Formula: -\frac{p (e_{i} + 1)}{2 \gamma_{i}}
    Domain: e_{i} \in \mathbb{R}; \gamma_{i} \in \mathbb{R}; p \in \mathbb{R}; e_{i} \geq 0;
        0 < \gamma_{i}; \gamma_{i} < 1. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1179
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_phase_bias_direct, _phase_bias_wide, None,
        np.float64, _real(e_i), _real(gamma_i), _real(p), fills=True)
    return result


def leak_bias_real(
    e_i: ArrayLike,
    e_j: ArrayLike,
    gamma_i: ArrayLike,
    gamma_j: ArrayLike,
    r: ArrayLike,
    p: ArrayLike,
) -> NDArray[np.float64]:
    r"""The real part of C_ij in (3.100); r and p are that part of the entries of R and Rbar.

    Formula: -\frac{(e_{j} + 1) (p (e_{i} \gamma_{i} (\gamma_{i} \gamma_{j} - 1) -
        \gamma_{i} + \gamma_{j}) + r (e_{i} (-\gamma_{i} \gamma_{j} + 1) + \gamma_{i}
        (\gamma_{i} - \gamma_{j})))}{e_{i} e_{j} (\gamma_{i} \gamma_{j} - 1)^{2} + e_{i}
        (\gamma_{i} \gamma_{j} - 1)^{2} + e_{j} (\gamma_{i} \gamma_{j} - 1)^{2} +
        (\gamma_{i} - \gamma_{j})^{2}}
    Domain: e_{i} \in \mathbb{R}; e_{j} \in \mathbb{R}; \gamma_{i} \in \mathbb{R};
        \gamma_{j} \in \mathbb{R}; r \in \mathbb{R}; p \in \mathbb{R}; e_{i} \geq 0; e_{j}
        \geq 0; 0 \leq \gamma_{i}; \gamma_{i} < 1; 0 \leq \gamma_{j}; \gamma_{j} < 1. The
        caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1148
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_leak_bias_real_direct, _leak_bias_real_wide, None,
        np.float64, _real(e_i), _real(e_j), _real(gamma_i), _real(gamma_j), _real(r), _real(p),
        alike=True)
    return result


def leak_bias_imag(
    e_i: ArrayLike,
    e_j: ArrayLike,
    gamma_i: ArrayLike,
    gamma_j: ArrayLike,
    r: ArrayLike,
    p: ArrayLike,
) -> NDArray[np.float64]:
    r"""The imag part of C_ij in (3.100); r and p are that part of the entries of R and Rbar.

    Formula: -\frac{(e_{j} + 1) (p (e_{i} \gamma_{i} (\gamma_{i} \gamma_{j} + 1) +
        \gamma_{i} + \gamma_{j}) + r (e_{i} (\gamma_{i} \gamma_{j} + 1) + \gamma_{i}
        (\gamma_{i} + \gamma_{j})))}{e_{i} e_{j} (\gamma_{i} \gamma_{j} + 1)^{2} + e_{i}
        (\gamma_{i} \gamma_{j} + 1)^{2} + e_{j} (\gamma_{i} \gamma_{j} + 1)^{2} +
        (\gamma_{i} + \gamma_{j})^{2}}
    Domain: e_{i} \in \mathbb{R}; e_{j} \in \mathbb{R}; \gamma_{i} \in \mathbb{R};
        \gamma_{j} \in \mathbb{R}; r \in \mathbb{R}; p \in \mathbb{R}; e_{i} \geq 0; e_{j}
        \geq 0; 0 \leq \gamma_{i}; \gamma_{i} < 1; 0 \leq \gamma_{j}; \gamma_{j} < 1. The
        caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1139
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_leak_bias_imag_direct, _leak_bias_imag_wide, None,
        np.float64, _real(e_i), _real(e_j), _real(gamma_i), _real(gamma_j), _real(r), _real(p),
        alike=True)
    return result


def sinr_loss(
    x: ArrayLike,
    y: ArrayLike,
    u: ArrayLike,
    v: ArrayLike,
    w: ArrayLike,
) -> NDArray[np.float64]:
    r"""SINR lost to one interferer, for C_ij = x + iy, R_ij = u + iv and R_ii = w.

    Formula: \frac{(u + x)^{2} + (v + y)^{2}}{w^{2}}
    Domain: x \in \mathbb{R}; y \in \mathbb{R}; u \in \mathbb{R}; v \in \mathbb{R}; w \in
        \mathbb{R}; w > 0. The caller checks it.
    Accuracy: within a relative error of 1e-12 (or 100 x condition number x epsilon) on 1192
        held-out points (with NumPy and SciPy).
    """
    result: NDArray[np.float64] = _evaluate(_sinr_loss_direct, _sinr_loss_wide, None,
        np.float64, _real(x), _real(y), _real(u), _real(v), _real(w), fills=True)
    return result


def _excess_series(c: Any, t1: Any, t2: Any, t3: Any, t4: Any, t5: Any, c_squared: Any) -> Any:
    t6 = _polynomial(-2.0 * t3 / c, -0.037037037312989324, 0.03846153903467518,
        -0.04000000119214014, 0.04166666915034121, -0.04347826605304026, 0.04545455629320467,
        -0.047619070330142226, 0.05000004769810169, -0.05263167937961666, 0.055555767627403614,
        -0.058823978658684585, 0.06250095514121304, -0.06666870588242046, 0.07143294629536133,
        -0.0769325164113522, 0.083353840546109, -0.09095401714582904, 0.1000994575127818,
        -0.11133426586956469, 0.12550966952474304, -0.1440498967688461, 0.1695571769974082,
        -0.20738555102867398, 0.27058080842778454, -0.40068563438653143, 0.8224670334241132)
    t7 = _polynomial(t2, -0.037037037312989324, 0.03846153903467518, -0.04000000119214014,
        0.04166666915034121, -0.04347826605304026, 0.04545455629320467, -0.047619070330142226,
        0.05000004769810169, -0.05263167937961666, 0.055555767627403614, -0.058823978658684585,
        0.06250095514121304, -0.06666870588242046, 0.07143294629536133, -0.0769325164113522,
        0.083353840546109, -0.09095401714582904, 0.1000994575127818, -0.11133426586956469,
        0.12550966952474304, -0.1440498967688461, 0.1695571769974082, -0.20738555102867398,
        0.27058080842778454, -0.40068563438653143, 0.8224670334241132)
    t8 = np.log1p(t5) + 4.0 * t4 * t6 / c_squared - 2.0 * t4 * t7 / c_squared
    return np.expm1(t8)


def _excess_series_2(c: Any, t1: Any, c_squared: Any) -> Any:
    t2 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t3 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t2
    t4 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return c_squared * np.exp(t3 + 1.3862943611198906 / c - 2.0 * c * t4)


def _excess_otherwise_2(c: Any, t1: Any, c_squared: Any) -> Any:
    t2 = _in_range(special.gamma(t1))
    return c_squared * _in_range(special.gamma(2.0 / c)) / (t2 * t2)


def _excess_otherwise(c: Any, t1: Any, t2: Any, t3: Any, t4: Any, t5: Any, c_squared: Any) -> Any:
    t6 = _branch(c < 0.025, _excess_series_2, _excess_otherwise_2, c, t1, c_squared, costly=True)
    return t6 - 1.0


def _excess_direct(c: Any) -> Any:
    t1 = 1.0 / c
    t2 = t1 - 1.0
    t3 = c - 1.0
    t4 = t3 * t3
    t5 = -t4
    c_squared = c * c
    return _branch(((abs(t2) < 0.25) & (abs(t3) < c / 8.0)) & (t5 > -0.75), _excess_series,
        _excess_otherwise, c, t1, t2, t3, t4, t5, c_squared, costly=True)


def _excess_wide(c: Any) -> Any:
    t1 = _widen(1.0)
    c_wide = _widen(c)
    t2 = _wide_divide(t1, c_wide)
    t3 = _wide_subtract(t2, t1)
    t4 = _wide_subtract(c_wide, t1)
    t5 = _wide_subtract(_wide_abs(t4), _wide_divide(c_wide, _widen(8.0)))[0]
    t6 = _wide_multiply(t4, t4)
    t7 = _wide_negate(t6)
    t8 = (_narrow(_wide_abs(t3)) < 0.25) & (t5 < 0.0)
    t9 = _narrow(_wide_divide(_wide_multiply(_widen(-2.0), t4), c_wide))
    t10 = _polynomial(t9, -0.037037037312989324, 0.03846153903467518, -0.04000000119214014,
        0.04166666915034121, -0.04347826605304026, 0.04545455629320467, -0.047619070330142226,
        0.05000004769810169, -0.05263167937961666, 0.055555767627403614, -0.058823978658684585,
        0.06250095514121304, -0.06666870588242046, 0.07143294629536133, -0.0769325164113522,
        0.083353840546109, -0.09095401714582904, 0.1000994575127818, -0.11133426586956469,
        0.12550966952474304, -0.1440498967688461, 0.1695571769974082, -0.20738555102867398,
        0.27058080842778454, -0.40068563438653143, 0.8224670334241132)
    t11 = _wide_multiply(c_wide, c_wide)
    t12 = _wide_multiply(_wide_multiply(_widen(4.0), t6), _widen(t10))
    t13 = _widen(2.0)
    t14 = _polynomial(_narrow(t3), -0.037037037312989324, 0.03846153903467518,
        -0.04000000119214014, 0.04166666915034121, -0.04347826605304026, 0.04545455629320467,
        -0.047619070330142226, 0.05000004769810169, -0.05263167937961666, 0.055555767627403614,
        -0.058823978658684585, 0.06250095514121304, -0.06666870588242046, 0.07143294629536133,
        -0.0769325164113522, 0.083353840546109, -0.09095401714582904, 0.1000994575127818,
        -0.11133426586956469, 0.12550966952474304, -0.1440498967688461, 0.1695571769974082,
        -0.20738555102867398, 0.27058080842778454, -0.40068563438653143, 0.8224670334241132)
    t15 = _wide_multiply(_wide_multiply(t13, t6), _widen(t14))
    t16 = _wide_add(_wide_log1p(t7), _wide_divide(t12, t11))
    t17 = _widen(0.5)
    t18 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t19 = _narrow(_wide_multiply(_widen(0.25), t11))
    t20 = _polynomial(t19, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t21 = _wide_multiply(_wide_multiply(t17, c_wide), _widen(t20))
    t22 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t23 = _polynomial(_narrow(t11), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t24 = _wide_add(_wide_add(_wide_multiply(t17, t18), t21), t22)
    t25 = _wide_multiply(_wide_multiply(t13, c_wide), _widen(t23))
    t26 = _wide_gamma(t2)
    t27 = _wide_multiply(t11, _wide_gamma(_wide_divide(t13, c_wide)))
    t28 = _wide_multiply(t11, _wide_exp(_wide_subtract(t24, t25)))
    t29 = _select(c < 0.025, t28, _wide_divide(t27, _wide_multiply(t26, t26)))
    t30 = _wide_expm1(_wide_subtract(t16, _wide_divide(t15, t11)))
    t31 = _select(t8 & (_narrow(t7) > -0.75), t30, _wide_subtract(t29, t1))
    return _narrow(t31)


def _scale_bound_direct(c_i: Any, L: Any) -> Any:
    return 0.25 / (L * c_i)


def _phase_bound_direct(c_i: Any, gamma_i: Any, L: Any, out: Any = None) -> Any:
    t1 = -0.5 * (gamma_i - 1.0) * (gamma_i + 1.0)
    return np.divide(t1, L * (gamma_i * gamma_i) * (c_i + 1.0), out)


def _phase_bound_wide(c_i: Any, gamma_i: Any, L: Any) -> Any:
    gamma_i_wide = _widen(gamma_i)
    t1 = _widen(1.0)
    t2 = _wide_multiply(_widen(-0.5), _wide_subtract(gamma_i_wide, t1))
    t3 = _wide_multiply(gamma_i_wide, gamma_i_wide)
    t4 = _wide_multiply(_widen(L), t3)
    t5 = _wide_multiply(t2, _wide_add(gamma_i_wide, t1))
    t6 = _wide_divide(t5, _wide_multiply(t4, _wide_add(_widen(c_i), t1)))
    return _narrow(t6)


def _leak_bound_direct(
    e_i: Any,
    e_j: Any,
    gamma_i: Any,
    gamma_j: Any,
    L: Any,
    out: Any = None,
) -> Any:
    # In place, to allocate less.
    t1 = e_j + 1.0
    t1 *= 0.5
    t2 = gamma_i - 1.0
    t1 *= t2
    t3 = gamma_i + 1.0
    t1 *= t3
    t3 = gamma_j - 1.0
    t4 = t2 + t3
    t2 *= t3
    t4 += t2
    t2 = t1 * t4
    t3 = e_i * e_j
    t4 *= t4
    t5 = t3 * t4
    t6 = e_i * t4
    t5 += t6
    t4 *= e_j
    t5 += t4
    t4 = gamma_i - gamma_j
    t4 *= t4
    t5 += t4
    t5 *= L
    t2 /= t5
    t5 = gamma_i * gamma_j
    t5 += 1.0
    t1 *= t5
    t5 *= t5
    t3 *= t5
    t4 = e_i * t5
    t3 += t4
    t5 *= e_j
    t3 += t5
    t5 = gamma_i + gamma_j
    t5 *= t5
    t3 += t5
    t3 *= L
    t1 /= t3
    return np.subtract(t2, t1, out)


def _leak_bound_wide(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, L: Any) -> Any:
    e_j_wide = _widen(e_j)
    t1 = _widen(1.0)
    gamma_i_wide = _widen(gamma_i)
    t2 = _wide_subtract(gamma_i_wide, t1)
    t3 = _wide_multiply(_widen(0.5), _wide_add(e_j_wide, t1))
    t4 = _wide_multiply(_wide_multiply(t3, t2), _wide_add(gamma_i_wide, t1))
    gamma_j_wide = _widen(gamma_j)
    t5 = _wide_subtract(gamma_j_wide, t1)
    t6 = _wide_add(_wide_add(t2, t5), _wide_multiply(t2, t5))
    L_wide = _widen(L)
    e_i_wide = _widen(e_i)
    t7 = _wide_multiply(e_i_wide, e_j_wide)
    t8 = _wide_multiply(t6, t6)
    t9 = _wide_add(_wide_multiply(t7, t8), _wide_multiply(e_i_wide, t8))
    t10 = _wide_subtract(gamma_i_wide, gamma_j_wide)
    t11 = _wide_add(t9, _wide_multiply(e_j_wide, t8))
    t12 = _wide_multiply(L_wide, _wide_add(t11, _wide_multiply(t10, t10)))
    t13 = _wide_add(_wide_multiply(gamma_i_wide, gamma_j_wide), t1)
    t14 = _wide_multiply(t13, t13)
    t15 = _wide_add(_wide_multiply(t7, t14), _wide_multiply(e_i_wide, t14))
    t16 = _wide_add(gamma_i_wide, gamma_j_wide)
    t17 = _wide_add(t15, _wide_multiply(e_j_wide, t14))
    t18 = _wide_multiply(L_wide, _wide_add(t17, _wide_multiply(t16, t16)))
    t19 = _wide_divide(_wide_multiply(t4, t13), t18)
    t20 = _wide_subtract(_wide_divide(_wide_multiply(t4, t6), t12), t19)
    return _narrow(t20)


def _demixing_share_direct(B: Any, u: Any, v: Any, out: Any = None) -> Any:
    return np.multiply(B, u * u + v * v, out)


def _demixing_share_wide(B: Any, u: Any, v: Any) -> Any:
    u_wide = _widen(u)
    v_wide = _widen(v)
    t1 = _wide_multiply(u_wide, u_wide)
    t2 = _wide_add(t1, _wide_multiply(v_wide, v_wide))
    return _narrow(_wide_multiply(_widen(B), t2))


def _scale_bias_direct(e_i: Any, gamma_i: Any, r: Any, p: Any, out: Any = None) -> Any:
    t1 = -0.5 * (e_i + 1.0) * (gamma_i * p - r)
    return np.divide(t1, (gamma_i - 1.0) * (gamma_i + 1.0), out)


def _scale_bias_wide(e_i: Any, gamma_i: Any, r: Any, p: Any) -> Any:
    t1 = _widen(1.0)
    gamma_i_wide = _widen(gamma_i)
    t2 = _wide_subtract(_wide_multiply(gamma_i_wide, _widen(p)), _widen(r))
    t3 = _wide_multiply(_widen(-0.5), _wide_add(_widen(e_i), t1))
    t4 = _wide_subtract(gamma_i_wide, t1)
    t5 = _wide_multiply(t4, _wide_add(gamma_i_wide, t1))
    return _narrow(_wide_divide(_wide_multiply(t3, t2), t5))


def _phase_bias_direct(e_i: Any, gamma_i: Any, p: Any, out: Any = None) -> Any:
    return np.divide(-0.5 * p * (e_i + 1.0), gamma_i, out)


def _phase_bias_wide(e_i: Any, gamma_i: Any, p: Any) -> Any:
    t1 = _wide_multiply(_widen(-0.5), _widen(p))
    t2 = _wide_multiply(t1, _wide_add(_widen(e_i), _widen(1.0)))
    return _narrow(_wide_divide(t2, _widen(gamma_i)))


def _leak_bias_real_limit(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, r: Any, p: Any) -> Any:
    return _real(0.0)


def _leak_bias_real_shifted(gamma_i: Any, gamma_j: Any, t4: Any, t6: Any) -> Any:
    return t4 * t6


def _leak_bias_real_otherwise_2(gamma_i: Any, gamma_j: Any, t4: Any, t6: Any) -> Any:
    return t4 * (gamma_i * gamma_j - 1.0)


def _leak_bias_real_shifted_2(e_i: Any, gamma_i: Any, gamma_j: Any, t6: Any) -> Any:
    return -e_i * t6


def _leak_bias_real_otherwise_3(e_i: Any, gamma_i: Any, gamma_j: Any, t6: Any) -> Any:
    return e_i * (1.0 - gamma_i * gamma_j)


def _leak_bias_real_otherwise(
    e_i: Any,
    e_j: Any,
    gamma_i: Any,
    gamma_j: Any,
    r: Any,
    p: Any,
) -> Any:
    t1 = e_i < 1.0
    t2 = gamma_i - 1.0
    t3 = abs(t2) < 0.0078125
    t4 = e_i * gamma_i
    t5 = gamma_j - 1.0
    t6 = t2 + t5 + t2 * t5
    t7 = _branch(t1 & t3, _leak_bias_real_shifted, _leak_bias_real_otherwise_2, gamma_i,
        gamma_j, t4, t6)
    t8 = gamma_i - gamma_j
    t9 = _branch(t3 & t1, _leak_bias_real_shifted_2, _leak_bias_real_otherwise_3, e_i, gamma_i,
        gamma_j, t6)
    t10 = t6 * t6
    t11 = -(e_j + 1.0) * (p * (t7 - t8) + r * (gamma_i * t8 + t9))
    return t11 / (e_i * e_j * t10 + e_i * t10 + e_j * t10 + t8 * t8)


def _leak_bias_real_direct(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, r: Any, p: Any) -> Any:
    t1 = ((e_j == 0.0) & (e_i == 0.0)) & (gamma_i == 0.0)
    return _branch(((t1 & (gamma_j == 0.0)) & (p == 0.0)) & (r == 0.0), _leak_bias_real_limit,
        _leak_bias_real_otherwise, e_i, e_j, gamma_i, gamma_j, r, p)


def _leak_bias_real_wide(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, r: Any, p: Any) -> Any:
    e_j_wide = _widen(e_j)
    e_i_wide = _widen(e_i)
    gamma_i_wide = _widen(gamma_i)
    t1 = (e_j_wide[0] == 0.0) & (e_i_wide[0] == 0.0)
    gamma_j_wide = _widen(gamma_j)
    p_wide = _widen(p)
    t2 = (t1 & (gamma_i_wide[0] == 0.0)) & (gamma_j_wide[0] == 0.0)
    r_wide = _widen(r)
    t3 = _widen(1.0)
    t4 = e_i < 1.0
    t5 = _wide_subtract(gamma_i_wide, t3)
    t6 = _narrow(_wide_abs(t5)) < 0.0078125
    t7 = _wide_multiply(e_i_wide, gamma_i_wide)
    t8 = _wide_subtract(gamma_j_wide, t3)
    t9 = _wide_add(_wide_add(t5, t8), _wide_multiply(t5, t8))
    t10 = _wide_multiply(gamma_i_wide, gamma_j_wide)
    t11 = _wide_multiply(t7, _wide_subtract(t10, t3))
    t12 = _wide_subtract(gamma_i_wide, gamma_j_wide)
    t13 = _wide_subtract(_select(t4 & t6, _wide_multiply(t7, t9), t11), t12)
    t14 = _wide_multiply(e_i_wide, _wide_subtract(t3, t10))
    t15 = _select(t6 & t4, _wide_multiply(_wide_negate(e_i_wide), t9), t14)
    t16 = _wide_add(_wide_multiply(gamma_i_wide, t12), t15)
    t17 = _wide_add(_wide_multiply(p_wide, t13), _wide_multiply(r_wide, t16))
    t18 = _wide_multiply(t9, t9)
    t19 = _wide_multiply(_wide_multiply(e_i_wide, e_j_wide), t18)
    t20 = _wide_add(t19, _wide_multiply(e_i_wide, t18))
    t21 = _wide_add(t20, _wide_multiply(e_j_wide, t18))
    t22 = _wide_multiply(_wide_negate(_wide_add(e_j_wide, t3)), t17)
    t23 = _wide_divide(t22, _wide_add(t21, _wide_multiply(t12, t12)))
    t24 = (t2 & (p_wide[0] == 0.0)) & (r_wide[0] == 0.0)
    return _narrow(_select(t24, _widen(0.0), t23))


def _leak_bias_imag_limit(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, r: Any, p: Any) -> Any:
    return _real(0.0)


def _leak_bias_imag_otherwise(
    e_i: Any,
    e_j: Any,
    gamma_i: Any,
    gamma_j: Any,
    r: Any,
    p: Any,
) -> Any:
    # In place, to allocate less.
    t1 = e_j + 1.0
    t1 *= -1.0
    t2 = gamma_i + gamma_j
    t3 = e_i * gamma_i
    t4 = gamma_i * gamma_j
    t4 += 1.0
    t3 *= t4
    t3 += t2
    t3 *= p
    t5 = e_i * t4
    t6 = gamma_i * t2
    t5 += t6
    t5 *= r
    t3 += t5
    t1 *= t3
    t3 = e_i * e_j
    t4 *= t4
    t3 *= t4
    t5 = e_i * t4
    t3 += t5
    t4 *= e_j
    t3 += t4
    t2 *= t2
    t3 += t2
    t1 /= t3
    return t1


def _leak_bias_imag_direct(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, r: Any, p: Any) -> Any:
    t1 = ((e_j == 0.0) & (e_i == 0.0)) & (gamma_i == 0.0)
    return _branch(((t1 & (gamma_j == 0.0)) & (p == 0.0)) & (r == 0.0), _leak_bias_imag_limit,
        _leak_bias_imag_otherwise, e_i, e_j, gamma_i, gamma_j, r, p)


def _leak_bias_imag_wide(e_i: Any, e_j: Any, gamma_i: Any, gamma_j: Any, r: Any, p: Any) -> Any:
    e_j_wide = _widen(e_j)
    e_i_wide = _widen(e_i)
    gamma_i_wide = _widen(gamma_i)
    t1 = (e_j_wide[0] == 0.0) & (e_i_wide[0] == 0.0)
    gamma_j_wide = _widen(gamma_j)
    p_wide = _widen(p)
    t2 = (t1 & (gamma_i_wide[0] == 0.0)) & (gamma_j_wide[0] == 0.0)
    r_wide = _widen(r)
    t3 = _widen(1.0)
    t4 = _wide_add(gamma_i_wide, gamma_j_wide)
    t5 = _wide_add(_wide_multiply(gamma_i_wide, gamma_j_wide), t3)
    t6 = _wide_multiply(_wide_multiply(e_i_wide, gamma_i_wide), t5)
    t7 = _wide_multiply(gamma_i_wide, t4)
    t8 = _wide_multiply(r_wide, _wide_add(_wide_multiply(e_i_wide, t5), t7))
    t9 = _wide_add(_wide_multiply(p_wide, _wide_add(t4, t6)), t8)
    t10 = _wide_multiply(t5, t5)
    t11 = _wide_multiply(_wide_multiply(e_i_wide, e_j_wide), t10)
    t12 = _wide_add(t11, _wide_multiply(e_i_wide, t10))
    t13 = _wide_add(t12, _wide_multiply(e_j_wide, t10))
    t14 = _wide_multiply(_wide_negate(_wide_add(e_j_wide, t3)), t9)
    t15 = _wide_divide(t14, _wide_add(t13, _wide_multiply(t4, t4)))
    t16 = (t2 & (p_wide[0] == 0.0)) & (r_wide[0] == 0.0)
    return _narrow(_select(t16, _widen(0.0), t15))


def _sinr_loss_direct(x: Any, y: Any, u: Any, v: Any, w: Any, out: Any = None) -> Any:
    t1 = u + x
    t2 = v + y
    return np.divide(t1 * t1 + t2 * t2, w * w, out)


def _sinr_loss_wide(x: Any, y: Any, u: Any, v: Any, w: Any) -> Any:
    t1 = _wide_add(_widen(u), _widen(x))
    t2 = _wide_add(_widen(v), _widen(y))
    w_wide = _widen(w)
    t3 = _wide_add(_wide_multiply(t1, t1), _wide_multiply(t2, t2))
    return _narrow(_wide_divide(t3, _wide_multiply(w_wide, w_wide)))


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = _exponent(x)
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


def _wide_abs(a: Any) -> Any:
    return _normalise(abs(a[0]), a[1])


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_negate(a: Any) -> Any:
    return (-a[0], a[1])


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


def _wide_expm1(a: Any) -> Any:
    t1 = _narrow(a)
    t2 = _select(_narrow(_wide_abs(a)) < 1e-150, a, _widen(np.expm1(t1)))
    return _select(t1 > 700.0, _wide_exp(a), t2)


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
