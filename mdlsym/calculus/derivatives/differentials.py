"""The first-order change of a tree, with one rule for each operation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader, is_euclidean
from mdlsym.catalogue import FUNCTIONS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    IMAGINARY,
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    neg,
    power,
    sub,
    substitute,
    symbol,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.templates import about
from mdlsym.formula.tree import WHOLE_VALUED, Node, Op, contains, free_names, walk

_LINEAR = frozenset({"transpose", "trace", "vec", "diag"})


@dataclass(frozen=True)
class Differential:
    """Moves a variable by ``seed`` and its conjugate by ``coseed``. None stands for zero.

    ``gradient`` differentiates a scalar by a real array. With it, a finite sum changes by the sum
    of its terms' gradients, so the seed stays outside the sum.
    """

    scope: Scope
    variable: Node
    seed: Node | None
    coseed: Node | None
    gradient: Callable[[Node, Scope], Node] | None = None

    def of(self, node: Node) -> Node | None:
        """Return the change of a tree."""
        if self.variable.name not in free_names(node):
            return None
        if node.op == "symbol":
            return self.seed
        first, *others = node.args
        match node.op:
            case "add":
                return _total([self.of(term) for term in node.args])
            case "mul" | "kron" | "hadamard":
                return _total([self._in_place(node, k) for k in range(len(node.args))])
            case "trace" if first.shape and (slope := self._slope_in_trace(first)):
                change = self.of(first.args[0])
                return change and make("trace", mul(slope, change))
            case op if op in _LINEAR or (op in ("entry", "column") and self._fixed(*others)):
                return self._in_place(node, 0)
            case "block":
                changes = [self.of(block) or zero_like(block) for block in node.args]
                return make("block", *changes, value=node.value)
            case "cases" if self._fixed(*node.args[1::2]):
                parts = (
                    x if k % 2 else self.of(x) or zero_like(x) for k, x in enumerate(node.args)
                )
                return make("cases", *parts)
            case "div":
                return self.of(mul(first, power(others[0], -1)))
            case "conj":
                seed, coseed = (x and make("conj", x) for x in (self.coseed, self.seed))
                change = replace(self, seed=seed, coseed=coseed).of(first)
                return change and make("conj", change)
            case "adjoint":
                return self.of(make("transpose", make("conj", first)))
            case "re":
                return self.of(div(add(first, make("conj", first)), TWO))
            case "im":
                return self.of(div(sub(first, make("conj", first)), mul(TWO, IMAGINARY)))
            case "norm" if is_euclidean(node):
                square = make("trace", mul(make("adjoint", first), first))
                return _scaled(div(ONE, mul(TWO, node)), self.of(square))
            case "det":
                change = self.of(first)
                return change and mul(node, make("trace", mul(power(first, -1), change)))
            case "array" if others[0] != self.variable and self._fixed(*others[1:]):
                return self._in_place(node, 0)
            case "product" if not first.shape and self._fixed(*others[1:]):
                return _scaled(node, self.of(make("sum", make("log", first), *others)))
            case "sum" | "integral":
                return self._under_binder(node)
            case "pow" | "exp" if first.shape:
                return self._matrix_function(node)
            case "pow" if first.op == "abs" and self._fixed(*others):
                lowered = mul(div(others[0], TWO), power(first, sub(others[0], TWO)))
                return _scaled(lowered, self.of(mul(first.args[0], make("conj", first.args[0]))))
            case "pow":
                lowered = mul(others[0], power(first, sub(others[0], ONE)))
                by_exponent = _scaled(mul(node, make("log", first)), self.of(others[0]))
                return _total([_scaled(lowered, self.of(first)), by_exponent])
            case op if (op in FUNCTIONS or op == "hyper") and not first.shape:
                return self._function(node)
        raise _refusal(node)

    def _fixed(self, *nodes: Node) -> bool:
        return not any(self.variable.name in free_names(node) for node in nodes)

    def _in_place(self, node: Node, k: int) -> Node | None:
        change = self.of(node.args[k])
        return change and make(node.op, *node.args[:k], change, *node.args[k + 1 :])

    def _is_real(self, *nodes: Node) -> bool:
        return all(map(Facts(self.scope).is_real, nodes))

    def _function(self, node: Node) -> Node | None:
        x, y = node.args[0], node.args[-1]
        match node.op:
            case "abs":
                return _scaled(div(ONE, mul(TWO, node)), self.of(mul(x, make("conj", x))))
            case "arg":
                turns = [_scaled(div(ONE, x), self.of(x))]
                turns.append(_scaled(div(neg(ONE), make("conj", x)), self.of(make("conj", x))))
                return _scaled(div(ONE, mul(TWO, IMAGINARY)), _total(turns))
            case "sign" if not self._is_real(x):
                return self.of(div(x, make("abs", x)))
            case "sign":
                return make("cases", ZERO, make("ne", x, ZERO))
            case "floor" | "ceiling" if self._is_real(x):
                return make("cases", ZERO, make("ne", node, x))
            case "min" | "max" if self._is_real(x, y):
                wins: Op = "lt" if node.op == "min" else "gt"
                dx, dy = self.of(x) or ZERO, self.of(y) or ZERO
                return make("cases", dx, make(wins, x, y), dy, make(wins, y, x))
            case "floor" | "ceiling" | "min" | "max" | "delta" | "factorial2":
                raise _refusal(node)
        terms = []
        for k, arg in enumerate(node.args):
            if (change := self.of(arg)) is not None:
                terms.append(mul(_slope(node, k), change))
        return _total(terms)

    def _slope_in_trace(self, node: Node) -> Node | None:
        """Return f'(X), since d tr f(X) = tr(f'(X) dX) whether or not dX commutes with X."""
        if node.op == "pow" and self._fixed(node.args[1]):
            return mul(node.args[1], power(node.args[0], sub(node.args[1], ONE)))
        if node.op == "sqrt":
            return div(power(node, -1), TWO)
        if node.op == "log":
            return power(node.args[0], -1)
        return node if node.op == "exp" else None

    def _matrix_function(self, node: Node) -> Node | None:
        base, reader = node.args[0], Reader(self.scope)
        if (change := self.of(base)) is None and self._fixed(*node.args[1:]):
            return None
        if change is not None and node.op == "exp":
            matrix, step = reader.read(base), reader.read(change)
            if matrix @ step == step @ matrix:
                return mul(change, node)
        elif (count := reader.size(node.args[-1]).constant if node.op == "pow" else None) == -1:
            return change and neg(mul(node, change, node))
        elif count is not None and count.denominator == 1 and abs(count) <= 64:
            return self.of(mul(*[base if count > 0 else power(base, -1)] * abs(int(count))))
        raise _refusal(node)

    def _under_binder(self, node: Node) -> Node | None:
        """Differentiate a finite sum by terms, and a proper integral by Leibniz's rule."""
        body, index, lower, upper = node.args
        terms: list[Node | None] = []
        facts = Facts(self.scope)
        if index != self.variable and not self._fixed(body):
            infinite = any(x.value == "infinity" for end in (lower, upper) for x in walk(end))
            if infinite or (node.op == "integral" and not facts.is_smooth(node, self.variable)):
                raise OutOfReach(
                    f"the calculus cannot justify differentiating under {to_latex(node)}"
                )
            if any(index.name in free_names(seed) for seed in (self.seed, self.coseed) if seed):
                fresh = symbol(index.name + "prime")
                return self.of(make(node.op, substitute(body, {index: fresh}), fresh, lower, upper))
            if self.gradient and self.seed and node.op == "sum" and not body.shape:
                slope = self.gradient(body, facts.declaring(index, "integer").scope)
                total = make("transpose", make("sum", slope, index, lower, upper))
                terms.append(make("trace", mul(total, self.seed)))
            else:
                change = self.of(body)
                terms.append(change and make(node.op, change, index, lower, upper))
        for end, direction in ((upper, ONE), (lower, neg(ONE))):
            if (speed := self.of(end)) is not None:
                if node.op == "sum" or contains(body, "cases", "sign", *WHOLE_VALUED, "arg"):
                    raise _refusal(node)
                terms.append(mul(direction, speed, substitute(body, {index: end})))
        return _total(terms)


def _slope(node: Node, k: int) -> Node:
    """Return the derivative of an analytic function by one argument."""
    if isinstance(node.value, int) and k == len(node.args) - 1:  # a hypergeometric function
        *parameters, z = node.args
        shifted = make("hyper", *(add(p, ONE) for p in parameters), z, value=node.value)
        return mul(div(mul(*parameters[: node.value]), mul(*parameters[node.value :])), shifted)
    if node.op == "hyper" or (slope := FUNCTIONS[node.op].derivatives[k]) is None:
        raise _refusal(node)
    return about(node, slope)


def _total(terms: Sequence[Node | None]) -> Node | None:
    present = [term for term in terms if term is not None]
    return add(*present) if present else None


def _scaled(factor: Node, change: Node | None) -> Node | None:
    return change and mul(factor, change)


def _refusal(node: Node) -> OutOfReach:
    return OutOfReach(f"the derivative of {to_latex(node)} is outside the calculus")
