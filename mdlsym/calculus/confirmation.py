"""Let SymPy propose an integral or a sum, and confirm it by arithmetic that shares nothing with it.

This is evidence and no proof, so a derivation that uses it is not ``exact``.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from random import Random

import sympy as sp
from flint import acb, ctx

from mdlsym.budget import MILLION, within
from mdlsym.catalogue.values import Divergent, Undefined, Unknown, magnitude
from mdlsym.claims import SEED
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import Node
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler import Reach, Sampler

_STEPS_TO_PROPOSE, _STEPS_TO_CONFIRM = 5 * MILLION, 4 * MILLION
_POINTS, _BITS, _TOLERANCE = 8, 48, 1e-9


def asked_of_sympy(steps: int, request: partial[sp.Expr]) -> sp.Expr | None:
    """Call one of SymPy's own functions, or return None if it fails or runs out of steps.

    It raises errors of every kind when a request is beyond it. No code of ours runs inside.
    """
    with suppress(Exception):
        return within(steps, request)
    return None


def proposed(binder: sp.Integral | sp.Sum, bounds: Sequence[sp.Rel]) -> sp.Expr:
    """Return the value of an ``Integral`` or a ``Sum``, confirmed within the bounds."""
    value = asked_of_sympy(_STEPS_TO_PROPOSE, partial(binder.doit, deep=False))
    value = None if value is None else asked_of_sympy(MILLION, partial(sp.gammasimp, value))
    if value is not None and not value.has(sp.Integral, sp.Sum, sp.oo, -sp.oo, sp.zoo, sp.nan):
        value = value.replace(sp.exp_polar, sp.exp).replace(sp.harmonic, _harmonic)
        with suppress(InputError, Unknown):
            confirm = partial(_is_confirmed, *_as_equation(binder, value, bounds))
            if within(_STEPS_TO_CONFIRM, confirm, count_calls=False):
                return value
    raise OutOfReach("no closed form was found that passes the numerical check")


def _harmonic(n: sp.Expr, s: sp.Expr = 1) -> sp.Expr:
    return sp.digamma(n + 1) + sp.EulerGamma if s == 1 else sp.zeta(s) - sp.zeta(s, n + 1)


def _as_equation(
    binder: sp.Integral | sp.Sum, value: sp.Expr, bounds: Sequence[sp.Rel]
) -> tuple[Node, Scope]:
    left, scope = from_sympy(binder)
    right, scope = from_sympy(value, scope)
    for bound in (bound for bound in bounds if bound is not sp.true):
        constraint, scope = from_sympy(bound, scope)
        scope = scope.given(constraint)
    return make("eq", left, right), scope


def _is_confirmed(equation: Node, scope: Scope) -> bool:
    """Tell whether the sides agree at most points, and differ at none."""
    sampler = Sampler(scope, equation, Reach(decades=1, count=8), Random(SEED))
    drawn = filter(None, map(sampler.draw, islice(cycle((1, 1, 2)), 10 * _POINTS)))
    points = list(islice(drawn, _POINTS if scope.variables else 1))
    sides, agreed = [compile_tree(side, scope) for side in equation.args], 0
    for point in points:
        try:
            with ctx.workprec(4 * _BITS):
                found, expected = (acb(side(point, _BITS)) for side in sides)
        except Divergent:
            return False
        except (Unknown, Undefined):  # the caller excludes the zeros of the value's divisors
            continue
        gap, allowed = abs(found - expected), (magnitude(expected) + 1e-3) * _TOLERANCE
        if gap > allowed:
            return False
        agreed += gap < allowed
    return bool(2 * agreed > len(points))
