"""Read one formula under its declarations."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from mdlsym.claims import Reading
from mdlsym.errors import InputError, ReadError
from mdlsym.formula.build import ONE, make, rebuild
from mdlsym.formula.scope import Origin, Scope
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.latex.declarations import decompositions, laws, remarks
from mdlsym.latex.declarations.builder import under
from mdlsym.latex.declarations.scopes import declare
from mdlsym.latex.declarations.statements import statements
from mdlsym.latex.families.members import unjoined_columns
from mdlsym.latex.grammar import operators
from mdlsym.latex.grammar.cursor import Term, built, has, is_relation, joined, split
from mdlsym.latex.grammar.ellipses import without_dots
from mdlsym.latex.grammar.guessing import conclude
from mdlsym.latex.grammar.parser import Notes, Parser
from mdlsym.latex.grammar.tokens import MAX_LENGTH, Refusal, Token, tokenize
from mdlsym.latex.grammar.vocabulary import CONVENTIONS, RELATION_SIGNS
from mdlsym.latex.source.macros import expand_formula
from mdlsym.latex.source.rows import flattened

_MOST_READINGS = 12


@dataclass(frozen=True)
class TracedReading:
    """A reading, with the names that were taken from a convention or a definition."""

    reading: Reading
    borrowed: set[str]


def read_formula(latex: str, scope: Scope | None = None, *, limit: str = "") -> Reading:
    r"""Read a relation or a bare expression: all of it, or none.

    Parameters
    ----------
    latex
        The formula. Side remarks such as ``\quad (x > 0)`` declare its symbols.
    scope
        The declarations. Symbols that they leave out get the domain that their use suggests.
    limit
        The limit of any O() for which the formula states none, such as ``n \to \infty``.

    Raises
    ------
    ReadError
        If the formula cannot be read without guessing. The message points at the place.
    """
    if not isinstance(latex, str):
        raise InputError(f"a formula must be text, not {type(latex).__name__}")
    try:
        latex = expand_formula(latex) if len(latex) <= MAX_LENGTH else latex
        display = remarks.part(flattened(tokenize(latex)))
        if limit and display.limit is None:
            display.limit = remarks.part(tokenize(rf"0 \quad {limit}")).limit
        return read_display(display, scope or Scope(), "user").reading
    except Refusal as refusal:
        raise refusal.placed(latex) from None


def read_display(display: remarks.Display, scope: Scope, origin: Origin) -> TracedReading:
    """Read a display's claims, under a scope to which its remarks are added.

    It is read again under each convention that the scope leaves open and that the formula uses.
    """
    met: set[str] = set()
    results: list[tuple[dict[str, str], TracedReading]] = []
    try:
        results.append(({}, _read(display, scope, origin, met)))
    except Refusal as refusal:
        failure = refusal
        met &= {"star", "gradient", "jacobian"}  # these may be what the shapes need
    else:
        met |= results[0][1].reading.scope.unfixed
    keys = sorted(met - scope.conventions.keys())
    for values in islice(product(*(CONVENTIONS[key] for key in keys)), 1, _MOST_READINGS):
        chosen = {k: v for k, v in zip(keys, values, strict=True) if v != CONVENTIONS[k][0]}
        with suppress(ReadError):
            result = _read(display, under(scope, chosen), origin, set())
            if not any(_is_same(result.reading, old.reading) for _, old in results):
                results.append((chosen, result))
    if not results:
        raise failure
    first, others = results[0][1], tuple((chosen, other.reading) for chosen, other in results[1:])
    return replace(first, reading=replace(first.reading, alternatives=others))


def _is_same(new: Reading, old: Reading) -> bool:
    """On scalars a star means the same either way."""

    def plain(node: Node) -> Node:
        node = rebuild(node, plain)
        return make("conj", *node.args) if node.op == "adjoint" and not node.shape else node

    scopes = [reading.scope.around(reading.tree).mapped(plain) for reading in (new, old)]
    said = [(scope.variables, scope.constraints) for scope in scopes]
    return plain(new.tree) == plain(old.tree) and said[0] == said[1]


def _read(display: remarks.Display, scope: Scope, origin: Origin, met: set[str]) -> TracedReading:
    described = set[str]()
    for remark in display.remarks:
        try:
            said = statements(remark, origin)
            scope = declare(said, scope)
            described |= {name for s in said if s.kind == "words" for name in s.subjects}
        except Refusal as refusal:
            at = display.claims[-1][-1].at + 1
            raise Refusal(f"the side remark cannot be read: {refusal}", at) from None
    claims = written_out(display, (*scope.variables, *scope.definitions)).claims
    tokens = [token for claim in claims for token in claim]
    notes = Notes(scope, tokens, display.limit)
    notes.lenient, notes.conventions = origin == "text", met

    def rule(parser: Parser) -> Term:
        terms = [parser.read_relation(claim) for claim in claims]
        for term, claim in zip(terms, claims, strict=True):
            if len(terms) > 1 and not is_relation(term):
                raise Refusal("this is neither a relation nor a side remark", claim[0].at)
        term = joined("and", terms)
        if display.limit is None or any(
            part.op in ("order", "little_o", "limit") for part in term.parts()
        ):
            return term
        if all(part.op != "approx" for part in term.parts()):
            notes.missing.append("the formula is stated in a limit, but has no O() to say how")
        return Term("and", (term, operators.order(parser, built(ONE), 0)))

    tree, written, scope = conclude(notes, rule)
    if tree.op == "and" and tree.args[-1].op == "order":
        tree, scope = tree.args[0], replace(scope, limit=tree.args[1])
        written = written.args[0]
    if display.hypothesis:
        notes.caveats.append(f"it is stated under the hypothesis {display.hypothesis}")
    if name := laws.truncated(tree, scope):
        raise Refusal(
            f"{name} has a law and a bound, and truncated laws are not read", tokens[0].at
        )
    notes.caveats += (*_dependences(tree, scope), *decompositions.unordered(tree, scope))
    notes.caveats += unjoined_columns(tree, scope)
    used = scope.around(tree).variables
    if strays := described - used.keys():
        notes.caveats.append(f"a side remark speaks of {min(strays)}, which is not in the formula")
    if guessed := [name for name, variable in used.items() if variable.origin == "guess"]:
        seen = [name for name in guessed if name in notes.unknowns or name in free_names(tree)]
        names = [name for name in seen if name in notes.unknowns] or seen or guessed
        notes.caveats.append(
            f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} not declared, so this may "
            "be a condition or an equation to solve, or be meant on a smaller domain"
        )
    doubt, missing = (*notes.caveats, "")[0], (*notes.missing, "")[0]
    scope = replace(scope, restated=None)
    reading = Reading(tree, scope, doubt, missing, written if written != tree else None)
    return TracedReading(reading, notes.borrowed)


def written_out(display: remarks.Display, taken: Iterable[str] = ()) -> remarks.Display:
    """Put operators for ellipses, and two claims for one with plus-minus signs."""
    claims = [variant for claim in display.claims for variant in _signs(without_dots(claim, taken))]
    return replace(display, claims=claims)


def _dependences(tree: Node, scope: Scope) -> Iterator[str]:
    """Find a symbol that a derivative holds fixed, though an equation gives it in the variable."""
    equations = [bound.args for bound in scope.constraints if bound.op == "eq"]
    for body, variable in (part.args for part in walk(tree) if part.op == "derivative"):
        for symbol, value in (*equations, *(sides[::-1] for sides in equations)):
            is_held = (
                symbol.op == "symbol" and symbol != variable and symbol.name in free_names(body)
            )
            if is_held and free_names(variable) & free_names(value):
                yield f"the derivative holds {symbol.name} fixed; to let it vary, define it with :="


def _signs(claim: list[Token]) -> list[list[Token]]:
    """Read a formula with plus-minus signs on both sides as its upper and its lower form."""
    double = (r"\pm", r"\mp")
    sides = [[t for t in side if t.text in double] for side in split(claim, *RELATION_SIGNS)]
    if not any(sides):
        return [claim]
    if sum(map(bool, sides)) < 2 and has(claim, "=", ":=", r"\approx"):
        at = next(side for side in sides if side)[0].at
        raise Refusal("a \\pm on one side may mean either sign or both", at)
    return [
        [replace(t, text=signs[double.index(t.text)]) if t.text in double else t for t in claim]
        for signs in ("+-", "-+")
    ]
