"""Lemma 1 and its proof: (8), (9) and (48) to (50)."""

from dataclasses import replace

from mdlsym.checks import decide
from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.tree import Node, contains
from mdlsym_derivations.mdl.lemma import bilinear_covariance, model
from mdlsym_verify.judging import Judge, against, read, rewrite

COVARIANCE = (
    r"\textrm{Cov}(\boldsymbol{\alpha}^{\textrm{H}}\hat{\boldsymbol{R}}\,\boldsymbol{\beta}\,,"
    r"\boldsymbol{\gamma}^{\textrm{H}}\hat{\boldsymbol{R}}\,\boldsymbol{\zeta})"
)
CENTRAL_TERM = (
    r"n^{-1}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{\Sigma}\,\boldsymbol{\gamma})"
    r"(\boldsymbol{\zeta}^{\textrm{H}}\boldsymbol{\Sigma}\,\boldsymbol{\beta})"
)
SAMPLE = r"\hat{R} := n^{-1} Y Y^H"
PROOF = (*model(), SAMPLE, f"c := {COVARIANCE}", "X in C^{L x n}", r"X ~ CN(0, \Sigma)")


def by_wick(*, central: bool = False) -> Judge:
    def judge(reading: Reading) -> Verdict:
        derived = bilinear_covariance(central=central)
        table = {read(COVARIANCE, reading.scope): derived.tree}
        printed = Reading(rewrite(reading.tree, _as_printed), reading.scope)
        verdict = against(printed, table, derived.steps)
        if verdict.status != "proved" or contains(
            build.substitute(printed.tree, table), "covariance"
        ):
            return verdict
        # Decide again with the covariance as printed, so that simulation checks the derivation.
        return replace(decide(printed), steps=derived.steps)

    return judge


def _as_printed(node: Node) -> Node | None:
    """Drop the name c that (9) gives to its left side, and read diag(x) in (50) as x I."""
    if node.op == "and" and node.args[0].op == "define":
        return node.args[1]
    if node.op == "diag" and not node.shape:
        return node.args[0]
    return None


def second_term(reading: Reading) -> Verdict:
    return against(Reading(rewrite(reading.tree, _as_printed), reading.scope), {})


def terms_of_one_order(reading: Reading) -> Verdict:
    """With mu mu^H = n M, n times the covariance must be free of n."""
    derived = bilinear_covariance()
    scaled = {read(r"\mu", reading.scope): read(r"\sqrt{n} B", reading.scope)}
    table = {build.symbol("c"): build.substitute(derived.tree, scaled)}
    return against(reading, table, derived.steps)


CLAIMS = (
    Claim("8", f"{COVARIANCE}={CENTRAL_TERM}.", (*model(mean="0"), SAMPLE), by_wick(central=True)),
    Claim(
        "9",
        rf"c\triangleq{COVARIANCE}={CENTRAL_TERM}"
        r"{+}\>n^{-2}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{\mu\mu}^{\textrm{H}}\,"
        r"\boldsymbol{\gamma})(\boldsymbol{\zeta}^{\textrm{H}}\boldsymbol{\Sigma}\,"
        r"\boldsymbol{\beta})"
        r"+\>n^{-2}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{\Sigma}\,\boldsymbol{\gamma})"
        r"(\boldsymbol{\zeta}^{\textrm{H}}\boldsymbol{\mu\mu}^{\textrm{H}}\,\boldsymbol{\beta})",
        (*model(), SAMPLE),
        by_wick(),
    ),
    Claim(
        "48",
        r"n^{2}c=\textrm{Cov}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{XX}^{\textrm{H}}"
        r"\boldsymbol{\beta}+\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{\mu X}^{\textrm{H}}"
        r"\boldsymbol{\beta}+\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{X\mu}^{\textrm{H}}"
        r"\boldsymbol{\beta}"
        r",\boldsymbol{\gamma}^{\textrm{H}}\boldsymbol{XX}^{\textrm{H}}\boldsymbol{\zeta}"
        r"+\boldsymbol{\gamma}^{\textrm{H}}\boldsymbol{\mu X}^{\textrm{H}}\boldsymbol{\zeta}"
        r"+\boldsymbol{\gamma}^{\textrm{H}}\boldsymbol{X\mu}^{\textrm{H}}\boldsymbol{\zeta}).",
        PROOF,
        by_wick(),
    ),
    Claim(
        "49",
        r"n^{2}c=\textrm{Cov}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{XX}^{\textrm{H}}"
        r"\boldsymbol{\beta}\,,\boldsymbol{\gamma}^{\textrm{H}}\boldsymbol{XX}^{\textrm{H}}"
        r"\boldsymbol{\zeta})"
        r"+\>\textrm{Cov}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{\mu X}^{\textrm{H}}"
        r"\boldsymbol{\beta}\,,\boldsymbol{\gamma}^{\textrm{H}}\boldsymbol{\mu X}^{\textrm{H}}"
        r"\boldsymbol{\zeta})"
        r"+\>\textrm{Cov}(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{X\mu}^{\textrm{H}}"
        r"\boldsymbol{\beta}\,,\boldsymbol{\gamma}^{\textrm{H}}\boldsymbol{X\mu}^{\textrm{H}}"
        r"\boldsymbol{\zeta}).",
        PROOF,
        by_wick(),
    ),
    Claim(
        "50",
        r"\boldsymbol{\alpha}^{\textrm{H}}\!\boldsymbol{\mu}\,E(\boldsymbol{X}^{\textrm{H}}"
        r"\boldsymbol{\beta\,\zeta}^{\textrm{H}}\boldsymbol{X})\,\boldsymbol{\mu}^{\textrm{H}}"
        r"\boldsymbol{\gamma}="
        r"\boldsymbol{\alpha}^{\textrm{H}}\!\boldsymbol{\mu}\,\textrm{diag}("
        r"E(\boldsymbol{x}_{i}^{\textrm{H}}\boldsymbol{\beta\,\zeta}^{\textrm{H}}"
        r"\boldsymbol{x}_{i}))\,\boldsymbol{\mu}^{\textrm{H}}\boldsymbol{\gamma}="
        r"(\boldsymbol{\alpha}^{\textrm{H}}\boldsymbol{\mu\mu}^{\textrm{H}}\,\boldsymbol{\gamma})"
        r"(\boldsymbol{\zeta}^{\textrm{H}}\boldsymbol{\Sigma}\,\boldsymbol{\beta}).",
        (*PROOF, "x_i in C^L", r"x_i ~ CN(0, \Sigma)"),
        second_term,
    ),
    Claim(
        "lemma-terms-of-order-1/n",
        r"n c=(\alpha^H \Sigma \gamma)(\zeta^H \Sigma \beta)"
        r"+(\alpha^H B B^H \gamma)(\zeta^H \Sigma \beta)"
        r"+(\alpha^H \Sigma \gamma)(\zeta^H B B^H \beta)",
        (*model(), "B in C^{L x n}", "c in C"),
        terms_of_one_order,
    ),
    Claim(
        "signal-part-of-R",
        r"\boldsymbol{\mu\mu}^{\textrm{H}}=n(\boldsymbol{R}-\sigma^{2}\boldsymbol{I})",
        (
            *(r"\sigma > 0", r"\mu in C^{L x n}", "X in C^{L x n}"),
            *(r"X ~ CN(\mu, \sigma^2 I)", "R := n^{-1} E(X X^H)"),
        ),
    ),
)
