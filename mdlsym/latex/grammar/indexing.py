"""Tell an index from a label, and read the members of families."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names
from mdlsym.latex.families import members as families
from mdlsym.latex.families.extents import declared_range, open_size
from mdlsym.latex.families.members import Member
from mdlsym.latex.grammar import arrays, calls
from mdlsym.latex.grammar.cursor import Term, built, has, split, texts
from mdlsym.latex.grammar.names import Name, lone_name, spellings
from mdlsym.latex.grammar.tokens import Refusal, Token

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

INDEX_LETTERS = frozenset([*"ijklmnpqrd", "ell"])


def bound_in(parser: Parser, script: list[Token] | None) -> list[str]:
    return sorted(spellings(script) & parser.bound.keys()) if script and parser.bound else []


def is_index(parser: Parser, tokens: list[Token], also: tuple[str, ...] = ()) -> bool:
    """Tell a subscript that counts from one that labels, such as the x of R_x."""

    def counts(token: Token) -> bool:
        if token.kind != "letter":
            return token.kind == "digit" or token.text in (*"+-,():'", r"\cdot")
        variable = parser.notes.scope.variables.get(token.text)
        whole = variable.field == "integer" if variable else False
        return not token.font and (whole or token.text in (*INDEX_LETTERS, *parser.bound, *also))

    primed = "'" in texts(tokens) and not bound_in(parser, tokens)
    starts = bool(also or bound_in(parser, tokens)) or tokens[0].text not in ("0", "-", "+")
    return starts and not primed and tokens[-1].text not in "+-" and all(map(counts, tokens))


def _is_member(parser: Parser, name: Name, letters: tuple[str, ...]) -> bool:
    """Tell whether a subscript picks a member of a family with these indices."""
    lower = name.lower or []
    parts = arrays.index_parts(lower) if len(letters) > 1 else split(lower, ",")
    paired = len(letters) == 1 and [token.kind for token in lower] == ["letter"] * 2
    also = (*letters, "t", "s", *"KLMNT")
    return len(parts) == len(letters) and not paired and is_index(parser, lower, also)


def sampled(parser: Parser, name: Name) -> Name:
    """Take the bracket of a declared signal, x[n] or x(t), for its subscript."""
    if name.full not in parser.notes.scope.signals or parser.text not in ("(", "["):
        return name
    lower = parser.enclosed()
    if name.lower or not lower:
        raise Refusal(f"{name.stem} needs one index", name.at)
    return replace(name, lower=lower, upper=name.upper or parser.scripts()[1])


def make_family(parser: Parser, name: Name) -> None:
    """Turn a declared member into a family, if this use of its letter shows that it is one."""
    notes = parser.notes
    if name.full in (*notes.plain, *parser.bound) or (name.upper and name.decorated in notes.known):
        return
    known = families.members(notes.scope, name.stem)
    own = next((member for member in known if member.name == name.full), None)
    varies = bool(bound_in(parser, name.lower))
    if varies and own:
        if {*own.letters} & parser.bound.keys():
            lift(parser, own, name.at)
        return
    if not known or families.family(notes.scope, name.stem):
        return
    if not name.lower:
        if name.stem not in notes.known and _is_whole(parser, name, known[0]):
            lift(parser, known[0], name.at)
    elif own:
        _join(parser, own, name.at)
    elif name.full not in notes.known or _starts_recursion(notes.scope, known):
        fitting = (m for m in known if _is_member(parser, name, m.letters))
        for member in (m for m in fitting if _is_general(notes.scope, m, varies)):
            lift(parser, member, name.at, needed=varies)
            return


def take_whole(parser: Parser, tokens: list[Token]) -> None:
    """Make a family of x_k, if these tokens are its bare letter."""
    name = lone_name(tokens)
    if name and not name.lower and name.stem not in parser.notes.known:
        for member in families.members(parser.notes.scope, name.stem)[:1]:
            lift(parser, member, name.at)


def lift(parser: Parser, member: Member, at: int, *, needed: bool = True) -> None:
    scope = parser.notes.scope
    rules = (m for m in families.members(scope, member.stem) if families.is_recursive(scope, m))
    try:
        parser.notes.adopt(families.lifted(scope, next(rules, member)))
    except ShapeError as error:
        if needed:
            raise Refusal(str(error), at) from None


def _starts_recursion(scope: Scope, known: list[Member]) -> bool:
    recursive = any(families.is_recursive(scope, member) for member in known)
    return recursive and bool(families.numbered(scope, known[0].stem))


def _is_general(scope: Scope, member: Member, varies: bool) -> bool:
    """Tell a member that speaks for the others from a symbol with a label, such as sigma_n."""
    variable, rule = scope.variables.get(member.name), scope.definitions.get(member.name)
    if rule:
        used = {name.rpartition("_")[2] for name in free_names(rule.args[1])}
        indexed = {*member.letters} <= used & {*INDEX_LETTERS, "t"}
        if indexed or member.stem in scope.definitions or families.is_recursive(scope, member):
            return True
    if member.offset or (variable and variable.origin == "guess"):
        return False
    if all(declared_range(scope, letter)[1] or letter in "ijk" for letter in member.letters):
        return True
    drawn = bool(variable and variable.law) or member.stem in scope.signals
    return (varies or drawn) and all(families.counts(scope, letter) for letter in member.letters)


def _is_whole(parser: Parser, name: Name, member: Member) -> bool:
    """Tell whether a letter without its subscript stands for all the members."""
    scope = parser.notes.scope
    if parser.text == "(" or not _is_general(scope, member, varies=True):
        return False
    marked = texts(name.upper or []) in (["T"], ["H"], [r"\top"])
    ranged = all(declared_range(scope, letter)[1] for letter in member.letters)
    arrayed = name.bold or marked or parser.bars[-1:] == [r"\|"] or len(member.letters) > 1
    return arrayed or name.stem in scope.signals or (ranged and name.stem not in ("pi", "e"))


def _join(parser: Parser, member: Member, at: int) -> None:
    """Make one family of x_i and x_j, if i and j are symbols in their own right."""
    notes = parser.notes
    known = families.members(notes.scope, member.stem)
    if _starts_recursion(notes.scope, known):
        lift(parser, member, at, needed=False)
        return
    group = [member, *families.twins(notes.scope, member)]
    letters = [letter for other in group for letter in other.letters]
    in_play = {*notes.scope.variables, *notes.bare}
    if len(group) > 1 and all(n in in_play and families.counts(notes.scope, n) for n in letters):
        for other in group:
            lift(parser, other, at)


def is_shadow(parser: Parser, spelling: str) -> bool:
    """The letter of a family p_k is still free to name a function, as in p(x)."""
    variable = parser.notes.scope.variables[spelling]
    return bool(variable.indices) and not variable.law and _is_call(parser)


def _is_call(parser: Parser) -> bool:
    inside = parser.inside() if parser.text == "(" else []
    return len(inside) == 1 or has(inside, ",", ";", "|", r"\mid")


def may_be_of_capital(parser: Parser, name: Name) -> bool:
    """Tell whether a small letter may stand for an entry of its capital, as a_{ij} does.

    A number after a letter that nothing makes an index, as in p_{m1}, belongs to a label.
    """
    lower = name.lower or []
    is_numbered = [token.kind for token in lower] == ["letter", "digit"]
    if is_numbered and lower[0].text not in (*"ijk", *parser.bound, *parser.notes.scope.variables):
        return False
    return len(arrays.index_parts(lower)) == 2


def member(parser: Parser, name: Name) -> Term | None:
    """Read a member of a defined family, of a declared one, or of x_1, ..., x_n declared singly."""
    scope = parser.notes.scope
    for known in families.members(scope, name.stem):
        rule = scope.definitions.get(known.name)
        general = rule and not known.offset and _is_general(scope, known, varies=False)
        if rule and general and _is_member(parser, name, known.letters):
            return _defined_member(parser, name, known, rule)
    holder = families.family(scope, name.stem)
    if not holder and may_be_of_capital(parser, name):
        holder = families.family(scope, name.stem.capitalize())
    if holder:
        return _held_member(parser, name, holder)
    listed = families.numbered(scope, name.stem)
    if name.stem in parser.notes.known or not bound_in(parser, name.lower) or len(listed) < 2:
        return None
    first, values = min(listed), [listed[number] for number in sorted(listed)]
    shapes = {build.sizes(value) for value in values}
    if max(listed) - first != len(listed) - 1 or len(shapes) > 1 or shapes.pop()[1] != build.ONE:
        return None
    ends = parser.bound[bound_in(parser, name.lower)[0]]
    if not all(end.is_number and end.value.fraction in listed for end in ends):
        return None
    array = build.make("block", *values, value=len(values) if values[0].shape else 1)
    return _held_member(parser, name, Variable(array, shifts=(build.number(1 - first),)))


def guessed_member(parser: Parser, name: Name) -> Term | None:
    """Take an undeclared a_k under a finite sum, from any start, for a family of numbers."""
    notes, letters = parser.notes, bound_in(parser, name.lower)
    ends = [part for letter in letters for end in parser.bound[letter] for part in end.parts()]
    if not ends or any(part.value == build.INFINITY for part in ends):
        return None
    size, index = open_size(letters[0]), build.symbol(letters[0])
    holder = Variable(build.symbol(name.stem, size), origin="guess", indices=(index,))
    if name.stem in families.RESERVED or not _is_member(parser, name, (index.name,)):
        return None
    new = {size.name: Variable(size, "integer", origin="guess"), name.stem: holder}
    notes.adopt(replace(notes.scope, variables={**new, **notes.scope.variables}))
    return _held_member(parser, name, holder)


def _held_member(parser: Parser, name: Name, holder: Variable) -> Term | None:
    count = len(holder.indices or holder.shifts)
    letters = tuple(index.name for index in holder.indices) or ("i", "j")[:count]
    vectors = count == 1 and build.ONE not in holder.symbol.shape
    if not _is_member(parser, name, letters):
        if vectors and is_index(parser, name.lower or []):
            raise Refusal(f"write an entry of a member as [{name.stem}_k]_m", name.at)
        return None
    parts = arrays.index_parts(name.lower or []) if count > 1 else [name.lower or []]
    indices = tuple(map(parser.read, parts))
    lengths = [i.symbol if parser.bound.get(i.symbol) == () else None for i in indices]
    if holder.shifts:
        moved = zip(indices, holder.shifts, strict=True)
        indices = tuple(Term("place", (index, built(shift))) for index, shift in moved)
    kind = "column" if vectors else "entry"
    term = Term("index", (built(holder.symbol, name.at), *indices), (kind, lengths), name.at)
    return parser.raised(term, name.upper)


def _defined_member(parser: Parser, name: Name, known: Member, rule: Node) -> Term | None:
    """Read S_{n+1} or P_2(x), where S_n or P_n(x) is defined."""
    head, body = rule.args
    called = head.op == "apply"
    if any(index in head.args for index in known.indices):
        return None
    if called and (parser.text != "(" or len(split(parser.inside(), ",", ";")) != len(head.args)):
        return None
    parser.notes.borrowed.add(head.name)
    lower = name.lower or []
    parts = arrays.index_parts(lower) if len(known.letters) > 1 else [lower]
    arguments = calls.arguments(parser) if called else ()
    general = Node("define", (Node("apply", (*known.indices, *head.args), head.name), body))
    call = Term("call", (*map(parser.read, parts), *arguments), general, name.at)
    term = Term("defined", (call, *arguments), name.full, name.at)
    return calls.scripted(parser, term, name.upper) if called else parser.raised(term, name.upper)
