"""Generated from mdlsym_derivations.ica.moments. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.moments``.
"""

# ruff: noqa
# fmt: off
# mypy: ignore-errors
import functools

import numpy
import scipy.constants
import scipy.special
from numpy.typing import ArrayLike, NDArray


def kappa(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment kappa of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return c**2*scipy.special.gamma(2/c)/((1 - gamma)*(gamma + 1)*scipy.special.gamma(c**(-1.0))**2)


def xi(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment xi of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -c**2*gamma*scipy.special.gamma(2/c)/((1 - gamma)*(gamma + 1)*scipy.special.gamma(c**(-1.0))**2)


def eta(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment eta of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -1/2*(c + 1)*(gamma**2 - 2)/((1 - gamma)*(gamma + 1))


def beta(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment beta of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -1/2*(c + 1)*(3*gamma**2 - 2)/((1 - gamma)*(gamma + 1))


def rho(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment rho of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -1/2*(3*c*gamma**2 - 2*c - gamma**2 + 2)/((1 - gamma)*(gamma + 1))


def delta(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment delta of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -1/2*(c*gamma**2 - 2*c - gamma**2)/((1 - gamma)*(gamma + 1))


def omega(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment omega of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -3/2*c**2*gamma*(c - 1)*scipy.special.gamma(2/c)/((1 - gamma)*(gamma + 1)*scipy.special.gamma(c**(-1.0))**2)


def tau(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment tau of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -1/2*c**2*gamma*(c - 1)*scipy.special.gamma(2/c)/((1 - gamma)*(gamma + 1)*scipy.special.gamma(c**(-1.0))**2)


def lambda_(c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'The moment lambda of a complex generalised Gaussian source.'
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return c**2*(c - 1)*scipy.special.gamma(2/c)/((1 - gamma)*(gamma + 1)*scipy.special.gamma(c**(-1.0))**2)
