"""Work out what to generate from a formula: its value, its arguments and their domain."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from mdlsym.codegen.ir.expr import Expr, variable, walk
from mdlsym.codegen.ir.translate import Translator
from mdlsym.codegen.kernel import Kernel, build_kernel
from mdlsym.codegen.measure.sampling import Domain
from mdlsym.codegen.targets.base import Printer
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula import tree as trees
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, Node, contains, free_names

MOST_OPERATIONS = 600
MOST_VARIABLES = 40
DEEPEST = 60
_OPTIONAL = ("digamma", "polygamma", "erfcx", "erfinv", "erfcinv", "gammainc", "gammaincc")


def value_and_scope(tree: Node, scope: Scope) -> tuple[Node, Scope]:
    """Return the expression to evaluate, and a scope that holds just its arguments."""
    named: set[str] = set()
    if tree.op in ("eq", "define", "approx"):
        left, tree = tree.args
        if left.op == "symbol" and left.name in free_names(tree):
            raise InputError(f"{left.name} is on both sides; give an expression for it alone")
        named = {left.name} if left.op == "symbol" else set()
    elif tree.op == "and" and all(step.op in ("eq", "define", "approx") for step in tree.args):
        if any(a.args[1] != b.args[0] for a, b in zip(tree.args, tree.args[1:], strict=False)):
            raise InputError("there are several equations; give one at a time")
        return value_and_scope(
            replace(tree.args[0], args=(tree.args[0].args[0], tree.args[-1].args[1])), scope
        )
    elif tree.op in (*RELATIONS, "and", "or", "follows"):
        raise InputError("this is a statement, which has no value; give an expression or y = ...")
    _check_size(tree)
    if contains(tree, *MOMENTS, "derivative"):
        from mdlsym.calculus import resolve

        derivation = resolve(tree, scope)
        tree = derivation.tree
        scope = replace(scope, constraints=scope.constraints + derivation.conditions)
        _check_size(tree)
    free = free_names(tree)
    named |= {part.args[1].name for part in trees.walk(tree) if part.op in BINDERS}
    has_matrices = any(part.shape for part in trees.walk(tree))
    variables = {
        name: declared
        for name, declared in scope.variables.items()
        if name in free
        or (
            not (name in named or declared.law or declared.origin == "guess")
            and (has_matrices or not declared.symbol.shape)
        )
    }
    for part in trees.walk(tree):
        if part.op == "symbol" and part.name in free:
            variables.setdefault(part.name, Variable(part))
    if len(variables) > MOST_VARIABLES:
        raise OutOfReach(f"a formula may have at most {MOST_VARIABLES} variables")
    # The reader keeps undeclared symbols off singularities, but a removable one gets its limit.
    guessed = {name for name, declared in variables.items() if declared.origin == "guess"}
    bounds = (b for b in scope.constraints if b.op != "ne" or not free_names(b) & guessed)
    return tree, replace(scope, variables=variables, constraints=tuple(bounds))


def _check_size(tree: Node) -> None:
    level, count = [tree], 0
    for _ in range(DEEPEST):
        level = [arg for part in level for arg in part.args]
        count += len(level)
        if count > 20 * MOST_OPERATIONS:
            raise OutOfReach(f"a formula may have at most {MOST_OPERATIONS} operations")
    if level:
        raise OutOfReach(f"a formula may be nested at most {DEEPEST} deep")


def scalars(scope: Scope) -> dict[Node, Expr]:
    return {
        declared.symbol: variable(name, declared.field)
        for name, declared in scope.variables.items()
        if not declared.symbol.shape
    }


def scalar_kernel(
    tree: Node,
    leaves: Mapping[Node, Expr],
    constraints: Sequence[Node],
    printer: type[Printer],
    conditions: Sequence[Expr] = (),
) -> Kernel:
    """Stabilise a scalar formula, whose parameters are the variables in ``leaves``."""
    translate = Translator(leaves)
    formula = translate(tree)
    if sum(bool(part.args) for part in walk(formula)) > MOST_OPERATIONS:
        raise OutOfReach(f"a formula may have at most {MOST_OPERATIONS} operations")
    printer.check(formula)
    bounds = list(conditions)
    for constraint in constraints:
        # One that involves anything else is left out, which only widens the domain.
        with suppress(OutOfReach):
            bounds.append(translate(constraint))
    parameters = tuple(part for part in walk(*leaves.values()) if part.op == "variable")
    missing = [op for op in _OPTIONAL if op not in printer.real]
    return build_kernel(formula, Domain(parameters, tuple(bounds)), missing)
