"""Generated from mdlsym_derivations.ica.density. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.density``.
"""

# ruff: noqa
# fmt: off
# mypy: ignore-errors
import functools

import numpy
import scipy.constants
import scipy.special
from numpy.typing import ArrayLike, NDArray


def log_alpha(c: ArrayLike) -> NDArray[numpy.float64]:
    'Log of the scale in (3.84).'
    c = numpy.asarray(c) + 0.0
    return numpy.log(scipy.special.gamma(2/c)/scipy.special.gamma(c**(-1.0)))


def log_pdf(x: ArrayLike, y: ArrayLike, c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'Log of the density (3.84) at x + iy.'
    x = numpy.asarray(x) + 0.0
    y = numpy.asarray(y) + 0.0
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return -((x**2/(gamma + 1) + y**2/(1 - gamma))*scipy.special.gamma(2/c)/scipy.special.gamma(c**(-1.0)))**c + numpy.log(c*scipy.special.gamma(2/c)/(scipy.constants.pi*numpy.sqrt(1 - gamma)*numpy.sqrt(gamma + 1)*scipy.special.gamma(c**(-1.0))**2))


def score_real(x: ArrayLike, y: ArrayLike, c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'Real part of the score (3.85).'
    x = numpy.asarray(x) + 0.0
    y = numpy.asarray(y) + 0.0
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return c*x*((x**2/(gamma + 1) + y**2/(1 - gamma))*scipy.special.gamma(2/c)/scipy.special.gamma(c**(-1.0)))**c/((gamma + 1)*(x**2/(gamma + 1) + y**2/(1 - gamma)))


def score_imag(x: ArrayLike, y: ArrayLike, c: ArrayLike, gamma: ArrayLike) -> NDArray[numpy.float64]:
    'Imaginary part of the score (3.85).'
    x = numpy.asarray(x) + 0.0
    y = numpy.asarray(y) + 0.0
    c = numpy.asarray(c) + 0.0
    gamma = numpy.asarray(gamma) + 0.0
    return c*y*((x**2/(gamma + 1) + y**2/(1 - gamma))*scipy.special.gamma(2/c)/scipy.special.gamma(c**(-1.0)))**c/((1 - gamma)*(x**2/(gamma + 1) + y**2/(1 - gamma)))
