"""Joint cumulants of the eigenvalues of a sample covariance, in powers of 1/n."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise, product
from math import comb, prod

import sympy as sp
from flint import fmpz_mpoly

from mdlsym.arguments import choice
from mdlsym.calculus.eigen.fluctuations import Fluctuations
from mdlsym.calculus.eigen.perturbation import SPECTRUM, eigenvalue_chains, sum_over_others
from mdlsym.calculus.eigen.quotients import Fractions
from mdlsym.calculus.eigen.spectra import (
    Scalar,
    as_list,
    check_index,
    check_order,
    require_simple,
    scalar,
)
from mdlsym.errors import InputError, OutOfReach

HIGHEST_ORDER = 4

n = sp.Symbol("n")
_OTHER, _NOISE = sp.Dummy("lambda_j"), sp.Dummy("noise")
_Total = sp.Function("total")
"""The sum of an expression in _OTHER over the eigenvalues that the cumulant does not name."""


def eigenvalue_cumulant(
    indices: Sequence[int],
    spectrum: Sequence[Scalar | tuple[Scalar, Scalar]],
    *,
    order: int,
    field: str = "complex",
    model: str = "stochastic",
    noise_power: Scalar = 1,
) -> sp.Expr:
    """Return a joint cumulant of the eigenvalues of X X^H / n, through n**-order.

    Parameters
    ----------
    indices
        Places in ``spectrum``, from 0: (0,) is a mean, (0, 0) a variance, (0, 1) a covariance and
        (0, 0, 0) a third cumulant. The eigenvalues that they name must not be repeated.
    spectrum
        Every eigenvalue of R = E X X^H / n, as numbers or SymPy expressions. A pair
        (value, multiplicity) stands for a repeated one; the multiplicity may be a symbol.
    field
        "complex" (circular) or "real" Gaussian data.
    model
        "stochastic": the n columns of X have mean zero and covariance R. "deterministic": they
        have covariance ``noise_power`` times the identity, and their means make up the rest of R.

    Returns
    -------
    A SymPy expression in ``Symbol("n")``. It is exact unless the spectrum holds floats.

    Examples
    --------
    >>> eigenvalue_cumulant((0, 0), [3, 1, 1], order=2, field="real")
    18/n - 9/n**2
    """
    _check_options(order, field, model)
    values, counts = _values_and_counts(spectrum)
    noise = scalar(noise_power, "noise_power")
    indices = as_list(indices, "indices")
    _check_spectrum(values, counts, noise, model)
    for index in indices:
        check_index(index, len(values))
        require_simple(values + [values[index]] * (counts[index] != 1), index)
    named = list(dict.fromkeys(indices))

    # Floats count as the decimals that they show, so that nothing is lost to cancellation.
    floats = {x: sp.Rational(repr(float(x))) for x in sp.Tuple(noise, *values).atoms(sp.Float)}
    noise, *values = (value.xreplace(floats) for value in (noise, *values))
    others: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for j, value in enumerate(values):
        others[value] += 0 if j in named else counts[j]

    def total(summand: sp.Expr) -> sp.Expr:
        return sp.Add(*(k * summand.xreplace({_OTHER: x}) for x, k in others.items() if k != 0))

    pattern = tuple(sorted(map(named.index, indices)))
    terms = _terms(pattern, [values[j] for j in named], total, noise, order, field, model)
    return sp.Add(*((sp.nfloat(t) if floats else t) / n**k for k, t in enumerate(terms)))


def cumulant_in_sums(
    indices: Sequence[sp.Symbol],
    *,
    order: int,
    field: str = "complex",
    model: str = "stochastic",
    noise_power: Scalar = 1,
) -> list[sp.Expr]:
    """Return the coefficients of n^0 to n^-order in a cumulant, in symbolic dimension L.

    ``indices`` are symbols that count from 1, and different symbols stand for different places.
    The eigenvalues are the entries of ``lambda``. The options are those of
    :func:`eigenvalue_cumulant`.
    """
    _check_options(order, field, model)
    named = list(dict.fromkeys(indices))
    taken = {index.name for index in named}
    j = sp.Symbol(next(name for name in "jkmqrstuvw" if name not in taken), integer=True)

    def total(summand: sp.Expr) -> sp.Expr:
        return sum_over_others(summand.xreplace({_OTHER: SPECTRUM[j - 1, 0]}), [j], named)

    pattern = tuple(sorted(map(named.index, indices)))
    values = [SPECTRUM[index - 1, 0] for index in named]
    return _terms(pattern, values, total, scalar(noise_power, "noise_power"), order, field, model)


def _terms(
    pattern: tuple[int, ...],
    values: list[sp.Expr],
    total: Callable[[sp.Expr], sp.Expr],
    noise: sp.Expr,
    order: int,
    field: str,
    model: str,
) -> list[sp.Expr]:
    if not pattern:
        raise InputError("indices must name at least one eigenvalue")
    table = {_NOISE: noise} | {_followed(t): value for t, value in enumerate(values)}
    terms = [values[0] if len(pattern) == 1 else sp.S.Zero]
    for k in range(1, order + 1):
        general = _coefficient(pattern, k, field, model)
        sums = {s: total(s.args[0].xreplace(table)) for s in general.atoms(_Total)}
        terms.append(general.xreplace(table | sums))
    return terms


@cache
def _followed(t: int) -> sp.Dummy:
    return sp.Dummy(f"lambda_{t}")


@cache
def _coefficient(pattern: tuple[int, ...], order: int, field: str, model: str) -> sp.Expr:
    """Return the coefficient of n^-order, for any spectrum."""
    if order < len(pattern) - 1:
        return sp.S.Zero
    delta = Fluctuations(
        pattern[-1] + 1, order, real=field == "real", deterministic=model == "deterministic"
    )

    @cache
    def moment(places: tuple[int, ...], k: int) -> fmpz_mpoly:
        """The coefficient of n^-k in the mean of the product of the l_t - lambda_t."""
        total = delta.zero
        for degrees in product(range(1, 2 * k + 2 - len(places)), repeat=len(places)):
            if k < sum(degrees) <= 2 * k:
                for terms in product(*(eigenvalue_chains(m).items() for m in degrees)):
                    chains = zip(places, (factors for factors, _ in terms), strict=True)
                    words = tuple(delta.word(t, chain) for t, each in chains for chain in each)
                    total += prod(count for _, count in terms) * delta.moment(words, k)
        return total

    @cache
    def cumulant(places: tuple[int, ...], k: int) -> fmpz_mpoly:
        """Take from the moment every way to split off a block that holds the first place."""
        total = moment(places, k)
        for inside in product((True, False), repeat=len(places) - 1):
            block = tuple(t for t, kept in zip(places, (True, *inside), strict=True) if kept)
            rest = tuple(t for t, kept in zip(places[1:], inside, strict=True) if not kept)
            for m in range(1, k) if rest else ():
                total = total - cumulant(block, m) * moment(rest, k - m)
        return total

    return _collected(cumulant(pattern, order), delta)


def _collected(polynomial: fmpz_mpoly, delta: Fluctuations) -> sp.Expr:
    """Write a polynomial of ``delta`` as a factored constant, one sum, and products of sums."""
    followed = [_followed(t) for t in range(delta.followed)]
    pairs = len(delta.gaps)
    divisors = [followed[s] - followed[t] for s, t in delta.gaps]
    divisors += followed + [value - _OTHER for value in followed]
    field = Fractions([*followed, _OTHER, _NOISE], divisors, spare=1 + len(delta.sums))
    *lam, other, noise = field.symbols
    gaps, inverse, to_other = (
        field.reciprocals[k:m] for k, m in pairwise([0, pairs, pairs + len(lam), len(divisors)])
    )
    count, *sums = field.spare
    if delta.deterministic:
        c, top, base = [value - noise for value in lam], other**0, sp.S.One
    else:  # stochastic results are shortest in the sums of (lambda_j/(lambda_t - lambda_j))^b
        c, top, base = lam, other, _OTHER
        total = dict(zip(delta.sums, sums, strict=True))
        sums = [
            inverse[t] ** b * sum(comb(b, k) * total.get((t, k), count) for k in range(b + 1))
            for t, b in delta.sums
        ]
    summands = [top**0] + [(top * to_other[t]) ** b for t, b in delta.sums]
    totals = [_Total(1)] + [_Total((base / (followed[t] - _OTHER)) ** b) for t, b in delta.sums]

    single, rest = field.ring.constant(0), sp.S.Zero
    composed = polynomial.compose(noise, count, *c, *gaps, *sums, ctx=field.ring)
    for powers, weight in field.by_spare_powers(composed).items():
        if sum(powers) == 1:
            single += weight * summands[powers.index(1)]
        else:
            rest += sp.Mul(*field.factors(weight), *map(pow, totals, powers))
    number, *factors = field.factors(single)
    return rest + number * _Total(sp.Mul(*factors))


def _check_options(order: int, field: str, model: str) -> None:
    check_order(order, HIGHEST_ORDER)
    choice(field, "field", ("complex", "real"))
    choice(model, "model", ("stochastic", "deterministic"))


def _values_and_counts(
    spectrum: Sequence[Scalar | tuple[Scalar, Scalar]],
) -> tuple[list[sp.Expr], list[sp.Expr]]:
    entries = [x if isinstance(x, tuple) else (x, 1) for x in as_list(spectrum, "spectrum")]
    if any(len(entry) != 2 for entry in entries):
        raise InputError("a repeated eigenvalue must be a pair (value, multiplicity)")
    values, counts = ([scalar(entry[k], "spectrum") for entry in entries] for k in (0, 1))
    for count in counts:
        if count.is_number and not (count.is_Integer and count >= 0):
            raise InputError(f"a multiplicity must be a whole number, 0 or more, not {count}")
    return values, counts


def _check_spectrum(
    values: list[sp.Expr], counts: list[sp.Expr], noise: sp.Expr, model: str
) -> None:
    if any(str(symbol) == "n" for symbol in sp.Tuple(noise, *values, *counts).free_symbols):
        raise OutOfReach("the spectrum must not depend on n, the number of snapshots")
    if noise.is_positive is False:
        raise InputError(f"noise_power must be positive, but got {noise}")
    for value in values:
        if value.is_nonnegative is False:
            raise InputError(f"a covariance has no eigenvalue {value}")
        if model == "deterministic" and (value - noise).is_negative:
            raise InputError(f"the eigenvalue {value} is below noise_power, which is {noise}")
