"""Generated from mdlsym_derivations.ica.moments. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.moments``.
"""

# fmt: off
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_BLOCK = 48000  # points at a time, so that the intermediates stay in the cache
_real: Any = np.float64


def kappa(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment kappa of a complex generalised Gaussian source.

    Formula: \frac{c^{2} \Gamma\left(\frac{2}{c}\right)}{(\gamma + 1) (1 - \gamma)
        \Gamma^{2}\left(\frac{1}{c}\right)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 6e-14 on 975 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 0.9 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_kappa_direct, _kappa_wide, _real, _real(c),
        _real(gamma))
    return result


def xi(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment xi of a complex generalised Gaussian source.

    Formula: -\frac{\gamma c^{2} \Gamma\left(\frac{2}{c}\right)}{(\gamma + 1) (1 - \gamma)
        \Gamma^{2}\left(\frac{1}{c}\right)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 6e-14 on 942 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 0.9 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_xi_direct, _xi_wide, _real, _real(c), _real(gamma))
    return result


def eta(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment eta of a complex generalised Gaussian source.

    Formula: -\frac{(c + 1) (\gamma^{2} - 2)}{2 (\gamma + 1) (1 - \gamma)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 5e-16 on 1153 held-out points, in simulated double
        precision.
    """
    result: NDArray[np.float64] = _evaluate(_eta_direct, None, _real, _real(c), _real(gamma))
    return result


def beta(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment beta of a complex generalised Gaussian source.

    Formula: -\frac{(c + 1) (3 \gamma^{2} - 2)}{2 (\gamma + 1) (1 - \gamma)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 4e-14 on 1176 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 0.4 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_beta_direct, _beta_wide, _real, _real(c), _real(gamma))
    return result


def rho(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment rho of a complex generalised Gaussian source.

    Formula: -\frac{3 c \gamma^{2} - 2 c - \gamma^{2} + 2}{2 (\gamma + 1) (1 - \gamma)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 4e-14 on 1184 held-out points, in simulated double
        precision.
    """
    result: NDArray[np.float64] = _evaluate(_rho_direct, _rho_wide, _real, _real(c),
        _real(gamma), alike=True)
    return result


def delta(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment delta of a complex generalised Gaussian source.

    Formula: -\frac{c \gamma^{2} - 2 c - \gamma^{2}}{2 (\gamma + 1) (1 - \gamma)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 5e-16 on 1179 held-out points, in simulated double
        precision.
    """
    result: NDArray[np.float64] = _evaluate(_delta_direct, _delta_wide, _real, _real(c),
        _real(gamma))
    return result


def omega(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment omega of a complex generalised Gaussian source.

    Formula: -\frac{3 \gamma c^{2} (c - 1) \Gamma\left(\frac{2}{c}\right)}{2 (\gamma + 1) (1
        - \gamma) \Gamma^{2}\left(\frac{1}{c}\right)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 7e-14 on 902 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 2 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_omega_direct, _omega_wide, _real, _real(c),
        _real(gamma))
    return result


def tau(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment tau of a complex generalised Gaussian source.

    Formula: -\frac{\gamma c^{2} (c - 1) \Gamma\left(\frac{2}{c}\right)}{2 (\gamma + 1) (1 -
        \gamma) \Gamma^{2}\left(\frac{1}{c}\right)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 7e-14 on 902 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 2 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_tau_direct, _tau_wide, _real, _real(c), _real(gamma))
    return result


def lambda_(c: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    r"""The moment lambda of a complex generalised Gaussian source.

    Formula: \frac{c^{2} (c - 1) \Gamma\left(\frac{2}{c}\right)}{(\gamma + 1) (1 - \gamma)
        \Gamma^{2}\left(\frac{1}{c}\right)}
    Domain: c \in \mathbb{R}; \gamma \in \mathbb{R}; c > 0; 0 \leq \gamma; \gamma < 1
    Accuracy: worst relative error 7e-14 on 937 held-out points, in simulated double
        precision; where the formula is ill-conditioned, 2 x condition number x epsilon.
    """
    result: NDArray[np.float64] = _evaluate(_lambda_direct, _lambda_wide, _real, _real(c),
        _real(gamma))
    return result


def _kappa_series(c: Any, c_squared: Any, t1: Any) -> Any:
    t2 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t3 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t2
    t4 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return c_squared * np.exp(t3 + 1.3862943611198906 / c - 2.0 * c * t4) / t1


def _kappa_otherwise(c: Any, c_squared: Any, t1: Any) -> Any:
    t2 = _in_range(special.gamma(1.0 / c))
    return c_squared * _in_range(special.gamma(2.0 / c)) / (t1 * (t2 * t2))


def _kappa_direct(c: Any, gamma: Any) -> Any:
    c_squared = c * c
    t1 = (gamma + 1.0) * (1.0 - gamma)
    return _branch(c < 0.025, _kappa_series, _kappa_otherwise, c, c_squared, t1)


def _kappa_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    t1 = _wide_multiply(c_wide, c_wide)
    t2 = _widen(0.5)
    t3 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t4 = _narrow(_wide_multiply(_widen(0.25), t1))
    t5 = _polynomial(t4, 0.0008417508417508417, -0.0005952380952380953, 0.0007936507936507937,
        -0.002777777777777778, 0.08333333333333333)
    t6 = _wide_multiply(_wide_multiply(t2, c_wide), _widen(t5))
    t7 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t8 = _widen(2.0)
    t9 = _polynomial(_narrow(t1), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t10 = _wide_multiply(_wide_multiply(t8, c_wide), _widen(t9))
    t11 = _wide_add(_wide_add(_wide_multiply(t2, t3), t6), t7)
    gamma_wide = _widen(gamma)
    t12 = _widen(1.0)
    t13 = _wide_subtract(t12, gamma_wide)
    t14 = _wide_multiply(_wide_add(gamma_wide, t12), t13)
    t15 = _wide_multiply(t1, _wide_exp(_wide_subtract(t11, t10)))
    t16 = _wide_gamma(_wide_divide(t12, c_wide))
    t17 = _wide_multiply(t1, _wide_gamma(_wide_divide(t8, c_wide)))
    t18 = _wide_divide(t17, _wide_multiply(t14, _wide_multiply(t16, t16)))
    return _narrow(_select(c < 0.025, _wide_divide(t15, t14), t18))


def _xi_series(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t4 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t3
    t5 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return t1 * np.exp(t4 + 1.3862943611198906 / c - 2.0 * c * t5) / t2


def _xi_otherwise(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _in_range(special.gamma(1.0 / c))
    return t1 * _in_range(special.gamma(2.0 / c)) / (t2 * (t3 * t3))


def _xi_direct(c: Any, gamma: Any) -> Any:
    c_squared = c * c
    t1 = -c_squared * gamma
    t2 = (gamma + 1.0) * (1.0 - gamma)
    return _branch(c < 0.025, _xi_series, _xi_otherwise, c, c_squared, t1, t2)


def _xi_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    t1 = _wide_multiply(c_wide, c_wide)
    gamma_wide = _widen(gamma)
    t2 = _wide_multiply(_wide_negate(t1), gamma_wide)
    t3 = _widen(0.5)
    t4 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t5 = _narrow(_wide_multiply(_widen(0.25), t1))
    t6 = _polynomial(t5, 0.0008417508417508417, -0.0005952380952380953, 0.0007936507936507937,
        -0.002777777777777778, 0.08333333333333333)
    t7 = _wide_multiply(_wide_multiply(t3, c_wide), _widen(t6))
    t8 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t9 = _widen(2.0)
    t10 = _polynomial(_narrow(t1), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t11 = _wide_multiply(_wide_multiply(t9, c_wide), _widen(t10))
    t12 = _wide_add(_wide_add(_wide_multiply(t3, t4), t7), t8)
    t13 = _widen(1.0)
    t14 = _wide_subtract(t13, gamma_wide)
    t15 = _wide_multiply(_wide_add(gamma_wide, t13), t14)
    t16 = _wide_multiply(t2, _wide_exp(_wide_subtract(t12, t11)))
    t17 = _wide_gamma(_wide_divide(t13, c_wide))
    t18 = _wide_multiply(t2, _wide_gamma(_wide_divide(t9, c_wide)))
    t19 = _wide_divide(t18, _wide_multiply(t15, _wide_multiply(t17, t17)))
    return _narrow(_select(c < 0.025, _wide_divide(t16, t15), t19))


def _eta_direct(c: Any, gamma: Any) -> Any:
    t1 = -0.5 * (c + 1.0) * (gamma * gamma - 2.0)
    return t1 / ((gamma + 1.0) * (1.0 - gamma))


def _beta_direct(c: Any, gamma: Any) -> Any:
    t1 = -0.5 * (c + 1.0) * (3.0 * (gamma * gamma) - 2.0)
    return t1 / ((gamma + 1.0) * (1.0 - gamma))


def _beta_wide(c: Any, gamma: Any) -> Any:
    t1 = _widen(1.0)
    gamma_wide = _widen(gamma)
    t2 = _wide_multiply(_widen(3.0), _wide_multiply(gamma_wide, gamma_wide))
    t3 = _wide_multiply(_widen(-0.5), _wide_add(_widen(c), t1))
    t4 = _wide_subtract(t1, gamma_wide)
    t5 = _wide_multiply(t3, _wide_subtract(t2, _widen(2.0)))
    t6 = _wide_divide(t5, _wide_multiply(_wide_add(gamma_wide, t1), t4))
    return _narrow(t6)


def _rho_direct(c: Any, gamma: Any) -> Any:
    # In place, to allocate less.
    t1 = 3.0 * c
    t2 = gamma * gamma
    t1 *= t2
    t1 += 2.0
    t3 = 2.0 * c
    t1 -= t3
    t1 -= t2
    t1 *= -0.5
    t2 = gamma + 1.0
    t3 = 1.0 - gamma
    t2 *= t3
    t1 /= t2
    return t1


def _rho_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    gamma_wide = _widen(gamma)
    t1 = _wide_multiply(gamma_wide, gamma_wide)
    t2 = _widen(2.0)
    t3 = _wide_multiply(_wide_multiply(_widen(3.0), c_wide), t1)
    t4 = _wide_subtract(_wide_add(t3, t2), _wide_multiply(t2, c_wide))
    t5 = _widen(1.0)
    t6 = _wide_subtract(t5, gamma_wide)
    t7 = _wide_multiply(_widen(-0.5), _wide_subtract(t4, t1))
    t8 = _wide_divide(t7, _wide_multiply(_wide_add(gamma_wide, t5), t6))
    return _narrow(t8)


def _delta_direct(c: Any, gamma: Any) -> Any:
    gamma_squared = gamma * gamma
    t1 = -0.5 * (c * gamma_squared - 2.0 * c - gamma_squared)
    return t1 / ((gamma + 1.0) * (1.0 - gamma))


def _delta_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    gamma_wide = _widen(gamma)
    t1 = _wide_multiply(gamma_wide, gamma_wide)
    t2 = _wide_multiply(_widen(2.0), c_wide)
    t3 = _wide_subtract(_wide_subtract(_wide_multiply(c_wide, t1), t2), t1)
    t4 = _widen(1.0)
    t5 = _wide_subtract(t4, gamma_wide)
    t6 = _wide_multiply(_wide_add(gamma_wide, t4), t5)
    return _narrow(_wide_divide(_wide_multiply(_widen(-0.5), t3), t6))


def _omega_series(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t4 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t3
    t5 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return t1 * np.exp(t4 + 1.3862943611198906 / c - 2.0 * c * t5) / t2


def _omega_otherwise(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _in_range(special.gamma(1.0 / c))
    return t1 * _in_range(special.gamma(2.0 / c)) / (t2 * (t3 * t3))


def _omega_direct(c: Any, gamma: Any) -> Any:
    c_squared = c * c
    t1 = -1.5 * c_squared * gamma * (c - 1.0)
    t2 = (gamma + 1.0) * (1.0 - gamma)
    return _branch(c < 0.025, _omega_series, _omega_otherwise, c, c_squared, t1, t2)


def _omega_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    t1 = _wide_multiply(c_wide, c_wide)
    gamma_wide = _widen(gamma)
    t2 = _widen(1.0)
    t3 = _wide_multiply(_wide_multiply(_widen(-1.5), t1), gamma_wide)
    t4 = _wide_multiply(t3, _wide_subtract(c_wide, t2))
    t5 = _widen(0.5)
    t6 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t7 = _narrow(_wide_multiply(_widen(0.25), t1))
    t8 = _polynomial(t7, 0.0008417508417508417, -0.0005952380952380953, 0.0007936507936507937,
        -0.002777777777777778, 0.08333333333333333)
    t9 = _wide_multiply(_wide_multiply(t5, c_wide), _widen(t8))
    t10 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t11 = _widen(2.0)
    t12 = _polynomial(_narrow(t1), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t13 = _wide_multiply(_wide_multiply(t11, c_wide), _widen(t12))
    t14 = _wide_add(_wide_add(_wide_multiply(t5, t6), t9), t10)
    t15 = _wide_subtract(t2, gamma_wide)
    t16 = _wide_multiply(_wide_add(gamma_wide, t2), t15)
    t17 = _wide_multiply(t4, _wide_exp(_wide_subtract(t14, t13)))
    t18 = _wide_gamma(_wide_divide(t2, c_wide))
    t19 = _wide_multiply(t4, _wide_gamma(_wide_divide(t11, c_wide)))
    t20 = _wide_divide(t19, _wide_multiply(t16, _wide_multiply(t18, t18)))
    return _narrow(_select(c < 0.025, _wide_divide(t17, t16), t20))


def _tau_series(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t4 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t3
    t5 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return t1 * np.exp(t4 + 1.3862943611198906 / c - 2.0 * c * t5) / t2


def _tau_otherwise(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _in_range(special.gamma(1.0 / c))
    return t1 * _in_range(special.gamma(2.0 / c)) / (t2 * (t3 * t3))


def _tau_direct(c: Any, gamma: Any) -> Any:
    c_squared = c * c
    t1 = -0.5 * c_squared * gamma * (c - 1.0)
    t2 = (gamma + 1.0) * (1.0 - gamma)
    return _branch(c < 0.025, _tau_series, _tau_otherwise, c, c_squared, t1, t2)


def _tau_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    t1 = _wide_multiply(c_wide, c_wide)
    gamma_wide = _widen(gamma)
    t2 = _widen(1.0)
    t3 = _wide_multiply(_wide_multiply(_widen(-0.5), t1), gamma_wide)
    t4 = _wide_multiply(t3, _wide_subtract(c_wide, t2))
    t5 = _widen(0.5)
    t6 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t7 = _narrow(_wide_multiply(_widen(0.25), t1))
    t8 = _polynomial(t7, 0.0008417508417508417, -0.0005952380952380953, 0.0007936507936507937,
        -0.002777777777777778, 0.08333333333333333)
    t9 = _wide_multiply(_wide_multiply(t5, c_wide), _widen(t8))
    t10 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t11 = _widen(2.0)
    t12 = _polynomial(_narrow(t1), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t13 = _wide_multiply(_wide_multiply(t11, c_wide), _widen(t12))
    t14 = _wide_add(_wide_add(_wide_multiply(t5, t6), t9), t10)
    t15 = _wide_subtract(t2, gamma_wide)
    t16 = _wide_multiply(_wide_add(gamma_wide, t2), t15)
    t17 = _wide_multiply(t4, _wide_exp(_wide_subtract(t14, t13)))
    t18 = _wide_gamma(_wide_divide(t2, c_wide))
    t19 = _wide_multiply(t4, _wide_gamma(_wide_divide(t11, c_wide)))
    t20 = _wide_divide(t19, _wide_multiply(t16, _wide_multiply(t18, t18)))
    return _narrow(_select(c < 0.025, _wide_divide(t17, t16), t20))


def _lambda_series(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _polynomial(0.25 * c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t4 = 0.5 * np.log(0.07957747154594767 / c) + 0.5 * c * t3
    t5 = _polynomial(c_squared, 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    return t1 * np.exp(t4 + 1.3862943611198906 / c - 2.0 * c * t5) / t2


def _lambda_otherwise(c: Any, c_squared: Any, t1: Any, t2: Any) -> Any:
    t3 = _in_range(special.gamma(1.0 / c))
    return t1 * _in_range(special.gamma(2.0 / c)) / (t2 * (t3 * t3))


def _lambda_direct(c: Any, gamma: Any) -> Any:
    c_squared = c * c
    t1 = c_squared * (c - 1.0)
    t2 = (gamma + 1.0) * (1.0 - gamma)
    return _branch(c < 0.025, _lambda_series, _lambda_otherwise, c, c_squared, t1, t2)


def _lambda_wide(c: Any, gamma: Any) -> Any:
    c_wide = _widen(c)
    t1 = _wide_multiply(c_wide, c_wide)
    t2 = _widen(1.0)
    t3 = _wide_multiply(t1, _wide_subtract(c_wide, t2))
    t4 = _widen(0.5)
    t5 = _wide_log(_wide_divide(_widen(0.07957747154594767), c_wide))
    t6 = _narrow(_wide_multiply(_widen(0.25), t1))
    t7 = _polynomial(t6, 0.0008417508417508417, -0.0005952380952380953, 0.0007936507936507937,
        -0.002777777777777778, 0.08333333333333333)
    t8 = _wide_multiply(_wide_multiply(t4, c_wide), _widen(t7))
    t9 = _wide_divide(_widen(1.3862943611198906), c_wide)
    t10 = _widen(2.0)
    t11 = _polynomial(_narrow(t1), 0.0008417508417508417, -0.0005952380952380953,
        0.0007936507936507937, -0.002777777777777778, 0.08333333333333333)
    t12 = _wide_multiply(_wide_multiply(t10, c_wide), _widen(t11))
    t13 = _wide_add(_wide_add(_wide_multiply(t4, t5), t8), t9)
    gamma_wide = _widen(gamma)
    t14 = _wide_subtract(t2, gamma_wide)
    t15 = _wide_multiply(_wide_add(gamma_wide, t2), t14)
    t16 = _wide_multiply(t3, _wide_exp(_wide_subtract(t13, t12)))
    t17 = _wide_gamma(_wide_divide(t2, c_wide))
    t18 = _wide_multiply(t3, _wide_gamma(_wide_divide(t10, c_wide)))
    t19 = _wide_divide(t18, _wide_multiply(t15, _wide_multiply(t17, t17)))
    return _narrow(_select(c < 0.025, _wide_divide(t16, t15), t19))


def _normalise(x: Any, k: Any) -> Any:
    exponent_x = np.frexp(x)[1]
    t1 = np.where(x == 0.0, -1e+306, k + exponent_x)
    return (_scale(x, -exponent_x), t1)


def _widen(x: Any) -> Any:
    return _normalise(x, 0.0)


def _wide_multiply(a: Any, b: Any) -> Any:
    return _normalise(a[0] * b[0], a[1] + b[1])


def _wide_divide(a: Any, b: Any) -> Any:
    return _normalise(a[0] / b[0], a[1] - b[1])


def _narrow(a: Any) -> Any:
    return _scale(a[0], a[1])


def _wide_log(a: Any) -> Any:
    t1 = np.log(a[0]) + 0.6931471805599453 * a[1]
    return _widen(np.where(abs(a[1]) < 1000.0, np.log(_narrow(a)), t1))


def _wide_add(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) + _scale(b[0], b[1] - t1), t1)


def _wide_subtract(a: Any, b: Any) -> Any:
    t1 = np.maximum(a[1], b[1])
    return _normalise(_scale(a[0], a[1] - t1) - _scale(b[0], b[1] - t1), t1)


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
