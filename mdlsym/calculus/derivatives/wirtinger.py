"""Wirtinger derivatives and Taylor polynomials of scalar SymPy expressions."""

from collections.abc import Callable

import sympy as sp

# The differentials of the functions that are not holomorphic, from w, dw and d(w*).
_DIFFERENTIALS: dict[sp.FunctionClass, Callable[[sp.Expr, sp.Expr, sp.Expr], sp.Expr]] = {
    sp.conjugate: lambda w, d, bar: bar,
    sp.re: lambda w, d, bar: (d + bar) / 2,
    sp.im: lambda w, d, bar: (d - bar) / (2 * sp.I),
    sp.Abs: lambda w, d, bar: (w.conjugate() * d + w * bar) / (2 * sp.Abs(w)),
    sp.arg: lambda w, d, bar: (d / w - bar / w.conjugate()) / (2 * sp.I),
    sp.sign: lambda w, d, bar: sp.sign(w) * (d / w - bar / w.conjugate()) / 2,
}


def derivative(expr: sp.Expr, z: sp.Symbol, *, conjugate: bool = False) -> sp.Expr:
    """Differentiate by the complex symbol ``z``, or by its conjugate."""
    parts = [part for part in sp.ordered(expr.atoms(*_DIFFERENTIALS)) if part.has(z)]
    names = {part: sp.Dummy() for part in (*parts, z)}
    holomorphic = expr.xreplace(names)
    total = sp.S.Zero if conjugate else holomorphic.diff(names[z])
    for part in parts:
        (w,) = part.args
        d = derivative(w, z, conjugate=conjugate)
        bar = derivative(w, z, conjugate=not conjugate).conjugate()
        total += holomorphic.diff(names[part]) * _DIFFERENTIALS[type(part)](w, d, bar)
    return total.xreplace({name: part for part, name in names.items()})


def partial(expr: sp.Expr, z: sp.Symbol, plain: int, mirrored: int) -> sp.Expr:
    """Differentiate ``plain`` times by ``z`` and ``mirrored`` times by its conjugate."""
    for conjugate in [False] * plain + [True] * mirrored:
        expr = derivative(expr, z, conjugate=conjugate)
    return expr


def taylor(partials: Callable[[int, int], sp.Expr], step: sp.Expr, degree: int) -> sp.Expr:
    """Expand f(z + step) about z.

    ``partials(m, n)`` is f at z, differentiated m times by z and n times by its conjugate.
    """
    return sp.Add(
        *(
            partials(m, n) * step**m * step.conjugate() ** n / (sp.factorial(m) * sp.factorial(n))
            for m in range(degree + 1)
            for n in range(degree + 1 - m)
        )
    )
