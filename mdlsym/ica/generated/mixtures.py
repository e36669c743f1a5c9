"""Generated from mdlsym_derivations.ica.mixtures. Do not edit.

Regenerate with ``python -m mdlsym_derivations ica.mixtures``.
"""

# ruff: noqa
# fmt: off
# mypy: ignore-errors
import functools

import numpy
import scipy.constants
import scipy.special
from numpy.typing import ArrayLike, NDArray


def excess(c: ArrayLike) -> NDArray[numpy.float64]:
    'kappa (1 - gamma^2) - 1.'
    c = numpy.asarray(c) + 0.0
    return c**2*scipy.special.gamma(2/c)/scipy.special.gamma(c**(-1.0))**2 - 1


def scale_bound(c_i: ArrayLike, L: ArrayLike) -> NDArray[numpy.float64]:
    'CRB of Re G_ii.'
    c_i = numpy.asarray(c_i) + 0.0
    L = numpy.asarray(L) + 0.0
    return (1/4)/(L*c_i)


def phase_bound(c_i: ArrayLike, gamma_i: ArrayLike, L: ArrayLike) -> NDArray[numpy.float64]:
    'CRB of Im G_ii.'
    c_i = numpy.asarray(c_i) + 0.0
    gamma_i = numpy.asarray(gamma_i) + 0.0
    L = numpy.asarray(L) + 0.0
    return -1/2*(gamma_i - 1)*(gamma_i + 1)/(L*gamma_i**2*(c_i + 1))


def leak_bound(e_i: ArrayLike, e_j: ArrayLike, gamma_i: ArrayLike, gamma_j: ArrayLike, L: ArrayLike) -> NDArray[numpy.float64]:
    'CRB of G_ij.'
    e_i = numpy.asarray(e_i) + 0.0
    e_j = numpy.asarray(e_j) + 0.0
    gamma_i = numpy.asarray(gamma_i) + 0.0
    gamma_j = numpy.asarray(gamma_j) + 0.0
    L = numpy.asarray(L) + 0.0
    return (1/2)*(e_j + 1)*(gamma_i - 1)*(gamma_i + 1)*(gamma_i*gamma_j - 1)/(L*(e_i*e_j*(gamma_i*gamma_j - 1)**2 + e_i*(gamma_i*gamma_j - 1)**2 + e_j*(gamma_i*gamma_j - 1)**2 + (gamma_i - gamma_j)**2)) - 1/2*(e_j + 1)*(gamma_i - 1)*(gamma_i + 1)*(gamma_i*gamma_j + 1)/(L*(e_i*e_j*(gamma_i*gamma_j + 1)**2 + e_i*(gamma_i*gamma_j + 1)**2 + e_j*(gamma_i*gamma_j + 1)**2 + (gamma_i + gamma_j)**2))


def scale_bias(e_i: ArrayLike, gamma_i: ArrayLike, r: ArrayLike, p: ArrayLike) -> NDArray[numpy.float64]:
    'Re C_ii of (3.99); r and p are that part of the entries of R and Rbar.'
    e_i = numpy.asarray(e_i) + 0.0
    gamma_i = numpy.asarray(gamma_i) + 0.0
    r = numpy.asarray(r) + 0.0
    p = numpy.asarray(p) + 0.0
    return -1/2*(e_i + 1)*(gamma_i*p - r)/((gamma_i - 1)*(gamma_i + 1))


def phase_bias(e_i: ArrayLike, gamma_i: ArrayLike, p: ArrayLike) -> NDArray[numpy.float64]:
    'Im C_ii of (3.99); p is Im Rbar_ii.'
    e_i = numpy.asarray(e_i) + 0.0
    gamma_i = numpy.asarray(gamma_i) + 0.0
    p = numpy.asarray(p) + 0.0
    return -1/2*p*(e_i + 1)/gamma_i


def leak_bias_real(e_i: ArrayLike, e_j: ArrayLike, gamma_i: ArrayLike, gamma_j: ArrayLike, r: ArrayLike, p: ArrayLike) -> NDArray[numpy.float64]:
    'The real part of C_ij in (3.100); r and p are that part of the entries of R and Rbar.'
    e_i = numpy.asarray(e_i) + 0.0
    e_j = numpy.asarray(e_j) + 0.0
    gamma_i = numpy.asarray(gamma_i) + 0.0
    gamma_j = numpy.asarray(gamma_j) + 0.0
    r = numpy.asarray(r) + 0.0
    p = numpy.asarray(p) + 0.0
    return -(e_j + 1)*(p*(e_i*gamma_i*(gamma_i*gamma_j - 1) - gamma_i + gamma_j) + r*(e_i*(-gamma_i*gamma_j + 1) + gamma_i*(gamma_i - gamma_j)))/(e_i*e_j*(gamma_i*gamma_j - 1)**2 + e_i*(gamma_i*gamma_j - 1)**2 + e_j*(gamma_i*gamma_j - 1)**2 + (gamma_i - gamma_j)**2)


def leak_bias_imag(e_i: ArrayLike, e_j: ArrayLike, gamma_i: ArrayLike, gamma_j: ArrayLike, r: ArrayLike, p: ArrayLike) -> NDArray[numpy.float64]:
    'The imag part of C_ij in (3.100); r and p are that part of the entries of R and Rbar.'
    e_i = numpy.asarray(e_i) + 0.0
    e_j = numpy.asarray(e_j) + 0.0
    gamma_i = numpy.asarray(gamma_i) + 0.0
    gamma_j = numpy.asarray(gamma_j) + 0.0
    r = numpy.asarray(r) + 0.0
    p = numpy.asarray(p) + 0.0
    return -(e_j + 1)*(p*(e_i*gamma_i*(gamma_i*gamma_j + 1) + gamma_i + gamma_j) + r*(e_i*(gamma_i*gamma_j + 1) + gamma_i*(gamma_i + gamma_j)))/(e_i*e_j*(gamma_i*gamma_j + 1)**2 + e_i*(gamma_i*gamma_j + 1)**2 + e_j*(gamma_i*gamma_j + 1)**2 + (gamma_i + gamma_j)**2)


def sinr_loss(x: ArrayLike, y: ArrayLike, u: ArrayLike, v: ArrayLike, w: ArrayLike) -> NDArray[numpy.float64]:
    'SINR lost to one interferer, for C_ij = x + iy, R_ij = u + iv and R_ii = w.'
    x = numpy.asarray(x) + 0.0
    y = numpy.asarray(y) + 0.0
    u = numpy.asarray(u) + 0.0
    v = numpy.asarray(v) + 0.0
    w = numpy.asarray(w) + 0.0
    return ((u + x)**2 + (v + y)**2)/w**2
