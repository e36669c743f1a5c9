"""Extend a scope as a derivation goes, and ask what it implies."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain, count

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.budget import within
from mdlsym.catalogue import LAWS
from mdlsym.formula.build import INFINITY, ONE, make, sizes, substitute, symbol
from mdlsym.formula.scope import Field, Scope, Variable, random_variables
from mdlsym.formula.templates import about, in_support
from mdlsym.formula.tree import Node, Op, conjuncts, free_names, walk
from mdlsym.latex.families.bounds import bounded

WISHART = ("W", "CW")
_STEPS_TO_SHOW = 400_000


def holds(relation: Node, scope: Scope) -> bool:
    """Tell whether the declarations are known to imply a relation."""
    return bool(within(_STEPS_TO_SHOW, lambda: Facts(scope).shows(relation)))


def differ(first: Node, second: Node, scope: Scope) -> bool:
    """Tell at a glance whether two indices differ. Most do not, and a search would be wasted."""
    reader = Reader(scope.around(first, second))
    return reader.shows(make("ne", first, second)) or any(
        make("ne", *pair) in scope.constraints for pair in ((first, second), (second, first))
    )


def assuming(scope: Scope, *relations: Node) -> Scope:
    parts = conjuncts(*relations)
    return replace(scope, constraints=tuple(dict.fromkeys((*scope.constraints, *parts))))


def fresh(scope: Scope, letters: str, *shape: Node, avoiding: Iterable[Node] = ()) -> Node:
    """Return a symbol that means nothing yet, named by the first free one of these letters."""
    used = {part.name for node in avoiding for part in walk(node) if part.op == "symbol"}
    names = chain(letters, (f"{letters[0]}_{k}" for k in count(1)))
    taken = {*scope.variables, *scope.definitions, *used}
    return symbol(next(name for name in names if name not in taken), *shape)


def drawn_from(law: Node, letters: str, scope: Scope, *shape: Node) -> tuple[Node, Scope]:
    """Declare a new variable with this law, independent of all others given its parameters."""
    x = fresh(scope, letters, *shape)
    return x, scope.declaring(_with_what_its_law_implies(Variable(x, law=law)))


def family_of(variable: Variable) -> str:
    return variable.law.name if variable.law else ""


def ancestors(variables: Iterable[Variable], scope: Scope) -> set[str]:
    """Name the random variables on which the laws of these depend, however remotely."""
    parents = [p for v in variables if v.law for p in random_variables(v.law, scope) if p is not v]
    return {p.symbol.name for p in parents} | ancestors(parents, scope) if parents else set()


def support(variable: Variable) -> list[Node]:
    """List the bounds that a real scalar with a law keeps almost surely, or a family of them."""
    if variable.law is None:
        return []
    record, x = LAWS[variable.law.name], variable.symbol
    if x.shape and (record.shape != "scalar" or x.shape[1] != ONE):
        return []
    indices = {index.name for index in variable.indices}
    tests = (test for test in in_support(ONE, variable.law) if not free_names(test) & indices)
    return [bound for test in tests for bound in bounded(test.op, x, test.args[1])]


def observed(scope: Scope, names: Collection[str]) -> Scope:
    """Turn random variables into known ones, which lie in their supports."""
    known = [scope.variables[name] for name in scope.variables if name in names]
    bounds = (bound for variable in known for bound in support(variable))
    return assuming(scope.declaring(*(replace(v, law=None) for v in known)), *bounds)


def all_observed(scope: Scope) -> Scope:
    return observed(scope, scope.variables)


def needs_of(law: Node) -> list[Node]:
    """List the bounds that a scalar law sets on its parameters."""
    parts = walk(about(law, LAWS[law.name].valid))
    return [part for part in parts if part.op in ("lt", "le", "gt", "ge") and free_names(part)]


def with_implied_properties(scope: Scope) -> Scope:
    """Record what the laws say of their variables, and need of their scalar parameters."""
    scope = scope.declaring(*map(_with_what_its_law_implies, scope.variables.values()))
    needs = []
    for variable in scope.variables.values():
        law = variable.law
        if law and LAWS[law.name].shape == "scalar" and not ancestors([variable], scope):
            indices = set[str]().union(*map(free_names, variable.indices))
            needs += [p for p in needs_of(law) if not free_names(p) & indices]
    return assuming(scope, *needs)


def _with_what_its_law_implies(variable: Variable) -> Variable:
    if variable.law is None:
        return variable
    record = LAWS[variable.law.name]
    square = {"hermitian", "positive semidefinite"} if record.shape == "square" else set()
    return replace(variable, field=record.values, properties=variable.properties | square)


def with_indices_in_range(node: Node, scope: Scope) -> Scope:
    """Record that each free index of an entry or a column lies within its array."""
    bound = {part.args[1].name for part in walk(node) if part.op in ("sum", "product", "array")}
    for part in (part for part in walk(node) if part.op in ("entry", "column")):
        lengths = sizes(part.args[0])[part.op == "column" :]
        for index, length in zip(part.args[1:], lengths, strict=True):
            if index.op == "symbol" and index.name not in bound & free_names(node) ^ bound:
                scope = assuming(scope, make("ge", index, ONE), make("le", index, length))
    return scope


def inside(binder: Node, scope: Scope) -> tuple[Node, Node, Scope]:
    """Return the body and the variable of a sum, product, array or integral, and their scope.

    The variable is renamed if its name means something to a law, a size or the ends.
    """
    body, index, low, high = binder.args
    laws = [v.law for v in scope.variables.values() if v.law and index not in v.indices]
    lengths = [size for v in scope.variables.values() for size in v.symbol.shape]
    if any(index.name in free_names(node) for node in (*laws, *lengths, low, high)):
        old, index = index, fresh(scope, "kjmr", *index.shape, avoiding=[binder])
        body = substitute(body, {old: index})
    declared = scope.variables.get(index.name)
    field: Field = "real" if binder.op == "integral" else "integer"
    if index.shape and declared:
        field = declared.field
    outer = replace(scope, constraints=scope.constraints_without(index.name))
    ops: tuple[Op, Op] = ("gt", "lt") if binder.op == "integral" else ("ge", "le")
    bounds = [
        make(op, index, end)
        for op, end in zip(ops, (low, high), strict=True)
        if INFINITY not in walk(end)
    ]
    if binder.op == "integral" and len(bounds) == 2 and not holds(make("le", low, high), scope):
        bounds = []
    return body, index, assuming(outer.declaring(Variable(index, field)), *bounds)
