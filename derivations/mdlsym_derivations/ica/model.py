"""The source model: an elliptical density, given up to its scale and its normalisation."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises
from mdlsym.calculus.integrals import densities
from mdlsym.calculus.integrals.moment_rules import gathered
from mdlsym.calculus.moments import elliptical

s = sp.Symbol("s", complex=True)
c, alpha = sp.symbols("c alpha", positive=True)
gamma = sp.Symbol("gamma", nonnegative=True)
Q = sp.re(s) ** 2 / (1 + gamma) + sp.im(s) ** 2 / (1 - gamma)

DOMAIN = ("c > 0", "0 <= gamma < 1")


@dataclass(frozen=True)
class Family:
    """Densities proportional to ``generator(alpha * Q)``, where ``positives`` are positive."""

    generator: elliptical.Generator
    positives: tuple[sp.Expr, ...] = ()

    @property
    def kernel(self) -> sp.Expr:
        """The density of ``s``, up to a constant factor."""
        return self.generator(alpha * Q)

    @property
    def log_kernel(self) -> sp.Expr:
        q = sp.Dummy(positive=True)
        return sp.expand_log(sp.log(self.generator(q))).xreplace({q: alpha * Q})

    @cached_property
    def law(self) -> densities.Density:
        return elliptical.elliptical(lambda q: self.generator(alpha * q), gamma, *self.positives)

    def tidy(self, expr: sp.Expr) -> sp.Expr:
        return gathered(expr, Premises((1 - gamma, *self.positives)))


GGD = Family(lambda q: sp.exp(-(q**c)))
