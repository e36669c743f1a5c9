"""Hand scalar formulas to SymPy, with what is built from arrays or binders hidden in symbols."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import sympy as sp

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars.scalars import is_integer, is_real
from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.integrals.moment_rules import gathered
from mdlsym.calculus.scopes import assuming, fresh, holds
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import ONE, ZERO, add, make, rebuild, sub, substitute, symbol
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.symbolic import from_sympy, sympy_symbols, to_sympy
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, Op, free_names, walk

_OPAQUE = (*BINDERS, *MOMENTS, "apply", "derivative")
_ORDERS = ("lt", "le", "gt", "ge")


class Scalars:
    """The SymPy forms of some formulas. Parts that hold a ``moving`` name are never hidden."""

    def __init__(self, scope: Scope, *nodes: Node, moving: Collection[str] = ()) -> None:
        self.outer = self.scope = scope.around(*nodes, *map(symbol, moving))
        self._moving, self._hidden = set(moving), dict[Node, Node]()
        plain = [self._hide(node) for node in nodes]
        bounds = []
        for bound in self.scope.constraints:
            if bound.op in (*_ORDERS, "ne") and not bound.args[0].shape:
                with suppress(OutOfReach):
                    bounds.append(self._hide(bound))
        self.scope = replace(self.scope, constraints=tuple(bounds))
        self.symbols = sympy_symbols(self.scope)
        self.forms = [to_sympy(node, self.scope) for node in plain]

    def _hide(self, node: Node) -> Node:
        if node.op in ("identity", "ones", "zeros") and not node.shape:
            return ZERO if node.op == "zeros" else ONE
        if node.op not in _OPAQUE and not any(arg.shape for arg in node.args):
            return rebuild(node, self._hide)
        if node.shape or free_names(node) & self._moving:
            raise OutOfReach(f"the rules for scalars do not reach into {to_latex(node)}")
        if node not in self._hidden:
            name = self._hidden[node] = symbol(f"#{len(self._hidden)}")
            reader = Reader(self.outer)
            value = reader.size(node)
            field: Field = "real" if is_real(value) else "complex"
            orders: tuple[Op, Op] = ("gt", "ge")
            signs = [op for op in orders if holds(make(op, node, ZERO), self.outer)][:1]
            variable = Variable(name, "integer" if is_integer(reader, value) else field)
            bounds = (make(op, name, ZERO) for op in signs)
            self.scope = assuming(self.scope.declaring(variable), *bounds)
        return self._hidden[node]

    @cached_property
    def bounds(self) -> list[sp.Rel]:
        """The declared inequalities that do not restrict a moving variable."""
        kept = (b for b in self.scope.constraints if not free_names(b) & self._moving)
        return [to_sympy(bound, self.scope) for bound in kept]

    def premises(self, *others: str) -> Premises:
        """Say what is positive. Bounds on a moving variable count if it is among ``others``."""
        positives = []
        for bound in self.scope.constraints:
            if bound.op in _ORDERS and not free_names(bound) & self._moving - set(others):
                gap = sub(*(bound.args if bound.op in ("gt", "ge") else bound.args[::-1]))
                slack = gap if bound.op in ("gt", "lt") else add(gap, ONE)
                positives.append(to_sympy(slack, self.scope))
        return Premises(tuple(p for p in positives if not p.is_positive))

    def tree(self, expr: sp.Expr) -> Node:
        """Convert back, with the hidden parts in their places."""
        if isinstance(expr, sp.logic.boolalg.BooleanAtom):
            return make("lt", *((ZERO, ONE) if expr else (ONE, ZERO)))
        if expr.has(sp.nan, sp.zoo):
            raise OutOfReach("the rules give no finite value here")
        names = {
            index: sp.Symbol(fresh(self.outer, "kjmr").name)
            for total in expr.atoms(sp.Sum)
            for index in total.variables
        }
        try:
            node = from_sympy(expr.xreplace(names))[0]
        except InputError as error:
            raise OutOfReach(f"the result cannot be written: {error}") from None
        return substitute(node, {name: part for part, name in self._hidden.items()})


def at_special_values(node: Node, scope: Scope) -> Node:
    """Evaluate the functions of a scalar formula where they have exact values, as Gamma(1/2)."""
    if not node.args:
        return node
    view = Scalars(scope, node)
    return view.tree(view.forms[0])


def with_gammas_gathered(node: Node, scope: Scope) -> Node:
    view = Scalars(scope, node)
    gammas = view.forms[0].rewrite([sp.beta, sp.factorial], sp.gamma, piecewise=False)
    return view.tree(gathered(gammas, Premises()))


def with_powers_joined(node: Node, scope: Scope) -> Node:
    """Write exp(a ln x) x^b as x^(a + b), each product with one exponential, and Ei by E_1."""
    view = Scalars(scope, node)

    def exponential(exponent: sp.Expr) -> sp.Expr:
        parts = sp.collect(sp.expand(exponent), exponent.atoms(sp.log), evaluate=False)
        if all(isinstance(key, sp.log) or key == 1 for key in parts):
            return sp.prod(sp.exp(c) if key == 1 else key.args[0] ** c for key, c in parts.items())
        return sp.exp(exponent)

    joined = sp.powsimp(view.forms[0].replace(sp.exp, exponential), combine="exp")
    joined = joined.replace(sp.exp, lambda x: sp.exp(factored(x)))
    return view.tree(
        joined.replace(sp.Ei, lambda x: -sp.expint(1, -x) if x.is_negative else sp.Ei(x))
    )


def real_part(node: Node, scope: Scope) -> Node:
    """Write the real part of a scalar formula in real symbols with sines and cosines."""
    view = Scalars(scope, node)

    def real(expr: sp.Expr) -> sp.Expr:
        if expr.has(sp.Piecewise):
            cases = sp.piecewise_fold(expr).args
            return sp.Piecewise(*((real(value), sp.simplify(test)) for value, test in cases))
        top, bottom = sp.fraction(sp.together(expr.replace(sp.Pow, _in_polar_form)))
        mirror = _making_real(sp.expand(bottom))
        sides = (sp.Add.make_args(sp.expand(side * mirror)) for side in (top, bottom))
        above, below = (sp.Add(*(sp.re(sp.powsimp(term)) for term in side)) for side in sides)
        return factored(above) / factored(below)

    return view.tree(real(view.forms[0]))


def _in_polar_form(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    x, y = base.as_real_imag()
    if exponent.is_Integer or not (y and x.is_positive):
        return base**exponent
    return (x**2 + y**2) ** (exponent / 2) * sp.exp(sp.I * exponent * sp.atan(y / x))


def _making_real(divisor: sp.Expr) -> sp.Expr:
    """Return a factor that makes a divisor real: its mean phase undone, or else its conjugate."""
    terms = map(sp.powsimp, sp.Add.make_args(divisor))
    phases = {sum(sp.im(wave.exp) for wave in term.atoms(sp.exp)) for term in terms}
    turn = sp.exp(-sp.I * sp.Add(*phases) / len(phases))
    for factor in (turn, sp.I * turn):
        if sp.expand(divisor * factor - (divisor * factor).conjugate()) == 0:
            return factor
    return divisor.conjugate()


def divisors(node: Node, scope: Scope) -> list[Node]:
    """List conditions under which no factor of a scalar divisor vanishes."""
    reader, found = Reader(scope), []
    for part in walk(node, skip=BINDERS | {"cases"}):
        is_inverse = part.op == "pow" and part.args[1].op == "number" and part.args[1].fraction < 0
        if part.op == "div" or (is_inverse and not part.shape):
            for factor, _ in reader.size(part.args[part.op == "div"]).numerator.factors()[1]:
                found.append(make("ne", write_ratio(factor), ZERO))
    return [c for c in dict.fromkeys(found) if free_names(c) and not holds(c, scope)]
