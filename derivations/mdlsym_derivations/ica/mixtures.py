"""The bound, the bias and the SINR loss for sources of a given family, ready to evaluate.

Near Gaussian sources, the denominators are differences of nearly equal numbers. In terms of each
source's excess e = kappa (1 - gamma^2) - 1, which is 0 only for a Gaussian, they are sums of
positive terms instead.
"""

from functools import cache

import sympy as sp

from mdlsym.codegen import ClosedForm
from mdlsym_derivations.ica import bias, fisher, sinr
from mdlsym_derivations.ica.model import GGD, Family, gamma
from mdlsym_derivations.ica.moments import CURVATURES, INTEGRANDS, moment
from mdlsym_derivations.ica.sources import SourceMoments

e = sp.Symbol("e", nonnegative=True)


@cache
def excess(family: Family = GGD) -> sp.Expr:
    return family.tidy(moment("kappa", family).expr * (1 - gamma**2)) - 1


def _own(symbol: sp.Symbol, index: str) -> sp.Expr:
    return sp.Symbol(f"{symbol.name}_{index}", **symbol.assumptions0)


def specialised(expr: sp.Expr, *noise: sp.Expr, family: Family = GGD) -> sp.Expr:
    """Put in the family's moments, with symbols such as c_i, gamma_i and e_i for source i."""
    table = {}
    for index in "ij":
        for name in INTEGRANDS | CURVATURES:
            symbol = SourceMoments(index).moment(name)
            if expr.has(symbol):
                value = moment(name, family).expr
                if value.has(sp.gamma):
                    value = family.tidy(value / (excess(family) + 1)) * (e + 1)
                table[symbol] = value.xreplace({x: _own(x, index) for x in value.free_symbols})
    fraction = sp.factor(expr.xreplace(table))
    return sp.Mul(*(_arranged(base, *noise) ** n for base, n in fraction.as_powers_dict().items()))


def _arranged(polynomial: sp.Expr, *noise: sp.Expr) -> sp.Expr:
    """Collect by the noise's entries and then by the excesses, and factor each coefficient."""
    if noise:
        return sp.collect(polynomial, noise, _arranged)
    excesses = [_own(e, "i"), _own(e, "j")]
    if not polynomial.has(*excesses):
        return sp.factor(polynomial)
    terms = sp.Poly(polynomial, *excesses).terms()
    return sp.Add(*(sp.factor(a) * excesses[0] ** m * excesses[1] ** n for (m, n), a in terms))


def closed_forms() -> list[ClosedForm]:
    r, p = sp.symbols("r p", real=True)
    pair = ("e_i >= 0", "e_j >= 0", "0 <= gamma_i < 1", "0 <= gamma_j < 1")
    noncircular, samples = "0 < gamma_i < 1", "L >= 1"

    def bound(column: str, *directions: sp.Expr) -> sp.Expr:
        parts = (fisher.part_bound(("i", column, direction)) for direction in directions)
        return sp.Add(*(specialised(part.expr) for part in parts))

    def bias_of(column: str, part: sp.FunctionClass) -> sp.Expr:
        noise = {part(bias.R("i", column)): r, part(bias.Rbar("i", column)): p}
        noise.pop(0, None)
        return specialised(bias.solution("i", column, part).expr.xreplace(noise), r, p)

    x, y, u, v, w = sp.symbols("x y u v w", real=True)
    C, R = bias.C("i", "j"), bias.R("i", "j")
    entries = {sp.re(C): x, sp.im(C): y, sp.re(R): u, sp.im(R): v, bias.R("i", "i"): w}
    loss = sinr.loss().expr.replace(sp.Abs, lambda z: sp.sqrt(sp.re(z) ** 2 + sp.im(z) ** 2))
    one, i = sp.S.One, sp.I
    noise = "r and p are that part of the entries of R and Rbar."
    return [
        ClosedForm("excess", excess(), ["c > 0"], "kappa (1 - gamma^2) - 1."),
        ClosedForm("scale_bound", bound("i", one), ["c_i > 0", samples], "CRB of Re G_ii."),
        ClosedForm(
            "phase_bound", bound("i", i), ["c_i > 0", noncircular, samples], "CRB of Im G_ii."
        ),
        ClosedForm("leak_bound", bound("j", one, i), [*pair, samples], "CRB of G_ij."),
        ClosedForm(
            "demixing_share",
            fisher.demixing_share().expr,
            ["B >= 0", "u in R", "v in R"],
            "What a bound B on G_ij adds to that on W_ik, if entry jk of inv(A) is u + iv.",
        ),
        ClosedForm(
            "scale_bias",
            bias_of("i", sp.re),
            ["e_i >= 0", "0 <= gamma_i < 1", "r >= 0", "p in R"],
            f"Re C_ii of (3.99); {noise}",
        ),
        ClosedForm(
            "phase_bias",
            bias_of("i", sp.im),
            ["e_i >= 0", noncircular, "p in R"],
            "Im C_ii of (3.99); p is Im Rbar_ii.",
        ),
        *(
            ClosedForm(
                f"leak_bias_{name}",
                bias_of("j", part),
                [*pair, "r in R", "p in R"],
                f"The {name} part of C_ij in (3.100); {noise}",
            )
            for name, part in (("real", sp.re), ("imag", sp.im))
        ),
        ClosedForm(
            "sinr_loss",
            loss.xreplace(entries),
            ["x in R", "y in R", "u in R", "v in R", "w > 0"],
            "SINR lost to one interferer, for C_ij = x + iy, R_ij = u + iv and R_ii = w.",
        ),
    ]
