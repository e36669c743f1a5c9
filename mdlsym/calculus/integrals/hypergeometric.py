"""Write hypergeometric functions in simpler ones, by identities that hold for all parameters."""

from collections.abc import Sequence

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored

MOST_TERMS = 64


def hypergeometric(
    upper: Sequence[sp.Expr], lower: Sequence[sp.Expr], z: sp.Expr, premises: Premises
) -> sp.Expr:
    """Return pFq(upper; lower; z), which the caller knows to converge or to be continued."""
    upper, lower = [sp.expand(a) for a in upper], [sp.expand(b) for b in lower]
    for a in list(upper):
        if a in lower and not _ends(a):
            upper.remove(a)
            lower.remove(a)
    z = factored(sp.S(z))
    if counts := [-a for a in upper if _ends(a)]:
        return sp.Add(*(_term(upper, lower, z, k) for k in range(min(counts) + 1)))
    match upper, lower:
        case _ if z == 0:
            return sp.S.One
        case [], []:
            return sp.exp(z)
        case [a], []:
            return premises.power(factored(1 - z), -a)
        case [], [c]:
            found = _bessel(c, z, premises)
        case [a], [c]:
            found = _kummer(a, c, z, premises)
        case [a, b], [c]:
            found = _gauss(a, b, c, z, premises)
            found = _gauss(b, a, c, z, premises) if found is None else found
        case _:
            found = None
    return sp.hyper(upper, lower, z) if found is None else found


def _ends(a: sp.Expr) -> bool:
    """Tell whether an upper parameter leaves few enough terms to write out."""
    return bool(a.is_Integer and -MOST_TERMS <= a <= 0)


def _term(upper: Sequence[sp.Expr], lower: Sequence[sp.Expr], z: sp.Expr, k: int) -> sp.Expr:
    above, below = (sp.prod(a + j for a in row for j in range(k)) for row in (upper, lower))
    return above * z**k / (below * sp.factorial(k))


def _bessel(c: sp.Expr, z: sp.Expr, premises: Premises) -> sp.Expr | None:
    falls = premises.sign(z) < 0 or z.could_extract_minus_sign()
    root = sp.powdenest(sp.sqrt(-z if falls else z), force=True)  # either root will do
    if c == sp.S.Half:
        return (sp.cos if falls else sp.cosh)(2 * root)
    if c == 3 * sp.S.Half:
        return (sp.sin if falls else sp.sinh)(2 * root) / (2 * root)
    if c.is_integer or premises.sign(root) > 0:
        bessel = sp.besselj if falls else sp.besseli
        return sp.gamma(c) * root ** (1 - c) * bessel(c - 1, 2 * root)
    return None


def _kummer(a: sp.Expr, c: sp.Expr, z: sp.Expr, premises: Premises) -> sp.Expr | None:
    if _ends(sp.expand(c - a)):
        return sp.exp(z) * hypergeometric([c - a], [c], -z, premises)
    if a == 1 and (c.is_Integer or premises.sign(z) > 0) and premises.sign(c - 1) > 0:
        return (c - 1) * sp.exp(z) * z ** (1 - c) * sp.lowergamma(c - 1, z)
    return None


def _gauss(a: sp.Expr, b: sp.Expr, c: sp.Expr, z: sp.Expr, premises: Premises) -> sp.Expr | None:
    gap, rest = sp.expand(c - a - b), factored(1 - z)
    if z == 1:
        converges = premises.sign(gap) > 0 or (a.is_integer and a.is_nonpositive)
        if converges and premises.sign(c) > 0 < premises.sign(c - b):
            return sp.gamma(c) * sp.gamma(gap) / (sp.gamma(c - a) * sp.gamma(c - b))
        return None
    if premises.sign(rest) <= 0:
        return None
    if _ends(sp.expand(c - a)):
        return premises.power(rest, gap) * hypergeometric([c - a, c - b], [c], z, premises)
    if a.is_Integer and c.is_Integer and 0 < a < c <= MOST_TERMS:
        return _by_euler_integral(a, b, c, z, premises)
    if sp.expand(b - a) == sp.S.Half and sp.expand(c - 2 * a) in (0, 1):
        root = premises.power(rest, sp.S.Half)
        return (2 / (1 + root)) ** (c - 1) / root ** (1 + 2 * a - c)
    return None


def _by_euler_integral(
    a: sp.Expr, b: sp.Expr, c: sp.Expr, z: sp.Expr, premises: Premises
) -> sp.Expr | None:
    """Integrate t^(a-1) (1-t)^(c-a-1) (1-zt)^-b over (0, 1), in powers of u = 1 - zt."""
    u, rest = sp.Dummy(), factored(1 - z)
    polynomial = sp.Poly((1 - u) ** (a - 1) * (u - rest) ** (c - a - 1), u)
    total = sp.S.Zero
    for (k,), coefficient in polynomial.terms():
        degree = k + 1 - b
        if degree == 0:
            total -= coefficient * sp.log(rest)
        elif degree.is_number or premises.sign(degree):
            total += coefficient * (1 - premises.power(rest, degree)) / degree
        else:
            return None
    return total * sp.gamma(c) / (sp.gamma(a) * sp.gamma(c - a) * z ** (c - 1))
