"""Figures for what the chapter's abstract promises. Each draws itself and returns its caption."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsym import ica
from mdlsym_verify.ica import samplers
from mdlsym_verify.ica.samplers import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MIXING = np.array([[1, 0.5 + 0.3j], [-0.2 + 0.4j, 0.9 - 0.1j]])
SAMPLES, TRIALS = 1000, 60
SNR_DB, LONG_RECORD = 15, 100_000

Sources = tuple[Sequence[float], Sequence[float]]
"""The shape and the noncircularity of each source."""


def bound_against_estimator(figure: Figure) -> str:
    """Draw the Cramér-Rao bound, and what maximum-likelihood ICA reaches."""
    by_shape, by_noncircularity = figure.subplots(1, 2, sharey=True)
    rng, gaps = np.random.default_rng(0), dict[bool, list[float]]()

    def draw(
        axes: Axes, label: str, line: Array, dots: list[float], sources: Callable[..., Sources]
    ) -> None:
        bound = [_leak(ica.crb(*sources(x), samples=SAMPLES)) for x in line]
        (curve,) = axes.plot(line, _decibels(bound), label=label)
        for x in dots:
            leaks = _simulated_leaks(sources(x), rng)
            error = 2 * 10 / np.log(10) * leaks.std() / leaks.mean() / np.sqrt(TRIALS)
            level = _decibels(leaks.mean())
            axes.errorbar(x, level, error, fmt="o", markersize=4, color=curve.get_color())
            gap = level - _decibels(_leak(ica.crb(*sources(x), samples=SAMPLES)))
            gaps.setdefault(min(sources(x)[0]) < 0.5, []).append(float(gap))

    for gammas in ((0, 0), (0.3, 0.8)):
        line, dots = np.geomspace(0.2, 6, 120), [0.25, 0.5, 2, 5]
        dots += [1] * (gammas[0] != gammas[1])
        draw(by_shape, f"γ = {gammas[0]}, {gammas[1]}", line, dots, lambda c, g=gammas: ((c, c), g))
    for c in (0.5, 1, 3):
        line, dots = np.linspace(0.05, 0.95, 60), [0.3, 0.6, 0.9]
        draw(by_noncircularity, f"c = {c}", line, dots, lambda g, c=c: ((c, c), (0, g)))
    by_shape.set(ylabel="variance of $G_{12}$ and $G_{21}$ (dB)", ylim=(-47, -8))
    by_noncircularity.set(xlabel="noncircularity γ of source 2; source 1 is circular")
    _finish(by_shape, by_noncircularity)
    return (
        f"The Cramér-Rao bound derived here (lines) and maximum-likelihood ICA (dots, with two"
        f" standard errors; {TRIALS} trials of {SAMPLES} samples, two sources). For c ≥ 0.5 the"
        f" estimator is on average {np.mean(gaps[False]):+.1f} dB from the bound. At c = 0.25,"
        f" where the density has a cusp, it is {np.mean(gaps[True]):+.1f} dB from it. The bound is"
        " infinite for Gaussian sources (c = 1) of equal noncircularity."
    )


def sinr_against_mmse(figure: Figure) -> str:
    """Draw how far ICA's SINR falls short of the linear MMSE estimator's."""
    by_shape, by_noncircularity = figure.subplots(1, 2, sharey=True)
    rng, power, cov = np.random.default_rng(0), 10 ** (-SNR_DB / 10), np.eye(2)
    noisy: dict[str, Any] = {"mixing": MIXING @ [[1, 0.6], [0, 0.8]], "noise_cov": cov}
    noisy["noise_power"] = power
    reference = ica.sinr(2, 0, **noisy)

    def shortfall(ratios: Array) -> Array:
        return np.asarray(_decibels(reference.mmse / ratios).mean(axis=-1))

    def draw(
        axes: Axes, label: str, line: Array, dots: list[float], sources: Callable[..., Sources]
    ) -> None:
        predicted = [shortfall(ica.sinr(*sources(x), **noisy).ica) for x in line]
        (curve,) = axes.plot(line, predicted, label=label)
        for x in dots:
            s = _sources(sources(x), LONG_RECORD, rng)
            data = noisy["mixing"] @ s + samplers.noise(power * cov, 0 * cov, s.shape[1], rng)
            W = _ordered(ica.estimate_demixing(data, *sources(x)), noisy["mixing"])
            measured = shortfall(samplers.sinr(W, noisy["mixing"], power * cov))
            axes.plot(x, measured, "o", markersize=4, color=curve.get_color())

    for gammas in ((0, 0), (0.3, 0.6)):
        line, dots = np.geomspace(0.4, 6, 60), [0.5, 0.7, 2, 4]
        dots += [1] * (gammas[0] != gammas[1])
        draw(by_shape, f"γ = {gammas[0]}, {gammas[1]}", line, dots, lambda c, g=gammas: ((c, c), g))
    for c in (0.5, 1.5, 4):
        line, dots = np.linspace(0, 0.85, 40), [0.2, 0.5, 0.8]
        draw(by_noncircularity, f"c = {c}", line, dots, lambda g, c=c: ((c, c), (g, g / 2)))
    for axes in (by_shape, by_noncircularity):
        axes.axhline(shortfall(reference.inverse), color="grey", linestyle="--", label="$A^{-1}$")
    by_shape.set(ylabel="SINR below linear MMSE (dB)", ylim=(0, None))
    by_noncircularity.set(xlabel="noncircularity γ of source 1; source 2 has γ/2")
    _finish(by_shape, by_noncircularity)
    return (
        f"How far ICA's SINR lies below that of linear MMSE, which is"
        f" {_decibels(reference.mmse).mean():.1f} dB, for two sources in white noise at"
        f" σ² = -{SNR_DB} dB. Lines use the first-order bias (3.100); dots are maximum-likelihood"
        f" ICA on {LONG_RECORD:,} samples, with its sampling error and the higher orders."
        " The inverse of the mixing matrix is dashed."
    )


def _sources(sources: Sources, samples: int, rng: np.random.Generator) -> Array:
    pairs = zip(*sources, strict=True)
    return np.array([samplers.complex_ggd(c, gamma, samples, rng) for c, gamma in pairs])


def _ordered(W: Array, mixing: Array) -> Array:
    """Swap the outputs if they came out swapped, as they may for sources that are alike."""
    G = abs(W @ mixing)
    return W if G[0, 0] * G[1, 1] >= G[0, 1] * G[1, 0] else W[::-1]


def _simulated_leaks(sources: Sources, rng: np.random.Generator) -> Array:
    data = np.array([MIXING @ _sources(sources, SAMPLES, rng) for _ in range(TRIALS)])
    estimates = ica.estimate_demixing(data, *sources)
    return np.array([_leak(abs(_ordered(W, MIXING) @ MIXING) ** 2) for W in estimates])


def _leak(matrix: Array) -> float:
    return float(matrix[0, 1] + matrix[1, 0]) / 2


def _decibels(ratio: ArrayLike) -> Array:
    return np.asarray(10 * np.log10(ratio))


def _finish(by_shape: Axes, by_noncircularity: Axes) -> None:
    by_shape.set(xlabel="shape c of both sources", xscale="log")
    by_shape.set_xticks([0.5, 1, 2, 4], ["0.5", "1", "2", "4"])
    by_shape.minorticks_off()
    for axes in (by_shape, by_noncircularity):
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
