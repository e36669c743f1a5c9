"""Write a standalone mpmath program that shows a refutation."""

import re
from collections.abc import Mapping
from contextlib import suppress

import sympy as sp
from sympy import Float

from mdlsym.catalogue.values import Unknown
from mdlsym.checks.search.remainders import remainder_ratio
from mdlsym.checks.search.script_writer import HELPERS, Writer
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import MOMENTS, Node, contains, walk

_SHOW = """
def show(sides, digits, how=""):
    for name, side in sides.items():
        try:
            value = mp.nstr(side(), digits)
        except (ArithmeticError, ValueError) as error:
            value = f"no value ({error!r})"
        print(f"{name}{how} =", value)

"""
_ON_THE_WAY = """for reach in (10, 101, 1000, 1001):
    show(SIDES, 40, f", going as far as {reach}")
"""
_SIMULATE = """mp.dps = 20
for trials in (500, 4000):
    show(SIMULATED, 4, f", from {trials} trials")
"""


def reproduction(
    claimed: Node, evaluated: Node | None, scope: Scope, witness: Mapping[str, sp.Basic]
) -> str:
    """Return the program, or nothing if it could show nothing.

    ``evaluated`` is the claim with its moments in closed form or as integrals. The program also
    simulates them, so that it does not rest on our calculus. Where something runs to a limit, it
    prints the values on the way, since an accelerated sum would hide a divergence. Names from the
    user's text appear only as quoted keys.
    """
    tables, calls = "", ""
    if evaluated and not contains(evaluated, *MOMENTS):
        with suppress(Unknown):
            tables = _table("SIDES", evaluated, scope)
            calls = _ON_THE_WAY if "reach" in tables else "show(SIDES, 40)\n"
    digits = 50 if "integral(" in tables else 120
    if contains(claimed, *MOMENTS):
        with suppress(Unknown):
            simulated = _table("SIMULATED", claimed, scope)
            needed = set(re.findall(r"AT\['(.*?)'\]", simulated))
            if needed <= witness.keys() and "reach" not in simulated:
                tables, calls = tables + simulated, calls + _SIMULATE
    if not tables:
        return ""
    helpers = ""
    for name, body in reversed(HELPERS.items()):
        if re.search(rf"(?<![.\w]){name}\(", tables + helpers):
            helpers = f"{name} = lambda {body}\n{helpers}"
    imports = "import random\n\n" * ("random." in helpers) + "from mpmath import mp"
    point = "".join(f"    {name!r}: {_literal(value)},\n" for name, value in witness.items())
    return (
        f'"""Evaluate a refuted claim at its witness. Needs only mpmath."""\n\n{imports}\n\n'
        f"mp.dps = {digits}\n{helpers}\nAT = {{\n{point}}}\n{tables}\n{_SHOW}\n{calls}"
    )


def _table(title: str, relation: Node, scope: Scope) -> str:
    if tail := next((node for node in walk(relation) if node.op == "order"), None):
        limit = build.make("limit", remainder_ratio(relation), *tail.args[1:], value=tail.value)
        sides = {"remainder / gauge": limit}
    else:
        sides = dict(zip(("left", "right"), relation.args, strict=True))
    if relation.op.startswith("succ"):
        least = build.make("eigenvalue", build.sub(*relation.args), value="min")
        sides["least eigenvalue of left - right"] = least
    rows = (f"    {name!r}: lambda: {Writer(scope)(side, {})},\n" for name, side in sides.items())
    return f"{title} = {{\n{''.join(rows)}}}\n"


def _literal(value: sp.Basic) -> str:
    if value.is_Matrix:
        rows = (f"[{', '.join(map(_literal, row))}]" for row in value.tolist())
        return f"mp.matrix([{', '.join(rows)}])"
    real, imaginary = value.as_real_imag()
    if value.has(Float):
        return (
            f"mp.mpc({str(real.evalf(100))!r}, {str(imaginary.evalf(100))!r})"
            if imaginary
            else f"mp.mpf({str(real)!r})"
        )
    if not (real.is_Rational and imaginary.is_Rational):
        return Writer(Scope())(from_sympy(value)[0], {})
    if imaginary:
        return f"mp.mpc({_literal(real)}, {_literal(imaginary)})"
    return f"mp.mpf({real.p})" if real.q == 1 else f"(mp.mpf({real.p}) / {real.q})"
