"""The abstract's claim that the SINR of ICA is close to that of linear MMSE estimation."""

from typing import Any

import numpy as np

from mdlsym import ica
from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.symbolic import from_sympy
from mdlsym_derivations.ica import bias, sinr
from mdlsym_verify.ica import example
from mdlsym_verify.judging import against, approximation

_NOISY: dict[str, Any] = {"mixing": example.A, "noise_cov": np.eye(2), "noise_power": 0.01}


def judge_sinr(reading: Reading) -> Verdict:
    """Compare the leading terms of the two derived series, and measure what the next ones do."""
    series = sinr.expansion().expr
    best = series.subs({bias.C("i", j): sinr.mmse(j).expr for j in "jk"})
    scope, table = reading.scope, {}
    for name, expr in (("S_ICA", series), ("S_MMSE", best)):
        leading = expr.coeff(sinr.power, -1) / bias.sigma**2
        table[build.symbol(name)], scope = from_sympy(leading, scope)
    exact = Reading(build.make("eq", *reading.tree.args), scope)
    return approximation(against(exact, table, sinr.loss().steps), _measure)


def _measure() -> tuple[str, str]:
    shapes = np.array([0.3, 0.5, 2, 4])[:, None, None]
    wide = ica.sinr(shapes, np.array([[0, 0], [0.3, 0.3], [0.2, 0.7]]), **_NOISY)
    near = ica.sinr(1, [0.5, 0.6], **_NOISY)
    error = (
        "On an example at 20 dB, with c = 0.3, 0.5, 2 or 4 and gamma up to 0.7, ICA loses at most"
        f" {_worst(wide.mmse / wide.ica):.2f} dB."
    )
    caveat = (
        "Near sources that cannot be identified, ICA can be worse than inv(A)."
        " For Gaussian sources with gamma = 0.5 and 0.6, the first-order bias loses"
        f" {_worst(near.mmse / near.ica):.2f} dB, and inv(A)"
        f" {_worst(near.mmse / near.inverse):.2f} dB."
    )
    return error, caveat


def _worst(ratios: Any) -> float:
    return float(10 * np.log10(ratios.max()))


CLAIMS = [
    Claim(
        "SINR close to MMSE",
        r"S_{\text{ICA}} \approx S_{\text{MMSE}}",
        (r"S_{\text{ICA}} > 0", r"S_{\text{MMSE}} > 0"),
        judge_sinr,
    )
]
