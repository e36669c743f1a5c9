"""The source model: an elliptical density, given up to its scale and its normalisation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
    positives: tuple[Any, ...] = ()

    @property
    def kernel(self) -> Any:
        """The density of ``s``, up to a constant factor."""
        return self.generator(alpha * Q)

    @property
    def log_kernel(self) -> Any:
        q = sp.Dummy(positive=True)
        return sp.expand_log(sp.log(self.generator(q))).xreplace({q: alpha * Q})

    @cached_property
    def law(self) -> densities.Density:
        return elliptical.elliptical(lambda q: self.generator(alpha * q), gamma, *self.positives)

    def tidy(self, expr: Any) -> Any:
        return gathered(expr, Premises((1 - gamma, *self.positives)))


GGD = Family(lambda q: sp.exp(-(q**c)))
