"""Decide what a name stands for: a declared symbol first, then a standard one, then a guess."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.latex.grammar import arrays, calls, indexing, laws, moments
from mdlsym.latex.grammar.cursor import Term, built, has, split, texts
from mdlsym.latex.grammar.indexing import INDEX_LETTERS, bound_in, is_index
from mdlsym.latex.grammar.names import Name, lone_name, names_in, read_name
from mdlsym.latex.grammar.notes import Undeclared
from mdlsym.latex.grammar.tokens import Refusal, Token

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

_COEFFICIENTS = frozenset([*"abcdkmnKLMN", "alpha", "beta", "lambda"])
_FUNCTION_LETTERS = frozenset([*"fghpFGO", "phi", "varphi", "sigma"])


def is_declared(parser: Parser) -> bool:
    token = parser.peek()
    is_redefined = token.text in parser.notes.scope.definitions
    return (bool(token.font) or is_redefined) and token.text in parser.notes.known


def named(parser: Parser) -> Term:
    """Read a name with its scripts, and its arguments if it is a function."""
    notes, start = parser.notes, parser.peek()
    name = read_name(parser, notes.known)
    if name is None:
        if parser.take().text != r"\bar":
            raise Refusal("an accent must stand on one symbol", start.at)
        return moments.barred(parser, parser.read(parser.argument()), start.at)
    return _meaning(parser, indexing.sampled(parser, name))


def _meaning(parser: Parser, name: Name) -> Term:
    notes = parser.notes
    if name.bold:
        twin = replace(name, stem=name.stem + "bold")
        if twin.full in notes.known or name.full in (*notes.twins, *parser.bound):
            name = twin
    if name.font == "rm" and name.full in ("e", "i", "j"):
        return parser.raised(built(build.E if name.stem == "e" else build.IMAGINARY), name.upper)
    if texts(name.upper or []) == ["+"] and _has_minus_mark(notes.tokens):
        name = replace(name, upper=[Token("+", "word", name.at)])
    if term := arrays.projector(parser, name):
        return term
    free = name.full not in notes.known or (
        name.full in notes.scope.variables and _is_conditional(parser)
    )
    if free and (term := laws.pdf(parser, name)):
        return term
    indexing.make_family(parser, name)
    if term := _iterate(parser, name):
        return term
    for spelling, upper in ((name.decorated, None), (name.full, name.upper)):
        if spelling == name.full and name.decorated and _is_renamed(parser, name):
            return _unknown(parser, replace(name, upper=None), name.decorated)
        if spelling in parser.bound:
            return parser.raised(built(build.symbol(spelling), name.at), upper)
        if spelling in notes.known and not _takes_a_list(parser, name):
            if spelling in notes.scope.variables and indexing.is_shadow(parser, spelling):
                break
            return _declared(parser, replace(name, upper=upper), notes.known[spelling])
    if name.full in notes.plain:
        return _unknown(parser, name, name.full)
    if name.lower and (term := indexing.member(parser, name) or _indexed(parser, name)):
        return term
    if name.stem.endswith("bar") and _is_conjugated(parser, below := _unbarred(name)):
        return parser.raised(Term("conj", (_meaning(parser, below),), at=name.at), name.upper)
    return calls.standard(parser, name) or _constant(parser, name) or _guess(parser, name)


def _is_conditional(parser: Parser) -> bool:
    """No product holds a lone bar, so p(x | y) is a density even where p is declared."""
    return parser.text == "(" and bool(moments.at_bar(parser, parser.inside())[1])


def _iterate(parser: Parser, name: Name) -> Term | None:
    """Read x^{(i)} or x_i' where i is bound, so that it is no single symbol."""
    spelling = name.decorated
    indices = bound_in(parser, [*(name.lower or []), *(name.upper or [])])
    if not (spelling and indices and (spelling in parser.notes.known or _is_renamed(parser, name))):
        return None
    variable = parser.notes.scope.variables.get(spelling)
    if variable and variable.origin == "user":
        reason = f"{spelling} is declared as one symbol, but its index varies here"
        raise Refusal(f"{reason}; write the index of a family as a subscript", name.at)
    definition = parser.notes.scope.definitions.get(spelling)
    if definition and set(indices) <= free_names(definition.args[1]):
        return None
    return _sequence(parser, replace(name, upper=None), spelling, _counters(indices))


def _has_minus_mark(tokens: list[Token]) -> bool:
    """Beside x^-, as in a Kalman filter, x^+ is a name too and no pseudoinverse."""
    return any(texts(name.upper or []) == ["-"] for name in names_in(tokens))


def _takes_a_list(parser: Parser, name: Name) -> bool:
    """B(a, b) cannot be a product, even where B is declared."""
    variables, functions = parser.notes.scope.variables, parser.notes.scope.functions
    if (
        name.full not in ("B", "gamma", "Gamma", "zeta")
        or name.full in functions
        or parser.text != "("
    ):
        return False
    return name.full in variables and has(parser.inside(), ",")


def _unbarred(name: Name) -> Name:
    return replace(name, stem=name.stem.removesuffix("bar"), upper=None)


def _is_renamed(parser: Parser, name: Name) -> bool:
    """Tell whether a prime, star or bracketed superscript makes another symbol."""
    notes, mark = parser.notes, texts(name.upper or [])[0]
    variable = notes.scope.variables.get(notes.known.get(name.full, ""))
    if mark == r"\star":
        return not (variable and variable.field == "complex")
    if name.full not in notes.known and calls.is_standard(parser, name):
        return False
    if mark == "(" and variable and not any("^(" in known for known in notes.known):
        inside = (name.upper or [])[1:-1]  # x^{(a + b)} of declared symbols is a power
        letters = {token.text for token in inside if token.kind == "letter"}
        return len(inside) < 2 or not letters <= {*notes.known, *parser.bound}
    if len(name.upper or []) == 1 and mark in (*notes.known, *parser.bound):
        return False
    if mark != "'":
        return name.stem != "e" or name.full in notes.known
    if variable:
        return not variable.symbol.shape
    transposes = any(
        prime.text == "'" and (before.text == ")" or before.font == after.font == "bold")
        for before, prime, after in zip(*(notes.tokens[k:] for k in range(3)), strict=False)
    ) or texts(notes.tokens[-2:]) == [")", "'"]
    return not (transposes or (name.full in notes.known and parser.text == "("))


def _is_conjugated(parser: Parser, below: Name) -> bool:
    """A bar conjugates a complex symbol. On any other it makes a new name, such as a mean's."""
    notes, scope = parser.notes, parser.notes.scope
    kin = [name for name in notes.known.values() if name.partition("_")[0] == below.stem]
    for spelling in (notes.known.get(below.full), notes.known.get(below.stem), *kin):
        if variable := scope.variables.get(spelling or ""):
            return variable.field == "complex"
        if rule := scope.definitions.get(spelling or ""):
            fields = {scope.variables[n].field for n in free_names(rule) & scope.variables.keys()}
            return "complex" in fields or build.IMAGINARY in walk(rule)
    if below.full in notes.plain or below.stem in notes.sequences:
        return False
    paired = below.stem == "w" and "z" in texts(notes.tokens)
    return below.stem == "z" or paired or (below.full in notes.bare and not below.bold)


def _declared(parser: Parser, name: Name, spelling: str) -> Term:
    scope = parser.notes.scope
    variable, definition = scope.variables.get(spelling), scope.definitions.get(spelling)
    if definition:
        return _defined(parser, name, definition)
    if variable is None:
        return calls.opaque(parser, name, spelling)
    if _bound_indices(parser, name):
        reason = f"{spelling} is declared as one symbol, but its index varies here"
        raise Refusal(f"{reason}; give the index a letter of its own", name.at)
    if parser.text == "(" and spelling in scope.functions:
        parser.enclosed()
        parser.notes.missing.append(f"the function {spelling} is not defined")
    elif variable.origin != "user" or (ONE in variable.symbol.shape and parser.text == "["):
        reason = f"{spelling} may be a function or a factor here"
        if _looks_called(parser) and not parser.ambiguous(reason, name.at):
            return calls.opaque(parser, name, spelling)
    return parser.raised(built(variable.symbol, name.at), name.upper)


def _defined(parser: Parser, name: Name, definition: Node) -> Term:
    head, body = definition.args
    parser.notes.borrowed.add(head.name)
    if head.op == "symbol":
        if _bound_indices(parser, name) and (member := indexing.member(parser, name)):
            return member
        if not free_names(body) >= {*_bound_indices(parser, name)}:
            raise Refusal(f"{head.name} is defined as one symbol, but its index varies", name.at)
        meaning = built(body, name.at)
        return parser.raised(Term("defined", (meaning,), head.name, name.at), name.upper)
    if parser.text in ("(", "["):
        arguments = calls.arguments(parser)
    elif all(p.name in (*parser.bound, *parser.notes.scope.variables) for p in head.args):
        arguments = tuple(built(parameter) for parameter in head.args)
    else:
        raise Refusal(f"the function {head.name} needs its arguments", name.at)
    if len(arguments) > len(head.args):  # f(s, s^*) is a function of s
        arguments = tuple(argument for argument in arguments if argument.op != "conj")
    if len(arguments) != len(head.args):
        raise Refusal(f"{head.name} is defined with {len(head.args)} argument(s)", name.at)
    call = Term("call", arguments, definition, name.at)
    return calls.scripted(
        parser, Term("defined", (call, *arguments), head.name, name.at), name.upper
    )


def _bound_indices(parser: Parser, name: Name) -> list[str]:
    return bound_in(parser, name.lower)


def _counters(indices: list[str]) -> tuple[Term, ...]:
    return tuple(built(build.symbol(index)) for index in indices)


def _sequence(parser: Parser, name: Name, spelling: str, indices: tuple[Term, ...]) -> Term:
    """Read a symbol that varies with these indices, and that no vector or matrix holds."""
    if name.bold:
        raise Refusal(f"{name.stem} is one of a family that cannot be declared", name.at)
    return calls.opaque(parser, name, spelling, indices, called=not _scales(parser, name))


def _scales(parser: Parser, name: Name) -> bool:
    """Tell a coefficient before a bracket, as in a_k (x - 1)^k."""
    if parser.text != "(" or name.stem in _FUNCTION_LETTERS or _looks_called(parser):
        return False
    inside = parser.inside()
    summed = name.stem in _COEFFICIENTS and has(inside[1:], "+", "-")
    return summed or parser.peek(len(inside) + 2).text == "^"


def _indexed(parser: Parser, name: Name) -> Term | None:
    """Read an entry or column of a declared array."""
    scope, lower = parser.notes.scope, name.lower or []
    if name.stem in scope.functions and is_index(parser, lower):
        return calls.opaque(parser, name, name.full)
    stem = name.stem
    small = stem not in ("delta", *parser.notes.known) and not name.bold
    if small and indexing.may_be_of_capital(parser, name) and not _looks_called(parser):
        stem = stem.capitalize()
    variable, definition = scope.variables.get(stem), scope.definitions.get(stem)
    array = variable.symbol if variable else definition.args[1] if definition else build.ONE
    if not array.shape or not is_index(parser, lower):
        return None
    vector = build.ONE in array.shape
    if vector and (
        (name.bold and not _bound_indices(parser, name)) or stem != name.stem or has(lower, ",")
    ):
        return None
    if not vector:
        single = len(arrays.index_parts(lower)) == 1
        numbered = name.bold and all(token.kind != "letter" for token in lower)
        block = numbered and not (variable and variable.origin == "user")
        if stem[0].isupper() if single else block:
            return None
    base = built(array, name.at)
    if definition:
        parser.notes.borrowed.add(stem)
        base = Term("defined", (base,), stem, name.at)
    entry = arrays.indexed(parser, base, lower, vector=vector, columns=True)
    return parser.raised(entry, name.upper)


def _constant(parser: Parser, name: Name) -> Term | None:
    notes = parser.notes
    if name.full == "I" and _looks_called(parser):
        return None  # such as Fisher's information
    if name.stem in ("I", "Ibb", "Id") and (term := arrays.identity(parser, name)):
        return parser.raised(term, name.upper)
    if name.stem == "e" and name.bold and name.lower and is_index(parser, name.lower):
        notes.caveats.append(f"{name.full} is read as a unit vector, but is not declared")
        unit = arrays.indexed(parser, Term("identity"), name.lower, vector=False, columns=True)
        return parser.raised(unit, name.upper)
    constants = {"e": build.E, "pi": build.PI, "gamma_E": build.EULER}
    if name.full in ("i", "j") and name.full not in notes.counters:
        constants[name.full] = build.IMAGINARY
    if name.full == "gamma" and _is_euler(notes.tokens):
        constants["gamma"] = build.EULER
    if name.bold or name.full not in constants:
        return None
    notes.borrowed.add(name.full)
    return parser.raised(built(constants[name.full], name.at), name.upper)


def _is_euler(tokens: list[Token]) -> bool:
    """Euler's constant is a term or factor in an equality among the functions that it haunts."""
    marks = texts(tokens)
    after = {marks[k + 1] for k in range(len(marks) - 1) if marks[k] == "gamma"}
    analytic = {r"\int", r"\sum", r"\lim", "O"} & set(marks) and {"ln", "log"} & set(marks)
    special = {"psi", "Ei", "Ci"} & set(marks) or "Gamma'" in "".join(marks)
    pairs = list(pairwise(marks))
    argument = any(a == "(" and b == "gamma" for a, b in pairs) and ")" in after
    varies = argument or ("d", "gamma") in pairs or not after <= {*"+-=)]}^", r"\quad"}
    return "=" in marks and bool(analytic or special) and not varies


def _guess(parser: Parser, name: Name) -> Term:
    notes, lower = parser.notes, name.lower or []
    if _bound_indices(parser, name):
        ranges = [parser.bound[index] for index in _bound_indices(parser, name)]
        simple = all(len(part) == 1 for part in arrays.index_parts(lower))
        called = parser.text == "(" and not _scales(parser, name)
        fits = simple and all(map(arrays.is_array_range, ranges)) and not called
        notes.sequences[name.stem] = notes.sequences.get(name.stem, True) and fits
    if not lower or not is_index(parser, lower):
        if bound := _bound_indices(parser, name):
            return _sequence(parser, name, name.full, _counters(bound))
        return _unknown(parser, name, name.full)
    count = len(arrays.index_parts(lower))
    holder = notes.unknowns.get(name.stem) if name.stem in notes.bare else None
    capital = (
        notes.unknowns.get(name.stem.capitalize())
        if count == 2 and not _looks_called(parser)
        else None
    )
    lettered = count == 2 and all(token.kind != "digit" for token in lower)
    entry = lettered and name.stem[0].isupper() and (name.bold or holder is not None)
    light = not name.bold or name.stem in notes.sequences
    entry |= bool(holder and holder.bold and light and count == 1 + holder.capital)
    if capital and name.stem.capitalize() in notes.bare and not (holder or name.bold):
        name, entry = replace(name, stem=name.stem.capitalize()), True
    elif not entry and name.stem not in notes.sequences:
        return _unknown(parser, name, name.full)
    columns = name.bold and count == 1 and not entry
    clash = name.stem in notes.known or (holder is not None and not entry)
    if (
        count > 2
        or clash
        or not notes.sequences.get(name.stem, True)
        or (columns and name.stem[0].isupper())
    ):
        called = name.bold or (parser.text == "(" and not _scales(parser, name))
        if not (clash or called) and (member := indexing.guessed_member(parser, name)):
            return member
        indices = tuple(map(parser.read, arrays.index_parts(lower)))
        return _sequence(parser, name, name.stem, indices)
    unknown = notes.unknowns.setdefault(name.stem, Undeclared(name.bold, count == 2))
    unknown.indices = 2 if columns else count
    base = Term("unknown", value=name.stem, at=name.at)
    term = arrays.indexed(parser, base, lower, vector=unknown.indices == 1, columns=True)
    return parser.raised(term, name.upper)


def _looks_called(parser: Parser) -> bool:
    """Tell whether the bracket at the cursor holds a list or one small symbol, as a call does."""
    if parser.text not in ("(", "["):
        return False
    inside = parser.inside()
    if parser.text == "[":  # a sample of a signal, such as x[n - 1]
        counts = all(t.kind == "digit" or t.text in (*"+-", *INDEX_LETTERS) for t in inside)
        return counts or (has(inside, ",") and parser.peek(len(inside) + 2).text != "^")
    listed = has(inside, ",", ";", r"\mid") or len(split(inside, "|")) == 2
    return listed or bool(lone_name(inside)) or len(inside) == 1


def _unknown(parser: Parser, name: Name, spelling: str) -> Term:
    notes = parser.notes
    capital = name.stem.removeprefix("Delta")[:1].isupper() or name.stem == "Delta"
    bracketed = parser.text == "(" or _looks_called(parser)
    if bracketed and spelling not in notes.plain and not re.match("Delta[a-z]", spelling):
        inside = parser.inside()
        after = parser.peek(len(inside) + 2).text
        worded = name.font in ("rm", "text", "cal", "bb")
        arrayed = any(t.font == "bold" or t.text in ("T", "H", r"\top") for t in inside)
        capitals = name.stem[0].isupper() and any(t.text[0].isupper() for t in inside)
        usual = name.stem in _FUNCTION_LETTERS and not (name.bold and (name.upper or capital))
        scales = name.stem in _COEFFICIENTS and has(inside[1:], "+", "-")
        factor = (
            spelling in notes.bare
            or scales
            or (not usual and (arrayed or capitals or after == "^"))
        )
        if worded or _looks_called(parser) or (usual and not factor):
            reason = f"{spelling} may be a function or a factor here"
            if not (name.bold and parser.ambiguous(reason, name.at)):
                return calls.opaque(parser, name, spelling)
        if not factor and not name.upper and not name.bold:
            notes.undecided[spelling] = name.at
    else:
        if name.font == "text" and name.stem[1:].islower():
            raise Refusal(f"the word `{name.stem}` cannot be read as mathematics", name.at)
        notes.bare.add(spelling)
    unknown = notes.unknowns.setdefault(spelling, Undeclared(name.bold, capital))
    if unknown.bold != name.bold and unknown.indices is None:
        notes.twins.add(spelling)
    return parser.raised(Term("unknown", value=spelling, at=name.at), name.upper)
