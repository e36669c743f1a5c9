"""Relations that hold up to a constant: proportions, "+ const" and indefinite integrals."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.latex.grammar.cursor import Term, split
from mdlsym.latex.grammar.integrals import WHOLE_LINE
from mdlsym.latex.grammar.tokens import Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

_WORDS = ("const", "constant", "Const", "cst", "cte")


def added(parser: Parser) -> Term | None:
    """Take a closing "+ const"."""
    side = split(parser.tokens[parser.k + 1 : parser.k + 12], *RELATION_SIGNS)[0]
    if "".join(token.text for token in side).rstrip(".") not in _WORDS:
        return None
    parser.k += 1 + len(side)
    return Term("const", at=side[0].at)


def up_to_a_constant(parser: Parser, step: Term, named: list[Token], *, added: bool) -> Term:
    """Say of which variables a relation's constant is free, if it has one."""
    variables = [parser.read(part) for part in split(named, ",") if part]
    if step.op == "propto":
        return _free_of(parser, step, variables)
    if step.op != "eq":
        return step
    sides = tuple(_without(side, "const") for side in step.args)
    primitives = [[p for p in side.parts() if p.op == "antiderivative"] for side in sides]
    if not any(primitives):
        constant = added or sides != step.args
        return _free_of(parser, Term("eq_const", sides, at=step.at), []) if constant else step
    variable = (primitives[0] or primitives[1])[0].args[1]
    if not all(side.mentions(variable.symbol) for side in sides):
        parser.notes.caveats.append("an integral with no limits is read as over the whole line")
        return _definite(step)
    if not all(_is_linear(side, variable.symbol) for side in sides):
        parser.notes.caveats.append("the constant of an indefinite integral matters here")
    sides = tuple(_without(side, "unknown", "C", "c", "K", "C_1", "C_0") for side in sides)
    return Term("eq_const", (*sides, variable), at=step.at)


def _without(side: Term, op: str, *names: str) -> Term:
    last = side.args[-1] if side.op == "add" and not side.bracket else side
    last = last.args[0] if last.op == "neg" else last
    if last is side or side.op != "add" or last.op != op or (names and last.value not in names):
        return side
    return replace(side, args=side.args[:-1]) if len(side.args) > 2 else side.args[0]


def _free_of(parser: Parser, step: Term, variables: list[Term]) -> Term:
    """With none named, the variables are the arguments of the left side's function."""
    head = step.args[0]
    while head.op in ("log", "neg") or (head.op == "mul" and head.args[0].is_number):
        head = head.args[-1]
    if head.op in ("pdf", "density"):
        arguments = head.args[0].args if head.op == "pdf" else head.args[:1]
    else:
        arguments = head.args[head.op == "defined" :] if head.op in ("defined", "apply") else ()
    variables = variables or [argument for argument in arguments if argument.symbol]
    if not variables:
        hint = "name the variable, as in \\propto_x, or write a function of it on the left"
        parser.notes.caveats.append(f"it is not said of what the constant is free; {hint}")
        names = ({part.symbol: part for part in side.parts()} for side in step.args)
        left, right = names
        shared = [left[name] for name in left if name and name in right]
        variables = shared or [symbol for name, symbol in (left | right).items() if name]
    return replace(step, args=(*step.args, *variables))


def _definite(term: Term) -> Term:
    args = tuple(map(_definite, term.args))
    if term.op == "antiderivative":
        return Term("integral", (*args, *WHOLE_LINE), at=term.at)
    return term if args == term.args else replace(term, args=args)


def _is_linear(term: Term, name: str) -> bool:
    """Tell whether the constants of the integrals in a term only add a constant to it."""
    holding = [arg for arg in term.args if any(p.op == "antiderivative" for p in arg.parts())]
    if term.op in ("mul", "div") and holding:
        steady = not any(arg.mentions(name) for arg in term.args if arg is not holding[0])
        divides = term.op == "div" and holding[0] is term.args[1]
        return steady and not divides and _is_linear(holding[0], name)
    return not holding or (term.op in ("add", "neg") and all(_is_linear(a, name) for a in holding))
