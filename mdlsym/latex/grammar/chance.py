"""Build the nodes of probability, now that shapes and laws are known."""

from mdlsym.catalogue import LAWS
from mdlsym.errors import ShapeError
from mdlsym.formula import build, templates
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import FLIPPED, RELATIONS, Node, free_names, walk
from mdlsym.latex.families.bounds import gap
from mdlsym.latex.grammar.cursor import Term
from mdlsym.latex.grammar.notes import Notes


def assemble(term: Term, args: tuple[Node, ...], notes: Notes) -> Node:
    first = args[0]
    match term.op:
        case "follows":
            return make("follows", first, _fitted(args[1], first.shape))
        case "density":
            return _density(first, _fitted(args[1], first.shape), notes.scope)
        case "divergence":
            shapes = [arg.shape for law in args for arg in law.args if arg.shape]
            square = LAWS[first.name].shape == "square"
            shape = (shapes[0][0], shapes[0][0] if square else ONE) if shapes else ()
            return make("divergence", *(_fitted(law, shape) for law in args))
        case "joint":
            return Node("and", tuple(map(_untransposed, args)))
        case "pdf":  # a joint density is a chain of conditional ones
            points = sorted(first.args, key=lambda x: -len(notes.scope.around(x).variables))
            links = (_given(x, (*points[k:], *args[1:]), notes) for k, x in enumerate(points, 1))
            return build.mul(*(make("pdf", link) for link in links))
    return _given(first, (*args[1:], *_held(first, term.value, notes.scope)), notes)


def law(name: str, args: tuple[Node, ...], notes: Notes) -> Node:
    """Build a law with the catalogue's parameters, whichever convention it was written in."""
    *rest, last = args
    match name:
        case "Gamma" if notes.convention("gamma") == "rate":
            last = build.div(ONE, last)
        case "Exp" if notes.convention("exponential") == "mean":
            last = build.div(ONE, last)
        case "N" if _is_deviation(last, notes):
            last = build.power(last, 2)
    return make("law", *rest, last, value=name)


def _is_deviation(spread: Node, notes: Notes) -> bool:
    """Only a lone sigma leaves it open whether a normal law is given by its variance."""
    if spread.shape or spread == ZERO:
        return False
    is_sigma = spread.op == "symbol" and spread.name.partition("_")[0] == "sigma"
    is_asked = is_sigma or "normal" in notes.scope.conventions
    return is_asked and notes.convention("normal") == "deviation"


def _untransposed(node: Node) -> Node:
    return node.args[0] if node.op == "transpose" else node


def _given(quantity: Node, conditions: tuple[Node, ...], notes: Notes) -> Node:
    """Condition a quantity. To be given a parameter says nothing, and is left out."""
    kept, variables = [], notes.scope.variables
    for condition in map(_untransposed, conditions):
        names = free_names(condition)
        declared = [variables[name] for name in names if name in variables]
        defined = names & notes.scope.definitions.keys() or any(
            p.op == "apply" for p in walk(condition)
        )
        if defined or names & notes.scope.arbitrary.keys() or any(v.law for v in declared):
            kept.append(condition)
        elif len(declared) < len(names) or any(v.origin == "guess" for v in declared):
            notes.missing.append(f"the condition {condition} needs a law for what is random in it")
            kept.append(condition)
        elif condition.op in RELATIONS:
            raise ShapeError("nothing in this condition is random; declare it as a premise")
    return make("given", quantity, *dict.fromkeys(kept)) if kept else quantity


def _held(body: Node, averaged: list[str] | None, scope: Scope) -> list[Node]:
    """List the random variables that E_x leaves as they are."""
    if not averaged:
        return []
    random = [
        v for name, v in scope.around(body).variables.items() if v.law and name not in averaged
    ]
    if free_names(body) & {*scope.definitions, *scope.arbitrary}:
        raise ShapeError("it is not clear what else is random here; write E[... | ...]")
    if any(v.law and free_names(v.law) & {*averaged} for v in random):
        raise ShapeError("another law depends on what is averaged; write E[... | ...]")
    return [variable.symbol for variable in random]


def _density(point: Node, law: Node, scope: Scope) -> Node:
    value = templates.density(law, point)
    if value is None:
        raise ShapeError(f"the density of {law.name} is not known for these parameters")
    if point.shape:
        return _plain(value)
    declared = scope.variables.get(str(point.value))
    known = [
        *scope.constraints,
        *(templates.in_support(point, declared.law) if declared and declared.law else ()),
    ]
    tests = [
        test
        for test in templates.in_support(point, law)
        if not any(implies(old, test) for old in known)
    ]
    test = make("and", *tests) if tests[1:] else None
    return make("cases", value, test or tests[0], ZERO) if tests else value


def _plain(node: Node) -> Node:
    """Drop a zero mean, and the trace that a density has only for a matrix."""
    node = build.rebuild(node, _plain)
    centred = node.op == "add" and node.args[1:] == (build.neg(make("zeros", *build.sizes(node))),)
    return node.args[0] if centred or (node.op == "trace" and not node.args[0].shape) else node


def implies(known: Node, bound: Node) -> bool:
    """Tell whether one bound on a quantity gives another, by comparing the two."""
    if known.op not in FLIPPED or bound.op not in FLIPPED:
        return False
    below, above = known.args if known.op[0] == "l" else known.args[::-1]
    low, high = bound.args if bound.op[0] == "l" else bound.args[::-1]
    if below.shape or low.shape:
        return known == bound
    room = gap(build.sub(high, low), build.sub(above, below))
    return room is not None and (
        room > 0 or (room == 0 and (known.op[1] == "t" or bound.op[1] == "e"))
    )


def _fitted(law: Node, shape: build.Shape) -> Node:
    """Check a law's parameters against the shape of its variable, and give a zero its shape."""
    square = (shape[0], shape[0]) if shape and shape[0] != ONE else ()
    kind = LAWS[law.name].shape
    shapes: list[build.Shape] = [shape * (kind == "array"), *[square * (kind != "scalar")] * 2]
    parameters = [
        make("zeros", *wanted) if parameter == ZERO and wanted else parameter
        for parameter, wanted in zip(law.args, shapes, strict=False)
    ]
    fits = [parameter.shape for parameter in parameters] == shapes[: len(parameters)]
    if not fits or (kind != "array" and shape != shapes[1]):
        raise ShapeError(f"the parameters of {law.name} do not fit the shape of its variable")
    return make("law", *parameters, value=law.name)
