"""The paper's figures, from our own code. Each draws itself and returns its caption."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsym import mdl, rmt
from mdlsym.arguments import Floats
from mdlsym.mdl.paper import paper_miss_probability
from mdlsym.mdl.plot import draw
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.mdl.earlier import gaussian_miss_probability, unbiased_miss_probability
from mdlsym_verify.mdl.experiments import Experiment, Predictor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TRIALS = 50_000
OURS = "mdlsym"
ANALYSES: dict[str, Predictor] = {
    "the paper": paper_miss_probability,
    "its reference [3]": unbiased_miss_probability,
    "its reference [8]": gaussian_miss_probability,
}


def noise_densities(figure: Figure) -> str:
    """Draw Fig. 1."""
    sensors, trials, gaps = 64, 150, []
    for axes, gamma in zip(figure.subplots(1, 2, sharey=True), (1, 4), strict=True):
        law, rng = rmt.marchenko_pastur(1 / gamma), experiments.generator("Fig. 1", gamma)
        drawn = np.sort(
            samplers.sample_eigenvalues(rng, np.ones(sensors), gamma * sensors, trials), None
        )
        axes.hist(drawn, np.linspace(0, 4.2, 57), density=True, color="0.8", label="simulation")
        x = np.linspace(0.002, 4.2, 800)
        axes.plot(x, law.pdf(x), label="density (14)")
        axes.set(title=f"γ = n / L = {gamma}", xlabel="noise eigenvalue", ylim=(0, 1.3))
        gaps.append(np.abs(law.cdf(drawn) - np.linspace(0, 1, len(drawn))).max())
    figure.axes[0].set_ylabel("density")
    figure.axes[1].legend(frameon=False)
    return (
        f"Fig. 1. The Marchenko–Pastur density, and the eigenvalues of {trials} noise samples on "
        f"{sensors} sensors. The distribution functions differ by at most {gaps[0]:.4f} at γ = 1 "
        f"and {gaps[1]:.4f} at γ = 4."
    )


def miss_curves(number: int, figure: Figure) -> str:
    """Draw one of Figs. 2 to 7."""
    setting = experiments.FIGURES[number]
    low, high = setting.snr_db(0.97), setting.snr_db(1e-3)
    snr = np.arange(np.floor(2 * low) - 1, np.ceil(2 * high) + 0.1, 0.8) / 2
    grid = np.linspace(low - 2, high + 1, 140)
    curves = _curves(setting, np.linspace(grid[0], snr[-1] + 0.3, 36), grid, ANALYSES)
    run = _simulate(setting, snr)
    simulations = {"simulation": (snr, run)}
    if number == 2:
        simulations["deterministic sources"] = snr, _simulate(setting, snr, "deterministic")
    draw(figure, _title(setting), curves, simulations, floor=1e-4)
    errors = " ".join(_errors(setting, snr, run, level) for level in (0.5, 0.01))
    return (
        f"Fig. {number}. The miss probability; {TRIALS:,} trials a point, with 95% intervals. "
        f"A positive error means that a curve lies to the right of the simulation. {errors}"
    )


def low_snr(figure: Figure) -> str:
    """Draw Fig. 2 again, further to the left."""
    setting = experiments.FIGURES[2]
    snr, grid = np.arange(-26.0, 1, 2), np.linspace(-26, 0, 261)
    analyses = {"the paper": ANALYSES["the paper"]}
    curves, run = _curves(setting, grid[::5], grid, analyses), _simulate(setting, snr)
    draw(figure, _title(setting), curves, {"simulation": (snr, run)}, floor=1e-4)
    collapsed = grid[(curves["the paper"][1] < 0.5) & (grid < setting.snr_db(0.9))]
    inside = (snr >= collapsed.min()) & (snr <= collapsed.max())
    for axes in figure.axes:
        axes.axvspan(collapsed.min(), collapsed.max(), color="C1", alpha=0.1, linewidth=0)
    return (
        f"Fig. 2 continued to low SNR. From {collapsed.min():.1f} to {collapsed.max():.1f} dB "
        f"(shaded) the printed formula is below one half, and falls to "
        f"{curves['the paper'][1][grid <= collapsed.max()].min():.2g}, although MDL misses in "
        f"{run.misses[inside].sum():,} of the {TRIALS * inside.sum():,} trials there. The "
        "bias in (41) has a pole where the source's eigenvalue meets the noise power."
    )


def _title(setting: Experiment) -> str:
    directions = ", ".join(f"{doa:g}°" for doa in setting.doas_deg)
    return f"L = {setting.sensors}, n = {setting.snapshots}, directions {directions}"


def _sizes(setting: Experiment) -> dict[str, Any]:
    return {"sensors": setting.sensors, "snapshots": setting.snapshots}


def _signal(setting: Experiment, snr: Floats) -> Floats:
    return mdl.signal_eigenvalues(setting.sensors, setting.doas_deg, snr)


def _simulate(setting: Experiment, snr: Floats, model: str = "stochastic") -> mdl.Simulation:
    signal, sizes = _signal(setting, snr), _sizes(setting)
    return mdl.simulate(signal, **sizes, trials=TRIALS, model=model, seed=0, progress=False)


def _curves(
    setting: Experiment, coarse: Floats, fine: Floats, analyses: dict[str, Predictor]
) -> dict[str, tuple[Floats, Floats]]:
    curves = {OURS: (coarse, mdl.miss_probability(_signal(setting, coarse), **_sizes(setting)))}
    for name, predictor in analyses.items():
        curves[name] = fine, predictor(_signal(setting, fine), setting.sensors, setting.snapshots)
    return curves


def _errors(setting: Experiment, snr: Floats, run: mdl.Simulation, level: float) -> str:
    """Each curve's horizontal distance from the simulated point nearest to a level."""
    point = np.argmin(np.abs(np.log(np.maximum(run.miss_rate, 1e-9) / level)))
    rate, low, high = (float(values[point]) for values in (run.miss_rate, *run.miss_interval()))
    reached = {OURS: mdl.required_snr_db(rate, doas_deg=setting.doas_deg, **_sizes(setting))}
    reached |= {name: np.array(setting.snr_db(rate, each)) for name, each in ANALYSES.items()}
    listed = ", ".join(f"{name} {value - snr[point]:+z.2f}" for name, value in reached.items())
    doubt = (setting.snr_db(low) - setting.snr_db(high)) / 2
    return f"Errors in dB at a rate of {rate:.2g}, to within {doubt:.2f}: {listed}."


FIGURES: tuple[Callable[[Figure], str], ...] = (
    noise_densities,
    *(partial(miss_curves, number) for number in experiments.FIGURES),
    low_snr,
)
