"""Expectations of forms: average over each independent random variable in turn."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.probes import probed
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.scalars.ratios import Atom, Ratio, Sign
from mdlsym.algebra.scalars.scalars import is_integer, sign
from mdlsym.calculus.moments.radial import separated
from mdlsym.calculus.moments.wick import gaussian, scalar_gaussian
from mdlsym.calculus.moments.wishart import Wishart
from mdlsym.calculus.scopes import WISHART, family_of
from mdlsym.calculus.working import Working
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, make, sizes
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Variable
from mdlsym.formula.tree import Node, free_names

_BY_WICK = "Wick's theorem: replace each factor by its mean, or pair it with another"
_BY_WISHART = (
    "The Wishart rules: means and links for its factors, Bartlett's law for its determinant"
)


class Averager:
    """Takes expectations, and keeps the steps and the conditions for them to exist."""

    def __init__(self, algebra: Algebra, working: Working) -> None:
        self.algebra, self.working = algebra, working
        self.random = {name: v for name, v in algebra.scope.variables.items() if v.law}
        self._margins: list[Ratio] = []
        self._unconfirmed: list[Ratio] = []

    def moment(self, node: Node) -> Form:
        """Evaluate an expectation, a variance or a covariance."""
        first, second = self.algebra.read(node.args[0]), self.algebra.read(node.args[-1])
        drawn = free_names(node) & set(self.random)
        for variable in (self.random[name] for name in sorted(drawn)):
            if family_of(variable) in WISHART and variable.symbol.shape:
                wishart = self._wishart(variable)
                if wishart.w in self.algebra.inverses:  # even if the inverse has cancelled
                    self._margins.append(wishart.n - wishart.size + 1)
        result = (
            self.expectation(first) if node.op == "expectation" else self._spread(first, second)
        )
        self.working.conditions += self._conditions()
        return result

    def _spread(self, first: Form, second: Form) -> Form:
        product = self._recorded("The second moment", first @ second.H)
        mean = self._recorded("The mean", first)
        other = mean if second is first else self._recorded("The other mean", second)
        return product - mean @ other.H

    def _recorded(self, title: str, form: Form) -> Form:
        result = self.expectation(form)
        self.working.step(title, make("eq", make("expectation", write(form)), write(result)))
        return result

    def expectation(self, form: Form) -> Form:
        return probed(form, set(self.random), self._expectation)

    def _expectation(self, form: Form) -> Form:
        variables = [self.random[name] for name in self.random if name in _names(form)]
        for variable in variables:
            self._check_law(variable)
        for variable in [v for v in variables if family_of(v) in GAUSSIAN and v.symbol.shape]:
            mean, covariance, pseudo = self._parameters(variable)
            if not mean and not pseudo and (found := separated(form, variable.symbol, covariance)):
                form, radius = found
                variables.append(self.random.setdefault(radius.symbol.name, radius))
                self._explain(radius, "The squared length is independent of the direction")
        wisharts = [self._wishart(v) for v in variables if family_of(v) in WISHART]
        for wishart in wisharts:  # first, as another variable's zero mean could hide a divergence
            self._margins += wishart.margins(form)
        gaussians = [v for v in variables if family_of(v) in GAUSSIAN and _is_polynomial(form, v)]
        others = {v.symbol.name for v in variables if v not in gaussians and not v.symbol.shape}
        if others:
            form = self._integrated(form, others)
        for wishart in wisharts:
            self._explain(self.random[wishart.variable.name], _BY_WISHART)
            average = wishart.average(form)
            self._unconfirmed += wishart.unconfirmed(form, average)
            form = average
        for variable in gaussians:
            self._explain(variable, _BY_WICK)
            form = self._gaussian(form, variable)
        if left := sorted(_names(form) & set(self.random)):
            raise OutOfReach(f"this expectation over {', '.join(left)} is outside the calculus")
        return form

    def _check_law(self, variable: Variable) -> None:
        assert variable.law is not None
        if family_of(variable) in WISHART and not variable.symbol.shape:
            raise OutOfReach("a Wishart variable must be a matrix; a scalar one has a Gamma law")

    def _parameters(self, variable: Variable) -> list[Form]:
        assert variable.law is not None
        rows = sizes(variable.symbol)[0]
        forms = [*map(self.algebra.read, variable.law.args), self.algebra.zeros(rows, rows)]
        if forms[1].rows != rows:
            raise OutOfReach(f"the covariance of {variable.symbol.name} must be a square matrix")
        return forms[:3]

    def _wishart(self, variable: Variable) -> Wishart:
        freedom, scale, centrality = self._parameters(variable)
        return Wishart(variable.symbol, freedom.scalar, scale, centrality)

    def _gaussian(self, form: Form, variable: Variable) -> Form:
        mean, covariance, pseudo = self._parameters(variable)
        pseudo = covariance if family_of(variable) == "N" else pseudo
        if mean and (mean.rows, mean.columns) != sizes(variable.symbol):
            raise OutOfReach(f"the mean of {variable.symbol.name} must have its shape")
        if variable.symbol.shape:
            mean = mean or self.algebra.zeros(*variable.symbol.shape)
            return gaussian(form, variable.symbol, mean, covariance, pseudo)
        x = self.algebra.size(variable.symbol)
        return scalar_gaussian(form, x, mean.scalar, covariance.scalar, pseudo.scalar)

    def _integrated(self, form: Form, names: set[str]) -> Form:
        """Average over the scalars that need a density."""
        from mdlsym.calculus.moments.scalars import expect

        def is_other(atom: Atom) -> bool:
            return not free_names(atom.node) & names

        def parts(coefficient: Ratio) -> Iterator[tuple[Ratio, Ratio]]:
            """Yield fixed factors with random ones. Terms whose poles may cancel stay together."""
            monomial, below = self.algebra.field.monomial, coefficient.denominator.atoms
            random = [atom for atom in coefficient.atoms if not is_other(atom)]
            if all(atom.kind == "symbol" and atom not in below for atom in random):
                groups = coefficient.split(lambda atom: not is_other(atom))
                yield from ((rest, monomial(powers)) for powers, rest in groups.items())
                return
            tied = set[str]().union(*(free_names(atom.node) for atom in (*below, *random)))
            tied -= set(self.random)
            groups = coefficient.split(lambda a: is_other(a) and not free_names(a.node) & tied)
            yield from ((monomial(powers), rest) for powers, rest in groups.items())

        @cache
        def average(part: Ratio) -> Ratio:
            if not (used := free_names(body := write_ratio(part))) & names:
                return part
            if used & set(self.random) - names:
                raise OutOfReach(f"E[{to_latex(body)}] is outside the calculus")
            return self.algebra.size(expect(body, self.algebra.scope, self.working))

        return form.like(
            (word, fixed * average(part))
            for word, c in form.terms.items()
            for fixed, part in parts(c)
        )

    def _explain(self, variable: Variable, title: str) -> None:
        assert variable.law is not None
        self.working.step(title, make("follows", variable.symbol, variable.law))

    def _conditions(self) -> tuple[Node, ...]:
        """What the declarations leave open, with no condition that another implies."""
        algebra, kept = self.algebra, list(dict.fromkeys(self._margins))
        for margin in list(kept):
            implied = any(sign(algebra, margin - other) for other in kept if other is not margin)
            if implied or sign(algebra, margin) == Sign.POSITIVE:
                kept.remove(margin)
        for margin in set(kept) & set(self._unconfirmed):
            raise OutOfReach(
                f"the moment exists if {to_latex(self._relation(margin))}, "
                "and perhaps more widely; declare this condition"
            )
        return tuple(map(self._relation, kept))

    def _relation(self, margin: Ratio) -> Node:
        """Write margin > 0 with no minus signs."""
        field, whole = self.algebra.field, is_integer(self.algebra, margin)
        margin = margin - int(whole)
        left = field.total(field.monomial(m) * c for m, c in margin.terms() if c > 0 and m)
        left /= margin.denominator
        return make("ge" if whole else "gt", write_ratio(left), write_ratio(left - margin))


def _names(form: Form) -> set[str]:
    nodes = [*(letter.node for letter in form.letters), *(atom.node for atom in form.atoms), ONE]
    return set().union(*map(free_names, nodes))


def _is_polynomial(form: Form, variable: Variable) -> bool:
    """Tell whether Wick's theorem is the way. For a matrix there is no other."""
    divisors = [atom for c in form.terms.values() for atom in c.denominator.atoms]
    inside = divisors + [atom for atom in form.atoms if atom.kind != "symbol"]
    nodes = [*(atom.node for atom in inside), *(letter.node for letter in form.letters)]
    name = variable.symbol.name
    return bool(variable.symbol.shape) or not any(name in free_names(node) for node in nodes)
