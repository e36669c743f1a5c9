"""When the criterion prefers d - 1 sources to d: (19) to (25) and (36) to (38), for any d."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym_derivations.steps import step

L, n, d = sp.symbols("L n d", integer=True, positive=True)
x, l_d, a_d, g_d = sp.symbols("x l_d a_d g_d", positive=True)
i = sp.Symbol("i", integer=True)
l = sp.IndexedBase("l", positive=True)
DIFFERENCE = r"\Lambda(d-1) - \Lambda(d)"


def mdl(k: sp.Expr, a: sp.Expr, g: sp.Expr) -> sp.Expr:
    """The model: criterion (5) for k sources, from the two means of the other eigenvalues."""
    return n * (L - k) * sp.log(a / g) + k * (2 * L - k) * sp.log(n) / 2


def arithmetic_mean(k: sp.Expr) -> sp.Expr:
    """Definition (6)."""
    return sp.Sum(l[i], (i, k + 1, L)) / (L - k)


def geometric_mean(k: sp.Expr) -> sp.Expr:
    """Definition (7)."""
    return sp.exp(sp.Sum(sp.log(l[i]), (i, k + 1, L)) / (L - k))


@dataclass(frozen=True)
class CriterionGap:
    """d - 1 sources are preferred when ``log_q``, a function of x = l_d/a_d, is below ``level``."""

    a_before: sp.Expr
    g_before: sp.Expr
    log_q: sp.Expr
    level: sp.Expr
    difference: Derivation


@cache
def compare(criterion: Callable[[sp.Expr, sp.Expr, sp.Expr], sp.Expr] = mdl) -> CriterionGap:
    """Derive the criterion at d - 1 less the criterion at d."""
    a_before, g_before = (
        _split_off_first(mean(d - 1)) for mean in (arithmetic_mean, geometric_mean)
    )
    raw = criterion(d - 1, a_before, g_before) - criterion(d, a_d, g_d)

    # With l_d = x a_d, both means cancel. Writing L as d + rest shows that each factor is positive.
    rest = sp.Dummy(positive=True)
    scaled = sp.expand_log(raw.subs({l_d: x * a_d, L: d + rest}))
    scaled = sp.expand_log(scaled.replace(sp.log, lambda argument: sp.log(sp.factor(argument))))
    per_snapshot = _tidy(scaled / n)
    level = sp.factor(-per_snapshot.subs(x, 1))
    varying = _tidy(per_snapshot + level)
    weight, logs = sp.expand(varying).coeff(rest).as_content_primitive()
    repeated = sp.Mul(weight, rest + 1, sp.logcombine(logs))
    log_q = repeated + _tidy(varying - sp.expand_log(repeated))
    level, log_q = (part.subs(rest, L - d) for part in (level, log_q))
    difference = n * (log_q - level)
    steps = [
        step(
            "The criterion (5) for $d$ sources, $L$ sensors and $n$ snapshots. Its means $a_d$ and"
            " $g_d$, (6) and (7), are of the sample eigenvalues after $l_d$",
            r"\Lambda(d)",
            criterion(d, a_d, g_d),
        ),
        step("Split $l_d$ off the arithmetic mean", "a_{d-1}", a_before),
        step("Split $l_d$ off the geometric mean", "g_{d-1}", g_before),
        step("Subtract", DIFFERENCE, raw),
        step("Put $l_d = x a_d$ and collect the logarithms", DIFFERENCE, difference),
    ]
    return CriterionGap(
        a_before, g_before, log_q, level, Derivation.from_sympy(difference, steps=steps)
    )


@cache
def sphericity() -> Derivation:
    """Derive the log of the likelihood ratio against the L - d smallest eigenvalues being equal."""
    variance = sp.Symbol("s", positive=True)
    each = -n * (sp.log(variance) + l_d / variance)  # circular Gaussian data, along one direction
    (best,) = sp.solve(each.diff(variance), variance)
    # The term is linear in l_d, and at its best in log l_d, so a mean can stand for each sum.
    free = (L - d) * each.subs(variance, best).subs(l_d, g_d)
    equal = (L - d) * each.subs(variance, best).subs(l_d, a_d)
    steps = [
        step("The log-likelihood of a variance $s$, along the eigenvector of $l_d$", "J(s)", each),
        step("Its maximum over the last $L - d$ directions, with a variance for each", "J_1", free),
        step("Its maximum with one variance for all", "J_0", equal),
        step("The log of the likelihood ratio", "J_1 - J_0", ratio := sp.factor(free - equal)),
    ]
    return Derivation.from_sympy(ratio, steps=steps)


def _split_off_first(mean: sp.Expr) -> sp.Expr:
    """Write a mean of l_d, ..., l_L by l_d and the means of the rest."""
    (total,) = mean.atoms(sp.Sum)
    first, rest = total.function.subs(l[i], l_d), sp.Sum(total.function, (i, d + 1, L))
    definitions = (arithmetic_mean(d) - a_d, geometric_mean(d).exp - sp.log(g_d))
    (known,) = (equation for equation in definitions if equation.has(rest))
    unknown = sp.Dummy()
    return mean.subs(total, first + sp.solve(known.subs(rest, unknown), unknown)[0])


def exponential(logs: sp.Expr) -> sp.Expr:
    """Return the exponential of a sum of logarithms, as a product of powers."""
    names = {log: sp.Dummy() for log in logs.atoms(sp.log)}
    linear = logs.xreplace(names)
    return sp.Mul(*(log.args[0] ** sp.factor(linear.diff(name)) for log, name in names.items()))


def _tidy(expr: sp.Expr) -> sp.Expr:
    """Collect the logarithms and cancel their coefficients."""
    return sp.collect(sp.expand(expr), sorted(expr.atoms(sp.log), key=str), sp.cancel)
