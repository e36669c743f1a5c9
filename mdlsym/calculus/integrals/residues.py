"""Integrals by residues: of waves over a period, and of waves times rational functions."""

from collections import Counter
from collections.abc import Iterator

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.integrals.hypergeometric import hypergeometric
from mdlsym.errors import OutOfReach

_WAVES = (sp.sin, sp.cos)
_REAL = sp.Dummy(real=True)


def by_residues(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises) -> sp.Expr:
    """Integrate over a period or the line, or over half of one if the integrand is even."""
    f = f.replace(
        lambda part: part.is_Pow and isinstance(part.base, sp.Abs) and part.exp.is_even,
        lambda part: (part.base.args[0] * known.conjugate(part.base.args[0])) ** (part.exp / 2),
    )
    if low == 0 and high in (sp.pi, sp.oo) and f.subs(x, -x) == f:
        return by_residues(f, x, -high, high, known) / 2
    if (low, high) == (-sp.oo, sp.oo):
        return _over_the_line(f, x, known)
    if high - low == 2 * sp.pi:
        return _over_a_period(f, x, known)
    raise OutOfReach("no rule of integration covers this range")


def _as_exponentials(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    return f.replace(lambda g: g.func in _WAVES and g.has(x), lambda g: g.rewrite(sp.exp))


def _roots(polynomial: sp.Expr, z: sp.Symbol) -> list[sp.Expr]:
    """List the zeros, each as often as it is repeated."""
    if polynomial.is_polynomial(z):
        roots: list[sp.Expr] = sp.roots(polynomial, z, multiple=True, cubics=False, quartics=False)
        if len(roots) == sp.degree(polynomial, z):
            return roots
    raise OutOfReach("the poles of the integrand are not known")


def _poles(top: sp.Expr, bottom: sp.Expr, z: sp.Symbol) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Yield each pole with its residue. ``bottom`` is a polynomial, and ``top`` has no pole."""
    roots = Counter(_roots(bottom, z))
    for pole, order in roots.items():
        others = sp.prod((z - root) ** k for root, k in roots.items() if root != pole)
        regular = top / (sp.LC(bottom, z) * others)
        yield pole, regular.diff(z, order - 1).subs(z, pole) / sp.factorial(order - 1)


def _over_a_period(f: sp.Expr, x: sp.Symbol, known: Premises) -> sp.Expr:
    z = sp.Dummy("z")

    def in_z(exponent: sp.Expr) -> sp.Expr:
        rate = exponent.diff(x) / sp.I
        return z**rate * sp.exp(exponent.subs(x, 0)) if rate.is_integer else sp.exp(exponent)

    g = _as_exponentials(f, x).replace(sp.exp, in_z)
    if g.has(x):
        raise OutOfReach("the integrand does not have the period 2 pi")
    if any(wave.has(z) for wave in g.atoms(sp.exp)):
        terms = sp.Add.make_args(sp.expand(g))
        return 2 * sp.pi * sp.Add(*(_constant_term(term, z, known) for term in terms))
    scale, moving = g.as_independent(z, as_Add=False)
    if isinstance(moving, sp.log) and moving.args[0].is_rational_function(z):
        return 2 * sp.pi * scale * _mean_logarithm(sp.cancel(moving.args[0]), z, known)
    if not g.is_rational_function(z):
        raise OutOfReach("the integrand is not a rational function of sines and cosines")
    total = sp.S.Zero
    top, bottom = sp.fraction(sp.cancel(g / z))
    for pole, residue in _poles(top, bottom, z):
        if not (side := _inside(pole, g, z, known)):
            raise OutOfReach("it is not known whether a pole lies inside the unit circle")
        total += residue * int(side > 0)
    return 2 * sp.pi * total


def _mean_logarithm(g: sp.Expr, z: sp.Symbol, known: Premises) -> sp.Expr:
    """Apply Jensen's formula to a function that is positive on the unit circle."""
    real = sp.cancel(g - known.conjugate(g.subs(z, _REAL)).subs(_REAL, 1 / z)) == 0
    if not real or known.sign(factored(g.subs(z, 1))) <= 0:
        raise OutOfReach("what stands in the logarithm is not known to be positive")
    sizes = []
    for side in sp.fraction(g):
        roots = [(root, _inside(root, 1 / side, z, known)) for root in _roots(side, z)]
        if not all(place for _, place in roots):
            raise OutOfReach("it is not known whether a zero lies inside the unit circle")
        sizes.append(sp.LC(side, z) * sp.prod(root for root, place in roots if place < 0))
    size = factored(sp.radsimp(sizes[0] / sizes[1]))
    return sp.log(size * known.sign(size) or sp.Abs(size))


def _inside(pole: sp.Expr, g: sp.Expr, z: sp.Symbol, known: Premises) -> int:
    """Return 1 for a pole inside the unit circle, -1 for one outside, and 0 if it is not known."""
    top, bottom = (part * known.conjugate(part) for part in sp.fraction(sp.together(pole)))
    if side := known.sign(factored(bottom - top)):
        return side
    for partner in sp.roots(sp.denom(sp.cancel(g)), z, cubics=False, quartics=False):
        if sp.expand(pole * partner) == 1 and known.conjugate(pole) == pole:
            return known.sign(factored(sp.expand(partner**2 - pole**2)))
    return 0


def _constant_term(term: sp.Expr, z: sp.Symbol, known: Premises) -> sp.Expr:
    """Return the coefficient of z**0 in c z**n exp(a z + b/z), which is a Bessel function."""
    exponent = sp.expand(sp.Add(*(f.exp for f in sp.Mul.make_args(term) if isinstance(f, sp.exp))))
    c, n = sp.powsimp(term * sp.exp(-exponent)).as_coeff_exponent(z)
    a, b = exponent.coeff(z, 1), exponent.coeff(z, -1)
    start = sp.expand(exponent - a * z - b / z)
    if c.has(z) or start.has(z) or not (n.is_nonnegative or n.is_nonpositive):
        raise OutOfReach("no rule of integration covers this function of sines and cosines")
    series = hypergeometric([], [abs(n) + 1], sp.expand(a * b), known)
    return (
        c * sp.exp(start) * (b if n.is_nonnegative else a) ** abs(n) / sp.factorial(abs(n)) * series
    )


def _over_the_line(f: sp.Expr, x: sp.Symbol, known: Premises) -> sp.Expr:
    """Close the path of each wave in the half-plane where it decays, passing above zero."""
    top, bottom = sp.fraction(sp.together(f))
    if not bottom.is_polynomial(x):
        raise OutOfReach("the divisor of the integrand is no polynomial")
    order = min(k for (k,) in sp.Poly(bottom, x).monoms())
    if any(top.diff(x, k).subs(x, 0) != 0 for k in range(order)):
        raise OutOfReach("the integrand has a pole at zero")
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in map(sp.powsimp, sp.Add.make_args(sp.expand(_as_exponentials(top, x)))):
        rate = sp.expand(sp.Add(*(wave.exp.diff(x) for wave in term.atoms(sp.exp))) / sp.I)
        groups[rate] = groups.get(rate, 0) + sp.powsimp(sp.expand(term * sp.exp(-sp.I * rate * x)))
    total = sp.S.Zero
    for rate, polynomial in groups.items():
        if rate.has(x) or not polynomial.is_polynomial(x) or not (known.sign(rate) or rate == 0):
            raise OutOfReach("the frequency of a wave in the integrand has no known sign")
        if sp.degree(polynomial, x) > sp.degree(bottom, x) - 1 - int(rate == 0):
            raise OutOfReach("the integrand does not decay")
        turn, wave = known.sign(rate) or 1, sp.exp(sp.I * rate * x)
        for pole, residue in _poles(polynomial * wave, bottom, x):
            side = -1 if pole == 0 else known.sign(known.real_part(sp.expand(pole / sp.I)))
            if not side:
                raise OutOfReach("it is not known on which side of the line a pole lies")
            total += turn * residue * int(side == turn)
    return 2 * sp.pi * sp.I * total
