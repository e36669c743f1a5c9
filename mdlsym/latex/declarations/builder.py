"""Add one statement at a time to a scope."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.tree import Node, free_names, operands, operation, walk
from mdlsym.latex.declarations import decompositions, definitions, entries, laws
from mdlsym.latex.declarations.properties import FIELDS, SQUARE, described
from mdlsym.latex.declarations.statements import Kind, Statement, unknown_words
from mdlsym.latex.families import members as families
from mdlsym.latex.families.bounds import bounded, for_all, indexing
from mdlsym.latex.families.extents import is_open
from mdlsym.latex.grammar import operators, sets
from mdlsym.latex.grammar.cursor import Term, built, has, split
from mdlsym.latex.grammar.guessing import interpret
from mdlsym.latex.grammar.names import lone_name
from mdlsym.latex.grammar.notes import Undeclared
from mdlsym.latex.grammar.parser import Notes, Parser
from mdlsym.latex.grammar.tokens import Token, spelled
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

_ORDER = ("<", ">", r"\leq", r"\geq")


def under(scope: Scope, chosen: Mapping[str, str]) -> Scope:
    """Fix some conventions, and read again the declarations that depend on them."""
    if scope.restated and scope.unfixed & chosen.keys():
        return scope.restated(chosen)
    return replace(scope, conventions={**scope.conventions, **chosen})


def is_scalar(statement: Statement) -> bool:
    if statement.kind == "constraint":
        return any(lone_name(side) for side in split(statement.tokens, *_ORDER))
    return statement.kind == "member" and all(token.text != "^" for token in statement.rest)


def _whole(tokens: list[Token], parser: Parser) -> Term:
    return parser.read(tokens)


class Builder:
    """A scope that is being declared, with all the statements that it is to hold."""

    def __init__(self, scope: Scope, said: Sequence[Statement]) -> None:
        self.scope, self.said = scope, said
        self.done: set[Statement] = set()
        self.typed: set[str] = set()
        self.conventions = set(scope.unfixed)

    def apply(self, statement: Statement) -> None:
        is_users, kind = statement.origin == "user", statement.kind
        if is_users and kind in ("member", "words", "constraint"):
            self.scope = entries.counted_from_zero(self.scope, statement)
        ends = [self.read(statement, partial(_whole, end)) for end in statement.ends]
        if ends and is_users and not (kind == "member" and has(statement.rest, "^")):
            entries.require_whole(self.scope, statement, *ends)
        before = self.scope
        _RULES[kind](self, statement)
        self.describe(statement)
        entries.join_array(self, statement, before, ends)
        self.done.add(statement)

    def forget(self, names: set[str]) -> None:
        self.scope = replace(
            self.scope,
            variables={key: v for key, v in self.scope.variables.items() if key not in names},
            constraints=tuple(c for c in self.scope.constraints if not free_names(c) & names),
        )

    def convention(self, statement: Statement) -> None:
        key, choice = (token.text for token in statement.rest)
        self.scope = replace(under(self.scope, {key: choice}), signals=self.scope.signals)

    def scalars(self, constraint: Statement, user: Statement) -> None:
        """A symbol that only has a constraint is real."""
        others = [s for s in self.said if s.kind not in ("constraint", "limit")]
        for name, subject in zip(constraint.names, constraint.subjects, strict=True):
            taken = {*self.scope.variables, *self.scope.definitions}
            taken.update(*(other.subjects for other in others))
            entry = name.lower and (name.stem in self.arrays() or self.is_held(subject))
            used = subject in user.uses or (
                name.stem in user.uses & constraint.stems and user.kind != "constraint"
            )
            if subject not in taken and used and not entry:
                self.put(Variable(build.symbol(subject), origin=constraint.origin))

    def arrays(self) -> set[str]:
        declared = {name for name, old in self.scope.variables.items() if old.symbol.shape}
        return declared | entries.defined_arrays(self.scope)

    def is_held(self, name: str) -> bool:
        """Tell the member by which a family was declared."""
        member = families.member_of(name)
        holder = member and families.family(self.scope, member.stem)
        return bool(member and holder and holder.indices == member.indices)

    def put(self, variable: Variable) -> None:
        self.scope = self.scope.declaring(variable)

    def require(self, *conditions: Node) -> None:
        self.scope = self.scope.given(*conditions)

    def read(
        self, statement: Statement, rule: Callable[[Parser], Term], *, guess: bool = False
    ) -> Node:
        """Read part of a statement; unless they stay guesses, this declares its new symbols."""
        plain = statement.subjects if statement.kind != "constraint" else self.letters(statement)
        notes = Notes(self.scope, statement.tokens, plain=frozenset(plain))
        before, notes.conventions = self.scope.variables, self.conventions
        tree, self.scope = interpret(notes, rule)
        for name, variable in self.scope.variables.items():
            if name not in before and not guess and not is_open(name, self.scope):
                self.put(replace(variable, origin=statement.origin))
        return tree

    def letters(self, statement: Statement) -> set[str]:
        """Name the letters that a constraint declares: i and j cannot be ordered if imaginary."""
        marks = [token.text for token in statement.tokens]
        called = {marks[k] for k in range(len(marks) - 1) if marks[k + 1] in ("(", "[")}
        counters = {"i", "j"} if is_scalar(statement) or r"\neq" in marks else set()
        held = {name.full for name in statement.names if name.stem in self.arrays()}
        held |= set(filter(self.is_held, statement.subjects))
        if {r"\sum", r"\prod"} & {*marks}:
            held |= {name for name in statement.subjects if families.member_of(name)}
        return ({*statement.subjects} - called - held - {"pi", "I"}) | counters

    def member(self, statement: Statement) -> None:
        name, space = statement.subjects[0], sets.read_set(statement.rest)
        sizes = [self.size(statement, tokens) for tokens in space.sizes]
        symbol, field = build.symbol(name, *sizes), space.field
        old = self.scope.variables.get(name)
        if old and name in self.typed:
            if old.symbol != symbol:
                raise ReadError(f"{name} is already declared with another shape")
            field = min(field, old.field, key=FIELDS.index)
        elif old and old.field == "integer" and not symbol.shape:
            field = "integer"
        elif old and old.symbol != symbol:
            raise ReadError(f"{name} is already in use with another shape")
        self.typed.add(name)
        properties = space.properties | (old.properties if old else frozenset())
        self.put(Variable(symbol, field, properties, old.law if old else None, statement.origin))
        for op, tokens in space.bounds:
            bound = self.read(statement, partial(_whole, tokens))
            self.require(*bounded(op, symbol, bound))
        if space.members:
            values = (self.read(statement, partial(_whole, t)) for t in space.members)
            indices = [build.symbol(name + index) for index in ("_row", "_column")[: len(sizes)]]
            each = families.entry(symbol, tuple(indices)) if symbol.shape else symbol
            choice = make("or", *(make("eq", each, value) for value in values))
            self.require(*for_all(choice, indexing(each)) if symbol.shape else [choice])

    def subset(self, statement: Statement) -> None:
        """Hold a set of indices as a vector, with a one at each member and a zero elsewhere."""
        name, space = statement.subjects[0], sets.read_set(statement.rest)
        whole = not has(statement.tokens, r"\subseteq")
        numbers = [spelled(member) for member in space.members]
        if whole and numbers and all(re.fullmatch(r"[1-9]\d{0,2}", n) for n in numbers):
            flags = [build.number(str(k + 1) in numbers) for k in range(max(2, *map(int, numbers)))]
            value = make("block", *flags, value=1)
        elif [op for op, _ in space.bounds] == ["ge", "le"] and spelled(space.bounds[0][1]) == "1":
            value = make("ones", self.size(statement, space.bounds[1][1]), ONE)
        else:
            raise ReadError("a named set holds indices from 1, as {1, ..., n} does")
        if not value.shape:
            raise ReadError("a named set is drawn from at least two indices")
        symbol = build.symbol(name, *value.shape)
        self.scope = replace(self.scope, subsets=self.scope.subsets | {name})
        if whole:
            rules = {**self.scope.definitions, name: make("define", symbol, value)}
            self.scope = replace(self.scope, definitions=rules)
        else:
            self.put(Variable(symbol, "integer", origin=statement.origin))
            self.require(*bounded("ge", symbol, ZERO), *bounded("le", symbol, ONE))

    def size(self, statement: Statement, tokens: list[Token]) -> Node:
        plain = replace(statement, names=())
        size = self.read(plain, lambda parser: Term("identity", (parser.read(tokens),))).args[0]
        if size.shape or any(
            part.op not in ("symbol", "number", "add", "mul", "pow") for part in walk(size)
        ):
            raise ReadError("a size must be a positive integer")
        if size.op == "number" and (size.fraction < 1 or size.fraction.denominator != 1):
            raise ReadError("a size must be a positive integer")
        if size.args:
            self.require(make("ge", size, ONE))
        return size

    def words(self, statement: Statement) -> None:
        name, words = statement.subjects[0], statement.words
        if "function" in words or name in self.scope.variables or name in self.scope.definitions:
            return
        square = bool(words & SQUARE)
        if square or words & {"matrix", "vector"} or any("rank" in word for word in words):
            indices = 1 if "vector" in words else 2
        else:
            indices = statement.names[0].bold * (1 + name[0].isupper())

        def shaped(parser: Parser) -> Term:
            parser.notes.unknowns[name] = Undeclared(bold=True, capital=True, indices=indices)
            term = Term("unknown", value=name)
            return Term("trace", (term,)) if square else term

        self.read(statement, shaped, guess=True)
        field: Field = "complex" if words & {"hermitian", "unitary"} else "real"
        self.put(replace(self.scope.variables[name], field=field, origin=statement.origin))

    def describe(self, statement: Statement) -> None:
        words = statement.words - (
            decompositions.KINDS if statement.kind == "definition" else set()
        )
        if words & decompositions.KINDS:
            raise ReadError("a decomposition is written R = U L U^H evd, or A = U S V^H svd")
        if "function" in words:
            self.scope = replace(self.scope, functions=self.scope.functions | {*statement.subjects})
        for name in statement.subjects if words - {"function"} else ():
            if name not in self.scope.variables:
                raise ReadError(f"{name} is not a variable")
            variable, conditions = described(self.scope.variables[name], words)
            self.put(variable)
            self.require(*conditions)
            if "random" in words and statement.origin == "user":
                laws.declare_arbitrary(self, variable.symbol)

    def limit(self, statement: Statement) -> None:
        def gauge(parser: Parser) -> Term:
            parser.notes.limit = split(statement.tokens, r"\to")[0], statement.rest
            return operators.order(parser, built(ONE), 0)

        limit = self.read(statement, gauge, guess=True)
        self.scope = replace(self.scope, limit=limit)

    def constraint(self, statement: Statement) -> None:
        before = self.scope
        sides = split(statement.tokens, *_ORDER)
        vector = before.variables.get(statement.subjects[0]) if statement.subjects else None
        if len(sides) == 2 and lone_name(sides[0]) and vector and ONE in vector.symbol.shape:
            op = operation(RELATION_SIGNS[statement.tokens[len(sides[0])].text])
            self.require(
                *bounded(op, vector.symbol, self.read(statement, lambda p: p.read(sides[1])))
            )
            return
        relation = self.read(statement, lambda parser: parser.read_relation(statement.tokens))
        for word in unknown_words(statement):
            if word not in {*before.variables, *before.definitions}:
                raise ReadError(f"the word `{word}` is not known; if it is a factor, declare it")
        steps = operands(relation, "and")
        for step in steps:
            if step.op in ("define", "follows", "approx", "propto", "eq_const", "iff"):
                raise ReadError("this is not a condition on its symbols")
            if any(p.op == "derivative" and p.args[0].op == "symbol" for p in walk(step)):
                raise ReadError("a symbol depends on another only if you define it with :=")
            for side in step.args if step.op in ("lt", "le", "gt", "ge") else ():
                variable = self.scope.variables.get(side.name) if side.op == "symbol" else None
                if variable and variable.field == "complex":
                    self.put(replace(variable, field="real"))
        finite = [s for s in steps if not any(build.INFINITY in (x, *x.args) for x in s.args)]
        is_users = statement.origin == "user"
        self.scope = entries.with_conditions(self.scope, before, finite, ranged=is_users)


_RULES: dict[Kind, Callable[[Builder, Statement], None]] = {
    "convention": Builder.convention,
    "subset": Builder.subset,
    "member": Builder.member,
    "words": Builder.words,
    "law": laws.declare_law,
    "definition": definitions.define,
    "limit": Builder.limit,
    "constraint": Builder.constraint,
}
