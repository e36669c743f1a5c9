"""Lemma 1 and its central case, (8) and (9), by Wick's theorem in symbolic L and n."""

from functools import cache

from mdlsym.calculus import Derivation, resolve
from mdlsym.latex import read_formula, read_scope

QUESTION = r"\mathrm{Cov}(\alpha^H Y Y^H \beta / n, \gamma^H Y Y^H \zeta / n)"


def model(field: str = "complex", mean: str = r"\mu") -> tuple[str, ...]:
    """The n columns of Y are independent Gaussians, with covariance Sigma and means mu."""
    space, law, kind = ("C", "CN", "hermitian") if field == "complex" else ("R", "N", "symmetric")
    return (
        rf"\Sigma in {space}^{{L x L}} {kind} positive definite",
        rf"\mu in {space}^{{L x n}}",
        f"Y in {space}^{{L x n}}",
        rf"Y ~ {law}({mean}, \Sigma)",
        *(rf"\{name} in {space}^L" for name in ("alpha", "beta", "gamma", "zeta")),
    )


@cache
def bilinear_covariance(field: str = "complex", *, central: bool = False) -> Derivation:
    """Derive the covariance of two bilinear forms in the sample covariance Y Y^H / n."""
    reading = read_formula(QUESTION, read_scope(model(field, "0" if central else r"\mu")))
    return resolve(reading.tree, reading.scope)
