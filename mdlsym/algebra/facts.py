"""What the declarations imply about a formula: its sign, its field, and where it has a value."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from mdlsym.algebra.conditions import Demand, negation, where_each_case
from mdlsym.algebra.equality import are_equal
from mdlsym.algebra.lemmas import lemmas
from mdlsym.algebra.matrices import inverses, premises
from mdlsym.algebra.matrices.definiteness import is_definite
from mdlsym.algebra.matrices.entrywise import LARGEST_DETERMINANT, EntrywiseReader, is_small
from mdlsym.algebra.matrices.premises import STRICT, gap_of
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.rewriting import follows, rewritten
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.normal import declared_zeros, vanishes
from mdlsym.algebra.scalars import positivity, scalars
from mdlsym.algebra.scalars.ratios import Sign
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    INFINITY,
    ONE,
    ZERO,
    E,
    add,
    make,
    mul,
    neg,
    number,
    power,
    sub,
    substitute,
)
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import SCOPED, Node, Op, contains, free_names, walk

Answer = bool | None
"""True and False are proved. None means that neither was."""

_KINKS: dict[Op, tuple[str, str, str]] = {
    "abs": ("a", "-a", "0"),
    "sign": ("1", "-1", "0"),
    "min": ("b", "a", "a"),
    "max": ("a", "b", "a"),
}
"""The value of each where a - b, or a, is positive, negative and zero."""
_MOST_KINKS = 4


class Facts:
    """Answers questions about trees. An answer holds at each declared point where they have values.

    Whether they have values is a question of its own, for :meth:`side_conditions`.
    """

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._shown: dict[Node, bool] = {}

    def given(self, *conditions: Node) -> Facts:
        return Facts(self.scope.given(*conditions))

    def declaring(self, symbol: Node, field: Field) -> Facts:
        """Give a name a new meaning, of which nothing is known but its field."""
        kept = self.scope.constraints_without(symbol.name)
        return Facts(replace(self.scope.declaring(Variable(symbol, field)), constraints=kept))

    def inside(self, binder: Node) -> Facts:
        """Return the facts in the body of a binder, whose variable lies in its closed range."""
        variable, counts = binder.args[1], binder.op in ("sum", "product", "array")
        declared = self.scope.variables.get(variable.name)
        field: Field = declared.field if declared and declared.field == "complex" else "real"
        inner = self.declaring(variable, "integer" if counts else field)
        if variable.shape or (binder.op != "integral" and not counts):
            return inner
        low, high = binder.args[2:]
        bounds = [make("ge", variable, low)] * (low != neg(INFINITY))
        bounds += [make("le", variable, high)] * (high != INFINITY)
        is_forward = counts or len(bounds) < 2 or self.shows(make("le", low, high))
        is_clear = variable.name not in free_names(add(low, high))
        return inner.given(*bounds) if is_forward and is_clear else inner

    def holds(self, relation: Node) -> Answer:
        if self.shows(relation):
            return True
        if opposite := negation(relation):
            return False if self._reading(opposite, lambda r: r.shows(opposite)) else None
        return None

    def shows(self, relation: Node) -> bool:
        """Prove a relation. False only means that no proof was found."""
        if relation not in self._shown:
            self._shown[relation] = False
            try:
                self._shown[relation] = self._shows(relation)
            except OutOfReach:
                return False
            except BaseException:  # a budget may run out, which is no answer
                del self._shown[relation]
                raise
        return self._shown[relation]

    def is_zero(self, node: Node) -> Answer:
        return self.holds(make("eq", node, ZERO))

    def is_nonzero(self, node: Node) -> Answer:
        return self.holds(make("ne", node, ZERO))

    def is_positive(self, node: Node) -> Answer:
        """Of a matrix, tell whether it is positive definite."""
        return self.holds(make("succ" if node.shape else "gt", node, ZERO))

    def is_nonnegative(self, node: Node) -> Answer:
        """Of a matrix, tell whether it is positive semidefinite."""
        return self.holds(make("succeq" if node.shape else "ge", node, ZERO))

    def sign(self, node: Node, *, at_a_glance: bool = False) -> int:
        """Return 1 or -1 where that sign is certain, and 0 otherwise."""
        if at_a_glance:
            above, below = (make(op, node, ZERO) for op in ("gt", "lt"))
            return self._reading(node, lambda r: r.shows(above) or -r.shows(below), thorough=True)
        if self.shows(make("gt", node, ZERO)):
            return 1
        return -self.shows(make("lt", node, ZERO))

    def is_real(self, node: Node) -> Answer:
        return bool(self._reading(node, lambda r: r.read(node) == r.read(node).C)) or None

    def is_hermitian(self, node: Node) -> Answer:
        if len(set(node.shape)) > 1:
            return False
        return vanishes(sub(node, make("adjoint", node)), self.scope) or None

    def is_integer(self, node: Node) -> Answer:
        if node.op == "number":
            return node.fraction.denominator == 1
        return bool(self._reading(node, lambda r: scalars.is_integer(r, r.size(node)))) or None

    def is_invertible(self, node: Node) -> Answer:
        return self.is_nonzero(make("det", node) if node.shape else node)

    def side_conditions(self, node: Node, *, evaluated: bool = False) -> tuple[Node, ...]:
        """List the relations that are not shown to hold, and with which a formula has a value.

        With ``evaluated``, its moments, integrals, series and limits are taken to converge.
        """
        return tuple(dict.fromkeys(Demand(self, evaluated=evaluated).unmet(node)))

    def is_defined(self, node: Node) -> Answer:
        """Tell whether a formula has a value throughout, so that all in it converges."""
        return not any(Demand(self).unmet(node)) or None

    def is_smooth(self, node: Node, variable: Node) -> Answer:
        """Tell whether a formula has all derivatives by a variable, if its fixed parts exist."""
        demand = Demand(self, frozenset(free_names(variable)), trusts_fixed_parts=True)
        return not any(demand.unmet(node)) or None

    def evident_sign(self, node: Node) -> Sign:
        """Find a sign, or a matrix's definiteness, from how a tree is built, without expanding."""
        first = node.args[0] if node.args else node
        match node.op:
            case "add":
                signs = list(map(self.evident_sign, node.args))
                return max(signs) if all(signs) else Sign.UNKNOWN
            case "mul" if any(arg.shape for arg in node.args):
                return self._sign_of_congruence(node)
            case "mul" | "div" | "kron" | "hadamard":
                return min(map(self.evident_sign, node.args))
            case "trace" | "det" | "transpose" | "adjoint" | "conj" | "pinv" | "sqrt":
                return self.evident_sign(first)
            case "abs" | "norm" | "singular" | "rank":
                return Sign.NONNEGATIVE
            case "pow" if node.args[1].op == "number":
                k, known = node.args[1].fraction, self.evident_sign(first)
                known = known or Sign(k % 2 == 0 and bool(self.is_hermitian(first)))
                return Sign.POSITIVE if known and k < 0 else known
            case "sum" | "product" | "integral" if not (node.shape and node.op == "product"):
                is_forward = node.args[2] == neg(INFINITY) or node.args[3] == INFINITY
                is_forward = is_forward or self.shows(make("le", *node.args[2:]))
                inner = self.inside(node)
                if (is_forward or node.op != "integral") and inner.is_nonnegative(first):
                    is_finite = node.op == "product" and INFINITY not in walk(node)
                    is_filled = (
                        is_finite or (node.op == "sum" and is_forward)
                    ) and inner.is_positive(first)
                    return Sign.POSITIVE if is_filled else Sign.NONNEGATIVE
                return Sign.UNKNOWN
        return Sign(self._reading(node, lambda reader: inverses.definiteness(reader.read(node))))

    def _sign_of_congruence(self, product: Node) -> Sign:
        links = [factor for factor in product.args if factor.shape]
        half, scale = len(links) // 2, mul(*(x for x in product.args if not x.shape))
        for left, right in zip(links[:half], reversed(links), strict=False):
            if left.shape != right.shape[::-1] or not self.shows(
                make("eq", left, make("adjoint", right))
            ):
                return Sign.UNKNOWN
        middle = links[half : len(links) - half]
        return min(
            Sign.NONNEGATIVE if half else Sign.POSITIVE, *map(self.evident_sign, [scale, *middle])
        )

    def _reading(
        self, node: Node, question: Callable[[Reader], int], thorough: bool = False
    ) -> int:
        """Ask in a new algebra, since an algebra takes it that what it has read has a value."""
        with suppress(OutOfReach):
            return int(question(Reader(self.scope.around(node), thorough=thorough)))
        return 0

    def _shows(self, relation: Node) -> bool:
        if relation.op == "and":
            return all(map(self.shows, relation.args))
        if relation.op == "or":
            return relation in self.scope.relations or self._shows_either(*relation.args)
        if relation.op not in ("eq", "ne", *STRICT):
            return False
        if relation in self.scope.relations:
            return True
        gap = gap_of(relation)
        if relation.op == "eq":
            found = are_equal(relation, self)
        elif relation.op == "ne":
            found = self._is_nonzero(gap)
        elif gap.shape and relation.op not in ("succ", "succeq"):
            found = False
        else:
            found = self._is_positive(gap, STRICT[relation.op]) or self._by_squares(relation)
        return found or self._by_cases(relation)

    def _shows_either(self, *options: Node) -> bool:
        """Show one outright, or the last where the others fail."""
        if any(map(self.shows, options)):
            return True
        sides = (x for option in options[:-1] for x in walk(option) if x.op in STRICT)
        others = [other for other in map(negation, options[:-1]) if other]
        is_ordered = all(self.is_real(gap_of(side)) for side in sides)
        return bool(others) and is_ordered and self.given(*others).shows(options[-1])

    def _is_positive(self, gap: Node, strict: bool) -> bool:
        def question(reader: Reader) -> bool:
            form = reader.read(gap)
            if inverses.definiteness(form) > strict:
                return True
            premises.learn_lemmas(reader, lemmas(gap, self))
            zeros = declared_zeros(reader)
            for version in dict.fromkeys([form, rewritten(form, zeros) if has_arrays else form]):
                if version.is_scalar:
                    effort = positivity.EFFORT
                    if positivity.is_positive(reader, version.scalar, strict=strict, effort=effort):
                        return True
                elif is_definite(version, strict=strict):
                    return True
            return not (strict or form.is_scalar) and follows(form - form.H @ form, zeros)

        is_written_out = gap.shape and contains(gap, "block") and is_small(gap, LARGEST_DETERMINANT)
        if is_written_out and self._by_minors(gap, strict):
            return True
        has_arrays = any(part.shape for part in walk(gap))
        if has_arrays and self.evident_sign(gap) > strict:
            return True
        ways = (False, True) if has_arrays and not contains(gap, "det") else (True,)
        return any(self._reading(gap, question, thorough) for thorough in ways)

    def _by_minors(self, matrix: Node, strict: bool) -> bool:
        """Apply Sylvester's criterion to a small matrix that is written entry by entry."""
        size = int(matrix.shape[0].fraction)
        subsets = [s for k in range(size) for s in combinations(range(1, size + 1), k + 1)]
        reader = EntrywiseReader(self.scope.around(matrix))

        def minor(rows: tuple[int, ...]) -> Node:
            cells = [make("entry", matrix, number(i), number(j)) for i in rows for j in rows]
            return write(reader.read(make("det", make("block", *cells, value=len(rows)))))

        needed = (rows for rows in subsets if not strict or rows[-1] == len(rows))
        return bool(self.is_hermitian(matrix)) and all(
            self.shows(make("gt" if strict else "ge", minor(rows), ZERO)) for rows in needed
        )

    def _by_squares(self, relation: Node) -> bool:
        """Compare norms by their squares, which the other rules can see into."""
        if not any(side.op in ("norm", "abs") for side in relation.args):
            return False
        squares = make(relation.op, *(power(side, 2) for side in relation.args))
        return all(map(self.evident_sign, relation.args)) and self.shows(squares)

    def _is_nonzero(self, node: Node) -> bool:
        def is_nonzero(part: Node) -> bool:
            return self.shows(make("ne", part, ZERO))

        def at_a_glance(reader: Reader) -> bool:
            form = reader.read(node)
            letter = inverses.sole_letter(form)
            return inverses.is_invertible(form) or bool(letter and reader.is_injective(letter))

        first = node.args[0] if node.args else node
        if node.op == "mul" and not any(arg.shape for arg in node.args):
            return all(map(is_nonzero, node.args))
        if node.op in ("div", "abs", "norm") or (node.op in ("pow", "sqrt") and not node.shape):
            return is_nonzero(first) or bool(self._reading(node, at_a_glance))
        if node.op == "det" and contains(first, "block") and is_small(first, LARGEST_DETERMINANT):
            value = write(EntrywiseReader(self.scope.around(node)).read(node))
            if not contains(value, "det"):
                return is_nonzero(value)
        if node.op == "exp" or (node.op == "det" and self._is_invertible(first)):
            return True
        if (found := bool(self._reading(node, at_a_glance, thorough=True))) or node.shape:
            return found
        if self.is_real(node):
            return bool(self.sign(node))
        for term in node.args if node.op == "add" else ():  # as in 1 - exp(i t)
            for wave in (x for x in walk(term) if x.op == "exp" or x.args[:1] == (E,)):
                if any(vanishes(fill(f"x {s} (1 - w)", x=node, w=wave), self.scope) for s in "+-"):
                    return self.shows(fill("re(t) != 0 or sin(im(t)/2) != 0", t=wave.args[-1]))
        return self.shows(fill("x*conj(x) > 0", x=node))

    def _is_invertible(self, matrix: Node) -> bool:
        if matrix.op in ("mul", "kron") and all(
            len(set(factor.shape)) < 2 for factor in matrix.args
        ):
            return all(map(self.is_invertible, matrix.args))
        if matrix.op == "add" and any(contains(x, "norm") for x in self.scope.constraints):
            rest = sub(make("identity", matrix.shape[0]), matrix)
            norms = (make("norm", rest, value=kind) for kind in ("2", "fro", "1", "inf"))
            if any(self.shows(make("lt", norm, ONE)) for norm in norms):  # Neumann's series
                return True
        return bool(self._reading(matrix, lambda r: inverses.is_invertible(r.read(matrix)))) or any(
            self.shows(make("succ", add(side, make("adjoint", side)), ZERO))
            for side in (matrix, neg(matrix))
        )

    def _by_cases(self, relation: Node) -> bool:
        """Split on the branches of a cases, or the sign in the innermost abs, sign, min or max."""
        if choice := next((x for x in walk(relation, skip=SCOPED) if x.op == "cases"), None):
            branches = zip(choice.args[::2], where_each_case(choice, self), strict=False)
            tests = (*choice.args[1::2], None)
            return all(
                (test and self.holds(test) is False)
                or known.shows(substitute(relation, {choice: value}))
                or (not test and self.shows(make("or", *choice.args[1::2])))
                for test, (value, known) in zip(tests, branches, strict=False)
            )
        parts = dict.fromkeys(walk(relation))
        hidden = {inner for part in parts if part.op in SCOPED for inner in walk(part)}
        kinks = [part for part in parts if part.op in _KINKS and part not in hidden]
        kinks = [kink for kink in kinks if all(map(self.is_real, kink.args))]
        if not 0 < len(kinks) <= _MOST_KINKS:
            return False
        kink = kinks[-1]
        a, b = (*kink.args, ZERO)[:2]

        def holds_where(op: Op, value: str) -> bool:
            case, side = substitute(relation, {kink: fill(value, a=a, b=b)}), make(op, a, b)
            return self.holds(side) is False or self.given(side).shows(case)

        above, below, between = _KINKS[kink.op]
        if not holds_where("lt", below):
            return False
        if kink.op != "sign" and holds_where("ge", above):
            return True
        return holds_where("gt", above) and holds_where("eq", between)
