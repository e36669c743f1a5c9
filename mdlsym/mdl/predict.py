"""The probabilities that MDL counts too few or too many sources."""

import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, choice
from mdlsym.mdl import closed_form
from mdlsym.mdl.paper import paper_miss_probability
from mdlsym.mdl.scenario import Scenario, Scenarios, scenarios

METHODS = ("auto", "closed_form", "paper")


class RangeWarning(UserWarning):
    """An approximation was used outside the range where it holds."""


def miss_probability(
    eigenvalues: ArrayLike,
    *,
    sensors: ArrayLike,
    snapshots: ArrayLike,
    model: str = "stochastic",
    noise_power: ArrayLike = 1.0,
    method: str = "auto",
) -> Floats:
    """The probability that MDL, the full argmin of (5), counts fewer sources than there are.

    Parameters
    ----------
    eigenvalues
        The d signal eigenvalues of the population covariance, noise included, in any order along
        the last axis. They may be tied, or equal to the noise power.
    sensors, snapshots
        Whole numbers, with d < sensors <= snapshots.
    model
        "stochastic" for Gaussian sources, or "deterministic" for fixed waveforms.
    noise_power
        In the units of the eigenvalues.
    method
        "auto" is within 0.005 of the truth or 15% of it, whichever is tighter, down to 1e-8, and
        returns 0 below about 1e-12. "closed_form" is a pole-free approximation, and "paper" is
        (33) as printed. Those two give a `RangeWarning` outside their range.

    Returns
    -------
    ndarray or float
        One probability for each scenario; the arguments broadcast. A scenario always gives the
        same number, alone or in any array.

    Examples
    --------
    >>> round(float(miss_probability([12.44, 2.18], sensors=10, snapshots=100)), 2)
    0.43
    """
    cases = scenarios(eigenvalues, sensors, snapshots, model, noise_power)
    values = predict(cases, choice(method, "method", METHODS))
    warn_outside_range(cases, method)
    return values[()]


def false_alarm_probability(
    eigenvalues: ArrayLike,
    *,
    sensors: ArrayLike,
    snapshots: ArrayLike,
    model: str = "stochastic",
    noise_power: ArrayLike = 1.0,
) -> Floats:
    """The probability that MDL counts more sources than there are.

    It is within 0.005 of the truth or 15% of it, whichever is tighter, down to 1e-6. Below that it
    is rougher, and below about 1e-10 it is 0.

    The arguments are those of `miss_probability`. An empty list of eigenvalues means no source.
    """
    return _each(_false_alarm, scenarios(eigenvalues, sensors, snapshots, model, noise_power))[()]


def predict(cases: Scenarios, method: str) -> Floats:
    """The miss probabilities of checked scenarios, without warnings."""
    if cases.eigenvalues.size == 0:
        return np.zeros(cases.shape)
    if method == "paper":
        return np.asarray(
            paper_miss_probability(cases.eigenvalues, cases.sensors, cases.snapshots, cases.model)
        )
    return _each(_miss if method == "auto" else closed_form.miss_probability, cases)


def warn_outside_range(cases: Scenarios, method: str, stacklevel: int = 3) -> None:
    """Warn the user's code about the first way in which a scenario strains the method."""
    if method == "auto" or cases.eigenvalues.size == 0:
        return
    for strained, cause in _strains(cases, method):
        if np.any(strained):
            share = f" in {np.sum(strained)} of {np.size(strained)} cases" if cases.shape else ""
            message = f"method {method!r} does not hold{share}: {cause}. The default method does."
            warnings.warn(message, RangeWarning, stacklevel=stacklevel)
            return


def _strains(cases: Scenarios, method: str) -> Iterator[tuple[ArrayLike, str]]:
    """The ways in which a method fails, as found by simulation."""
    n, sources = cases.snapshots, cases.eigenvalues.shape[-1]
    if method == "closed_form":
        yield n < 30 * sources, "it needs 30 snapshots for each source"
        yield np.full(cases.shape, sources > 10), "it takes at most 10 sources"
        return
    weakest, rest = cases.eigenvalues[..., -1], cases.sensors - sources
    yield weakest < 1 + np.sqrt(rest / n), "the weakest source is buried in the noise eigenvalues"
    if sources > 1:
        gap = 1 - weakest / cases.eigenvalues[..., -2]
        yield gap < 3 / np.sqrt(n), "the two weakest eigenvalues are too close"
    yield n < 30, "it needs 30 snapshots"
    yield rest < 3, "it needs 3 more sensors than sources"


def _each(function: Callable[[Scenario], float], cases: Scenarios) -> Floats:
    return np.fromiter(map(function, cases), float).reshape(cases.shape)


@lru_cache(maxsize=4096)
def _miss(scenario: Scenario) -> float:
    from mdlsym.mdl import banded, stratified, tails  # Numba takes a while to import

    estimate = stratified.probability(scenario, banded.miss_margin, refine_rare=False)
    return tails.miss_probability(scenario) if estimate < stratified.RARE else estimate


@lru_cache(maxsize=4096)
def _false_alarm(scenario: Scenario) -> float:
    from mdlsym.mdl import banded, splitting, stratified

    if scenario.sources == scenario.sensors - 1:
        return 0.0
    estimate = splitting.false_alarm_probability(scenario, enough=stratified.RARE)
    if estimate <= stratified.RARE:
        return estimate
    return stratified.probability(scenario, banded.false_alarm_margin)
