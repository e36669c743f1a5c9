"""Read tokens under a scope, and give each undeclared symbol the domain that its use suggests."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.tree import BINDERS, MOMENTS, OPTIMA, Node, binding, contains, free_names, walk
from mdlsym.latex.families.bounds import indexing
from mdlsym.latex.families.extents import collapsed, is_open, placed
from mdlsym.latex.families.members import declared_apart, with_gaussians_whole
from mdlsym.latex.families.recursions import unrolled
from mdlsym.latex.grammar import shapes
from mdlsym.latex.grammar.assembly import Assembler
from mdlsym.latex.grammar.cursor import Term, substituted
from mdlsym.latex.grammar.names import spellings
from mdlsym.latex.grammar.outcomes import with_outcomes
from mdlsym.latex.grammar.parser import Notes, Parser
from mdlsym.latex.grammar.tokens import Refusal

_COMPLEX = ("conj", "adjoint", "re", "im", "arg")
_MOST_PASSES = 4
_COUNTERS = frozenset("klmnKLMN")
_OFTEN_RANDOM = frozenset("xyzwsuve")


def interpret(notes: Notes, rule: Callable[[Parser], Term]) -> tuple[Node, Scope]:
    """Parse part of a declaration, and return its tree with a scope that holds all its symbols."""
    (tree, _), scope = _assembled(notes, rule)
    return tree, _self_evident(tree, _completed(tree, scope), notes)


def conclude(notes: Notes, rule: Callable[[Parser], Term]) -> tuple[Node, Node, Scope]:
    """Parse a formula, which settles its families. Return its tree, as meant and as written."""
    (tree, written), scope = _assembled(notes, rule)
    try:
        tree, scope, loose = unrolled(tree, scope)
        (tree, written), scope, caveats = placed([tree, written], scope)
        tree, scope = with_outcomes(tree, scope)
    except ShapeError as error:
        raise Refusal(str(error), notes.tokens[0].at) from None
    tree, written = collapsed(tree), collapsed(written)
    notes.caveats += (*caveats, *_stray_indices(written, scope))
    for name in loose:
        said = notes.missing if contains(tree, *MOMENTS) else notes.caveats
        said.append(f"it is not known which values the recursion of {name} reaches")
    notes.missing += (*_gaps(tree, scope), *declared_apart(tree, scope))
    scope = _self_evident(tree, _completed(tree, scope), notes)
    return tree, written, with_gaussians_whole(scope)


def _stray_indices(written: Node, scope: Scope) -> Iterator[str]:
    """Find an undeclared index outside its sum, as that of a noise power sigma_n^2 may be."""
    summed = {part.args[1] for part in walk(written) if part.op in BINDERS}
    for index in indexing(written):
        known = scope.variables.get(index.name)
        if index in summed and (known is None or known.origin == "guess"):
            held = (p for p in walk(written) if p.op in ("entry", "column") and index in p.args)
            if any(_is_family(part, scope) for part in held):
                yield f"{index} is used outside the sum over it; is it an index or a label there?"


def _assembled(notes: Notes, rule: Callable[[Parser], Term]) -> tuple[list[Node], Scope]:
    written = _parse(notes, rule)
    term, scope = substituted(written), notes.scope
    assembler = partial(Assembler, notes)
    if any(part.op in ("unknown", "identity", "ones", "stack") for part in term.parts()) or any(
        variable.origin == "guess" for variable in scope.variables.values()
    ):
        assembler, scope = _with_shapes(notes, term)
    tree = assembler().tree(term)
    if written is term:
        return [tree, tree], scope
    said = list(notes.caveats), list(notes.missing)
    folded = assembler().tree(written)
    notes.caveats, notes.missing = said  # a folded name hides what these speak of
    return [tree, folded], scope


def _self_evident(tree: Node, scope: Scope, notes: Notes) -> Scope:
    """The variable of an O(), the size of an identity and a name being defined need nothing."""
    variables = dict(scope.variables)
    for name in {part.args[1].name for part in walk(tree) if part.op in BINDERS} & {*variables}:
        if name not in free_names(tree) and name in notes.unknowns:
            field = notes.fields.get(name, variables[name].field)
            variables[name] = replace(variables[name], origin="user", field=field)
    for part in walk(tree) if not notes.lenient else ():
        remainder = part.op in ("order", "little_o")
        symbol = part.args[remainder] if remainder or part.op in ("identity", "ones") else ONE
        if symbol.op == "symbol" and symbol.name in notes.unknowns.keys() & variables.keys():
            field = "integer" if symbol.name in _COUNTERS else variables[symbol.name].field
            variables[symbol.name] = replace(variables[symbol.name], origin="user", field=field)
        for name in free_names(part.args[3]) & variables.keys() if part.op == "array" else ():
            variables[name] = replace(variables[name], origin="user")
        if part.op == "define" and part.args[0].op == "symbol" and part.args[0].name in variables:
            variables[part.args[0].name] = replace(variables[part.args[0].name], origin="user")
    return replace(scope, variables=variables)


def _parse(notes: Notes, rule: Callable[[Parser], Term]) -> Term:
    """Parse again if names are undeclared or form a family: a later use can settle an earlier."""
    scope, term = notes.scope, rule(Parser([], notes))
    again = bool(notes.unknowns or notes.sequences)
    for _ in range(_MOST_PASSES):
        if not again and notes.scope == scope:
            break
        again, scope = False, notes.scope
        notes.missing.clear()
        notes.undecided.clear()
        for twin in notes.twins:
            notes.unknowns[twin].bold = False
        term = rule(Parser([], notes))
    for name, at in notes.undecided.items():
        raise Refusal(f"{name} may be a function or a factor here; declare it", at)
    return term


def _with_shapes(notes: Notes, term: Term) -> tuple[partial[Assembler], Scope]:
    scope, written = notes.scope, spellings(notes.tokens)
    guessed = {name for name, variable in scope.variables.items() if variable.origin == "guess"}
    sizes = {
        n for v in scope.variables.values() for size in v.symbol.shape for n in free_names(size)
    }
    solution = shapes.solve(term, notes, (guessed & sizes) - written, Assembler(notes).node)
    found = [solution.resolved(size) for pair in solution.sizes.values() for size in pair]
    unnamed = list(dict.fromkeys(p for size in found for p in walk(size) if str(p.value)[0] == "?"))
    # With one size to name, an undeclared n in the formula is that size.
    spare = [n for n in "nN" if n in notes.bare and not solution.kinds.get(n) and len(unnamed) == 1]
    spare = [name for name in spare if build.symbol(name) not in found]
    fresh = _fresh_names({*written, *notes.known})
    for size in unnamed:
        solution.links[size] = build.symbol(spare[0] if spare else next(fresh))
    table = {size: solution.resolved(size) for size in solution.links if size.name[0] != "?"}

    def shape(key: str | Term) -> tuple[Node, Node]:
        if key not in solution.sizes:  # the shapes clash, and the search stopped short of it
            kind = solution.kinds.get(key if isinstance(key, str) else "?" + key.op, 0)
            size = build.symbol(next(fresh))
            solution.sizes[key] = (size if kind else ONE, size if kind > 1 else ONE)
        rows, columns = map(solution.resolved, solution.sizes[key])
        return rows, columns

    def fit(node: Node) -> Node:
        return build.substitute(node, table) if table else node

    variables = {name: v for name, v in scope.variables.items() if v.symbol not in table}
    scope = replace(scope, variables=variables).mapped(fit) if table else scope
    return partial(Assembler, notes, shape, fit), scope


def _fresh_names(taken: set[str]) -> Iterator[str]:
    yield from (name for name in "nmpqr" if name not in taken)
    yield from (name for k in count(1) if (name := f"n_{k}") not in taken)


def _gaps(tree: Node, scope: Scope) -> Iterator[str]:
    """Say what keeps a formula from being decided at all."""
    for part in walk(tree):
        if part.op == "apply":
            yield f"the function {part.name} is not defined: define it with `:=`"
        elif part.op == "derivative":
            names = [node.name for node in walk(part.args[0]) if node.op == "symbol"]
            unsure = [
                n for n in names if n not in scope.variables or scope.variables[n].origin != "user"
            ]
            if unsure and part.args[1].name not in names:
                yield f"it is not said how {unsure[0]} depends on {part.args[1].name}"
        elif part.op in MOMENTS:
            names = list(dict.fromkeys(node.name for node in walk(part) if node.op == "symbol"))
            known = [scope.variables[name] for name in names if name in scope.variables]
            sure = {v.symbol.name for v in known if v.law or v.origin == "user"}
            likely = [name for name in names if name[0] in _OFTEN_RANDOM and name not in sure]
            likely = [name for name in likely if name.partition("_")[0] in _OFTEN_RANDOM]
            if likely or (names and not any(variable.law for variable in known)):
                name = (likely or names)[0]
                yield f"a moment needs a law, such as `{name} ~ N(0, 1)`, for what is random in it"


def _free_parts(node: Node, bound: frozenset[str]) -> Iterator[tuple[Node, frozenset[str]]]:
    yield node, bound
    for k, arg in enumerate(node.args):
        binds = node.op in BINDERS and k < len(binding(node)[0])
        yield from _free_parts(arg, bound | {node.args[1].name} if binds else bound)


def _completed(tree: Node, scope: Scope) -> Scope:
    parts = list(_free_parts(tree, frozenset()))
    symbols = {p.name: p for p, bound in parts if p.op == "symbol" and p.name not in bound}
    ranging = (
        p.args[1] for p, _ in parts if p.op in OPTIMA or (p.op == "integral" and p.args[1].shape)
    )
    symbols |= {symbol.name: symbol for symbol in ranging if not _is_index(symbol, tree)}
    sizes: set[str] = set()
    for size in {size for part, _ in parts for size in part.shape}:
        sizes |= free_names(size)
    sizes &= free_names(tree)
    whole = sizes | set(_integers(parts))
    variables, constraints = dict(scope.variables), list(scope.constraints)
    imaginary = any(part.op in _COMPLEX or part.value == "conj" for part, _ in parts)
    imaginary |= any(part.op == "law" and part.name[0] == "C" for part, _ in parts)
    imaginary |= any(variables[n].field == "complex" for n in symbols if n in variables)
    operands = {part.args[0] for part, _ in parts if part.op in _COMPLEX}
    operands |= {part.args[1] for part, _ in parts if part.op == "derivative" and part.value}
    for name in (*sorted(sizes), *symbols):
        symbol = symbols.get(name) or build.symbol(name)
        if name not in variables:
            likely = symbol.shape or symbol in operands or name[0] in "zw"
            field: Field = "complex" if imaginary and likely else "real"
            variables[name] = Variable(symbol, field, origin="guess")
        guess = variables[name].origin == "guess"
        if name in whole and not symbol.shape and (guess or variables[name].field == "real"):
            variables[name] = replace(variables[name], field="integer")
        elif guess and name in _COUNTERS and not symbol.shape and _counts(symbol, parts):
            variables[name] = replace(variables[name], field="integer")
            constraints.append(make("ge", symbol, ZERO))
    plain = {size.name for part, _ in parts for size in part.shape if size.op == "symbol"}
    for name in sorted(sizes):
        if name in plain or name not in scope.variables:
            constraints.append(make("ge", variables[name].symbol, ONE))
    for part, bound in parts:
        for condition in _conditions(part, variables, scope):
            if not free_names(condition) & bound:
                constraints.append(condition)
    return replace(scope, variables=variables, constraints=tuple(dict.fromkeys(constraints)))


def _is_index(symbol: Node, tree: Node) -> bool:
    return not symbol.shape and make("eq", make("floor", symbol), symbol) in walk(tree)


def _integers(parts: list[tuple[Node, frozenset[str]]]) -> Iterator[str]:
    """Yield the symbols that index, or that end a sum."""
    for part, bound in parts:
        first = {"entry": 1, "column": 1, "delta": 0, "sum": 2, "product": 2, "array": 2}.get(
            part.op
        )
        for index in part.args[first:] if first is not None else ():
            if all(node.op in ("symbol", "number", "add", "mul") for node in walk(index)):
                yield from free_names(index) - bound


def _counts(symbol: Node, parts: list[tuple[Node, frozenset[str]]]) -> bool:
    counting = ("factorial", "factorial2", "binomial", "polygamma", "rising")
    return any(
        (part.op in counting and symbol in walk(part))
        or (part.op == "pow" and symbol in walk(part.args[1]))
        for part, _ in parts
    )


def _conditions(part: Node, variables: dict[str, Variable], scope: Scope) -> Iterator[Node]:
    """Yield what goes without saying: indices are in range, and guessed divisors are not zero."""
    if part.op in ("entry", "column"):
        shape = part.args[0].shape[part.op == "column" :]
        for index, size in zip(part.args[1:], shape, strict=False):
            if size.op == "symbol" and is_open(size.name, scope):
                continue
            if index.op != "number":
                yield make("ge", index, ONE)
            if index not in (size, ONE) and (
                index.args or size.op != "number" or index.op == "symbol"
            ):
                yield make("le", index, size)
            origins = {variables[n].origin for n in free_names(size) if n in variables}
            for name in free_names(index) if origins <= {"user"} else ():
                new = name in variables and (name not in scope.variables or _is_family(part, scope))
                if (
                    new
                    and part.args[0].op != "block"
                    and (not index.args or _is_family(part, scope))
                ):
                    variables[name] = replace(variables[name], origin="user")
        return
    if part.op in ("sum", "product", "array") and part.args[3].op == "symbol":
        if part.args[3].name not in scope.variables and part.args[2].op == "number":
            yield make("ge", part.args[3], part.args[2])
        return
    exponent = part.args[1] if part.op == "pow" else ONE
    inverse = exponent.op == "number" and exponent.fraction < 0
    if not inverse and part.op != "div":
        return
    divisor = part.args[0 if inverse else 1]
    used = [
        variables[node.name]
        for node in walk(divisor)
        if node.op == "symbol" and node.name in variables
    ]
    unknowable = any(
        node.op in (*MOMENTS, *BINDERS, "apply", "derivative", "order") for node in walk(divisor)
    )
    if unknowable or all(v.origin == "user" for v in used) or any(v.law for v in used):
        return
    while divisor.op in ("transpose", "adjoint", "conj"):
        divisor = divisor.args[0]
    if divisor.op == "symbol" and divisor.shape:
        variable = variables[divisor.name]
        variables[divisor.name] = replace(variable, properties=variable.properties | {"invertible"})
    else:
        yield make("ne", make("det", divisor) if divisor.shape else divisor, ZERO)


def _is_family(entry: Node, scope: Scope) -> bool:
    holder = scope.variables.get(str(entry.args[0].value))
    return bool(holder and holder.indices)
