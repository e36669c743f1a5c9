"""Draw error probabilities against the SNR, or another setting."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from mdlsym.arguments import Floats
from mdlsym.mdl.simulation import Simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = tuple(zip("os^Dv<", ["black", "white"] * 3, strict=True))


def draw(
    figure: "Figure",
    title: str,
    curves: Mapping[str, tuple[Floats, Floats]],
    simulations: Mapping[str, tuple[Floats, Simulation]],
    *,
    floor: float = 1e-8,
    across: str = "SNR (dB)",
) -> None:
    """Draw predictions as lines, and simulated miss rates as points with 95% intervals.

    Each entry maps a label to values of the setting ``across`` and the results at them. The left
    panel is linear; the right one is logarithmic, and reaches no lower than ``floor``.
    """
    linear, logarithmic = figure.subplots(1, 2, sharex=True)
    shown = [np.ones(1)]
    for axes in (linear, logarithmic):
        for index, (label, (snr, values)) in enumerate(curves.items()):
            order, style = np.argsort(snr), _LINES[index % len(_LINES)]
            marker = "x" if len(snr) == 1 else ""
            axes.plot(snr[order], values[order], linestyle=style, marker=marker, label=label)
            shown.append(values)
        for index, (label, (snr, run)) in enumerate(simulations.items()):
            marker, face = _MARKERS[index % len(_MARKERS)]
            bars = np.abs(np.array(run.miss_interval()) - run.miss_rate)
            seen = (run.misses > 0) | (axes is linear)
            axes.errorbar(
                snr[seen],
                run.miss_rate[seen],
                bars[:, seen],
                fmt=marker,
                color="black",
                markerfacecolor=face,
                markersize=3.5,
                capsize=2,
                linewidth=0.8,
                label=label,
            )
            shown.append(run.miss_rate)
        axes.set_xlabel(across)
        axes.grid(alpha=0.3)
    values = np.concatenate(shown)
    linear.set(ylabel="probability", ylim=(-0.03, 1.03))
    logarithmic.set_ylim(max(floor, min(values[values > 0].min() / 2, 0.05)), 1.5)
    logarithmic.set_yscale("log", nonpositive="mask")
    figure.set_layout_engine("constrained")
    figure.legend(
        *linear.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.suptitle(title)
