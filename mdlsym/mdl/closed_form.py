"""The pole-free approximation of the miss probability.

The weakest source is lost when the least eigenvalue of the signal block falls below a critical
value. `mdlsym_derivations.mdl.closed_form` works out that value and the block's effective degrees
of freedom; this module puts them into the exact law of a Wishart matrix's least eigenvalue.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri

from mdlsym.arguments import Floats
from mdlsym.mdl.block import log_hypergeometric
from mdlsym.mdl.estimate import penalties
from mdlsym.mdl.generated import closed_form as forms
from mdlsym.mdl.generated import miss as moments
from mdlsym.mdl.scenario import Scenario
from mdlsym.mdl.threshold import solve_threshold

_NOISE_SCORES, _NOISE_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_ABSCISSAS, _WEIGHTS = np.polynomial.legendre.leggauss(64)


def miss_probability(scenario: Scenario) -> float:
    """The chance of losing the weakest source, plus that of losing several at once."""
    critical, freedom = _critical_point(scenario)
    noise_shape = float(scenario.snapshots * (scenario.sensors - scenario.sources))
    noise = gammaincinv(noise_shape, ndtr(_NOISE_SCORES)) / noise_shape
    weakest = _least_eigenvalue_cdf(scenario, freedom, critical * noise)
    total = np.average(weakest, weights=_NOISE_WEIGHTS)
    if scenario.sources > 1:
        total += (1 - total) * _joint_loss(scenario, critical, freedom, noise_shape)
    return float(np.clip(total, 0, 1))


def _critical_point(scenario: Scenario) -> tuple[float, float]:
    """The critical block eigenvalue g, and the degrees of freedom ν."""
    n, d = scenario.snapshots, scenario.sources
    y = (scenario.sensors - d) / n
    threshold, noise_mean = solve_threshold(scenario.sensors, n, d), 1.0
    for _ in range(4):
        middle = forms.root_mean(threshold, noise_mean, y, n)
        discriminant = middle**2 - forms.root_product(threshold, noise_mean)
        g = float(np.maximum(middle + np.sqrt(np.maximum(discriminant, 0)), 1 + np.sqrt(y)))
        stronger = forms.stronger_source(scenario.capped[:-1], np.arange(d - 1, 0, -1), g, n)
        noise_mean = max(1 - float(np.sum(forms.noise_deficit(stronger, n))), 1 / n)
    # Heuristic: near the edge of the noise, the extra variance is held to the block's own.
    own = (
        moments.deterministic_variance if scenario.deterministic else moments.stochastic_variance
    )(g, n)
    slope = float(forms.crossing_slope(g, threshold, y, n))
    coupling = float(forms.coupling_variance(g, y, n))
    extra = min(coupling / slope**2, g**2 / n) if slope > 0 else g**2 / n
    return g, max(float(n / (1 + extra / own)), d + 1)


def _least_eigenvalue_cdf(scenario: Scenario, freedom: float, limits: Floats) -> Floats:
    """P(least eigenvalue of Wishart(ν) / ν < limit), as 1 - det(I - A⁻¹ P).

    By Andréief's identity, A holds the moments of one scalar law for each source, and P holds the
    parts of those moments below the limit. Plain powers would cancel, so Newton's basis is used.
    """
    d, spikes = scenario.sources, scenario.capped[::-1]
    # The spread of a source's law in √x.
    spreads = (np.ones(d) if scenario.deterministic else np.sqrt(spikes)) / np.sqrt(2 * freedom)
    spikes = _parted(spikes, spreads, freedom)
    shape = freedom - d + 1
    means = spikes - (d - 1) / freedom * (1 if scenario.deterministic else spikes)
    reach = (6 + 2 * np.sqrt(d)) * spreads
    high = np.minimum(np.sqrt(means) + reach, np.sqrt(np.append(limits, np.inf))[:, None])
    low = np.maximum(np.minimum(high, np.sqrt(means)) - reach, 0)
    half = (high - low)[..., None] / 2
    root = low[..., None] + half * (1 + _ABSCISSAS)
    x, spike = root**2, spikes[:, None]
    log_law = (shape - 0.5) * np.log(x / spike)
    if scenario.deterministic:
        argument = freedom**2 * (spike - 1) * x
        log_law += log_hypergeometric(shape, argument[..., None]) - freedom * x
    else:
        log_law -= freedom * (x / spike - 1)
    law = half * _WEIGHTS * np.exp(log_law - log_law[-1].max(axis=-1, keepdims=True))
    factors = (x[..., None] - means[:-1]) / (means[1:] - means[0] + reach[:-1])
    basis = np.cumprod(np.concatenate([np.ones((*x.shape, 1)), factors], axis=-1), axis=-1)
    table = np.einsum("tik,tikj->tij", law, basis)
    table /= np.abs(table[-1]).max(axis=-1, keepdims=True)
    chances = np.linalg.eigvals(np.linalg.solve(table[-1], table[:-1]))
    # 1 - Π(1 - c), summed so that a small result keeps its digits.
    spared = np.cumprod(np.column_stack([np.ones(len(limits)), 1 - chances[:, :-1]]), axis=1)
    return np.asarray(np.sum(chances * spared, axis=1).real)


def _parted(spikes: Floats, spreads: Floats, freedom: float) -> Floats:
    """Move tied eigenvalues, which would make A singular, just clear of rounding errors.

    Their mean is kept and the law is symmetric in them, so the effect is of second order.
    """
    from scipy.optimize import isotonic_regression  # slow to import

    d = len(spikes)
    shares = np.minimum(1e-11 * freedom * spikes, 1) ** (1 / max(d - 1, 2))
    steps = np.cumsum(2 * shares * np.sqrt(spikes / d) * spreads)
    parted = isotonic_regression(spikes - steps).x + steps
    return np.asarray(parted + max(1 - parted[0], 0))


def _joint_loss(scenario: Scenario, critical: float, freedom: float, noise_shape: float) -> float:
    """P(Λ(k) < Λ(d) for some k <= d - 2 | the weakest source passes), by Sobol' points."""
    n, d, rest = scenario.snapshots, scenario.sources, scenario.sensors - scenario.sources
    penalty = penalties(scenario.sensors, n)

    def margins(scores: Floats) -> tuple[Floats, Floats]:
        g = _block_eigenvalues(scenario, freedom, scores[:, 1:])
        g = np.maximum(g / _gamma(noise_shape, scores[:, :1]) * noise_shape, 1 + np.sqrt(rest / n))
        noise_mean = np.maximum(1 - forms.noise_deficit(g, n).sum(axis=1, keepdims=True), 1 / n)
        ratios = forms.sample_eigenvalue(g, rest / n) / noise_mean
        pooled = rest + np.arange(1, d + 1)
        misfit = pooled * np.log((rest + ratios.cumsum(axis=1)) / pooled)
        excess = n * (misfit - np.log(ratios).cumsum(axis=1)) + penalty[:d][::-1] - penalty[d]
        return excess[:, 1:].min(axis=1), g[:, 0]

    scores = _sobol_scores(1 + 3 * d * d if scenario.deterministic else 1 + d * d)
    margin, _ = margins(scores[:128])
    if margin.mean() > 5 * margin.std():
        return 0.0
    margin, least = margins(scores)
    passes = least > critical
    return float(np.mean(margin[passes] < 0)) if passes.any() else 1.0


def _block_eigenvalues(scenario: Scenario, freedom: float, scores: Floats) -> Floats:
    """Those of Wishart(ν) / ν, ascending, from standard normal scores by Bartlett's factor."""
    d, spikes = scenario.sources, scenario.capped
    squares = scores.reshape(len(scores), -1, d, d)
    factor = np.tril(squares[:, 0] + 1j * squares[:, 0].mT, -1) / np.sqrt(2)
    i = np.arange(d)
    shapes = freedom - i - (d if scenario.deterministic else 0)
    factor[:, i, i] = np.sqrt(_gamma(np.maximum(shapes, 0.5), squares[:, 0, i, i]))
    if scenario.deterministic:
        noise = (squares[:, 1] + 1j * squares[:, 2]) / np.sqrt(2)
        factor = np.concatenate([factor, noise + np.diag(np.sqrt(freedom * (spikes - 1)))], axis=2)
    else:
        factor *= np.sqrt(spikes)[:, None]
    return np.linalg.eigvalsh(factor @ factor.conj().mT) / freedom


def _gamma(shape: Floats | float, score: Floats) -> Floats:
    """Wilson and Hilferty's approximate quantile."""
    return np.asarray(
        shape * np.maximum(1 - 1 / (9 * shape) + score / np.sqrt(9 * shape), 0.01) ** 3
    )


@lru_cache(maxsize=2)
def _sobol_scores(dimension: int) -> Floats:
    from scipy.stats import qmc  # slow to import

    return np.asarray(ndtri(qmc.Sobol(dimension, seed=0).random(2**13) + 2.0**-32))
