"""The complex generalised Gaussian of unit power, (3.84).

``shape`` is c > 0: 1 is Gaussian, and lower values have heavier tails. ``noncircularity`` is
gamma = E[s^2], with 0 <= gamma < 1. All arguments broadcast.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdlsym.arguments import Floats, common_shape, generator, numbers, reals, sample_shape
from mdlsym.errors import InputError
from mdlsym.ica.generated import density, moments

Complexes = NDArray[np.complex128]


@dataclass(frozen=True)
class GGDMoments:
    """The moments (3.86)-(3.89) and (3.93)-(3.96). One that exceeds a double is infinite."""

    kappa: Floats
    xi: Floats
    eta: Floats
    beta: Floats
    rho: Floats
    delta: Floats
    omega: Floats
    tau: Floats
    lambda_: Floats


def ggd_moments(shape: ArrayLike, noncircularity: ArrayLike) -> GGDMoments:
    """Return the moments of the score and of its derivatives.

    Examples
    --------
    >>> float(ggd_moments(1, 0.6).kappa)
    1.5625
    """
    return GGDMoments(*moments.moments(*_parameters(shape, noncircularity)))


def ggd_logpdf(s: ArrayLike, shape: ArrayLike, noncircularity: ArrayLike) -> Floats:
    """Return the logarithm of the density (3.84), per unit area of the complex plane."""
    point = numbers(s, "s")
    c, gamma = _parameters(shape, noncircularity, s=point.shape)
    return density.log_pdf(point.real, point.imag, c, gamma)


def ggd_pdf(s: ArrayLike, shape: ArrayLike, noncircularity: ArrayLike) -> Floats:
    """Return the density (3.84), per unit area of the complex plane."""
    with np.errstate(over="ignore"):
        return np.exp(ggd_logpdf(s, shape, noncircularity))


def ggd_score(s: ArrayLike, shape: ArrayLike, noncircularity: ArrayLike) -> Complexes:
    """Return the score (3.85), minus the derivative of ln p by the conjugate of s.

    At s = 0 it is 0: the limit for a shape above 1/2, and the mean around the cusp otherwise.
    """
    point = numbers(s, "s")
    return score(point, *_parameters(shape, noncircularity, s=point.shape))


def ggd_sample(
    shape: ArrayLike,
    noncircularity: ArrayLike,
    size: int | tuple[int, ...] | None = None,
    *,
    seed: int | np.random.Generator | None = None,
) -> Complexes:
    """Draw independent values. ``size`` is the result's shape, as in NumPy's generators."""
    c, gamma = _parameters(shape, noncircularity)
    dimensions = np.broadcast(c, gamma).shape
    if size is not None:
        wanted = sample_shape(size)
        if common_shape(parameters=dimensions, size=wanted) != wanted:
            raise InputError(f"size {wanted} cannot hold parameters of shape {dimensions}")
        dimensions = wanted
    rng = generator(seed, "seed")
    # (alpha Q)^c is Gamma(1/c): a Gamma(1/c + 1) times a uniform to the c, which cannot underflow.
    log_q = np.log(rng.gamma(1 / c + 1, size=dimensions)) / c - rng.exponential(size=dimensions)
    radius = np.exp((log_q - density.log_alpha(c)) / 2)
    angle = rng.uniform(0, 2 * np.pi, dimensions)
    x, y = np.sqrt(1 + gamma) * np.cos(angle), np.sqrt(1 - gamma) * np.sin(angle)
    samples: Complexes = radius * (x + 1j * y)
    return samples


def score(point: Complexes, c: Floats, gamma: Floats) -> Complexes:
    """Return the score, for arguments that have been checked."""
    origin = point == 0
    arguments = np.where(origin, 1, point.real), point.imag, c, gamma
    value = np.array(np.where(origin, 0, density.score_real(*arguments)), dtype=np.complex128)
    value.imag = density.score_imag(*arguments)
    return value[()]


def _parameters(
    shape: ArrayLike, noncircularity: ArrayLike, **others: tuple[int, ...]
) -> tuple[Floats, Floats]:
    c = reals(shape, "shape", above=0)
    gamma = reals(noncircularity, "noncircularity", at_least=0, below=1)
    common_shape(**others, shape=c.shape, noncircularity=gamma.shape)
    return c, gamma
