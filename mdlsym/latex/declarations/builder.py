"""Add one statement at a time to a scope."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mdlsym.catalogue import LAWS
from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.spelling import name_to_latex
from mdlsym.formula.tree import Node, free_names, operation, walk
from mdlsym.latex.declarations import decompositions, entries, laws
from mdlsym.latex.declarations.properties import FIELDS, SQUARE, described, in_field, stated_of
from mdlsym.latex.declarations.statements import Statement, unknown_words
from mdlsym.latex.families import members as families
from mdlsym.latex.families.bounds import bounded, for_all, indexing
from mdlsym.latex.families.extents import is_open
from mdlsym.latex.grammar import moments, operators, sets
from mdlsym.latex.grammar.cursor import Cursor, Term, built, has, split
from mdlsym.latex.grammar.ellipses import with_last_term
from mdlsym.latex.grammar.guessing import interpret
from mdlsym.latex.grammar.names import lone_name, names_in, read_name
from mdlsym.latex.grammar.notes import Undeclared
from mdlsym.latex.grammar.parser import Notes, Parser
from mdlsym.latex.grammar.tokens import Token, spelled, tokenize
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
    """Has one method for each kind of statement."""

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
        getattr(self, kind)(statement)
        self.describe(statement)
        singled = is_users and kind in ("member", "words", "definition", "law")
        if not (singled and entries.is_entry(before, statement) and self.entry(statement, before)):
            self.gather(statement, ends)
        self.done.add(statement)

    def entry(self, statement: Statement, before: Scope) -> bool:
        """Move what was said of an entry to its array. False leaves that to `gather`."""
        name, after = statement.subjects[0], self.scope
        variable, rule = after.variables.get(name), after.definitions.get(name)
        subject = rule.args[0] if rule else variable.symbol if variable else None
        if subject is None or subject.shape or subject.op != "symbol":
            return False
        said = [bound for bound in after.constraints if name in free_names(bound)]
        self.scope = replace(after, definitions=before.definitions)
        self.forget({name})
        tokens = entries.subject_tokens(statement)
        entry = self.read(replace(statement, names=(), tokens=tokens), partial(_whole, tokens))
        holder, law = entry.args[0], variable and variable.law
        array = self.scope.variables[holder.name] if holder.op == "symbol" else Variable(holder)
        body = rule.args[1] if rule else None
        is_whole = (law or body) and entries.is_general(statement, self.said, entry, body, before)
        if is_whole or (law and not indexing(entry)):
            self.scope = after
            return False
        if law:
            raise ReadError(f"a law is that of every entry of {array.symbol}, not of some")
        fields = [field for field in FIELDS if field in statement.words]
        fields += [variable.field] if variable and statement.kind == "member" else []
        field = min([array.field, *fields], key=FIELDS.index)
        if holder.op == "symbol" and not entries.is_restricted(before, entry):
            self.put(replace(array, field=field))
        elif field != array.field:
            said += in_field(subject, field)
        steps = [make("eq", subject, body)] if body else said
        steps = [build.substitute(step, {subject: entry}) for step in steps]
        if not steps:
            self.scope = replace(self.scope, constraints=before.constraints)
        self.scope = entries.with_conditions(self.scope, before, steps, ranged=True)
        self.forget({index.name for index in indexing(entry)} - before.variables.keys())
        return True

    def forget(self, names: set[str]) -> None:
        self.scope = replace(
            self.scope,
            variables={key: v for key, v in self.scope.variables.items() if key not in names},
            constraints=tuple(c for c in self.scope.constraints if not free_names(c) & names),
        )

    def gather(self, statement: Statement, ends: list[Node]) -> None:
        """A law or definition of H_ij is one of every entry, if H is a declared array."""
        if ends and (first := families.member_of(statement.subjects[0])):
            if first.name in self.scope.variables:
                self.scope = families.lifted(self.scope, first, (ends[0], ends[1]))
            return
        said = statement.kind in ("law", "definition")
        member = families.member_of(statement.subjects[0]) if said else None
        if member is None or not all(families.counts(self.scope, n) for n in member.letters):
            return
        if member.name in self.scope.variables and statement.kind == "definition":
            return
        if families.declared_holder(self.scope, member):
            self.scope = families.with_arrays_defined(families.lifted(self.scope, member))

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
        variables = {**self.scope.variables, variable.symbol.name: variable}
        self.scope = replace(self.scope, variables=variables)

    def require(self, *conditions: Node) -> None:
        self.scope = replace(self.scope, constraints=(*self.scope.constraints, *conditions))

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
                self.arbitrary(variable.symbol)

    def arbitrary(self, symbol: Node) -> None:
        """Variables of any law may depend on each other in any way, unless they are independent."""
        if build.sizes(symbol)[1] != ONE:
            raise ReadError("a random matrix needs a named law")
        said = [s for s in self.said if symbol.name in s.subjects]
        words = {word for statement in said for word in statement.words}
        if "iid" in words and not any(statement.kind == "law" for statement in said):
            raise ReadError("identical laws must be named; or call the variables independent")
        space = symbol.name if "independent" in words else "Pr"
        spaces = {**self.scope.arbitrary, symbol.name: space}
        self.scope = replace(self.scope, arbitrary=spaces)

    def law(self, statement: Statement) -> None:
        name, before = statement.subjects[0], self.scope.variables

        def follows(parser: Parser) -> Term:
            subject = statement.names[0]
            if name in before:
                quantity = built(before[name].symbol)
            else:
                wishart = "W" in spelled(statement.rest).partition("(")[0]
                parser.notes.unknowns[name] = Undeclared(subject.bold, capital=wishart)
                quantity = Term("unknown", value=name)
            inner = parser.inner(statement.rest)
            return inner.finish(moments.similar(inner, quantity, subject.at))

        symbol, law = self.read(statement, follows).args
        old = self.scope.variables[name]
        if name in before and old.law not in (None, law):
            raise ReadError(f"{name} already has another law")
        if self.depends(law, name):
            raise ReadError(f"the law of {name} refers to {name} itself")
        record = LAWS[law.name]
        if name in self.typed and statement.origin == old.origin == "user":
            laws.require_room(old, law)
        spaces = {other: space for other, space in self.scope.arbitrary.items() if other != name}
        self.scope = replace(self.scope, arbitrary=spaces)
        square = {"positive semidefinite"} if record.shape == "square" and symbol.shape else set()
        self.put(Variable(symbol, record.values, old.properties | square, law, statement.origin))
        self.scope = laws.with_valid_parameters(self.scope, law, before.keys())

    def depends(self, law: Node, name: str) -> bool:
        parents = (self.scope.variables[used].law for used in free_names(law))
        return name in free_names(law) or any(self.depends(law, name) for law in parents if law)

    def definition(self, statement: Statement) -> None:
        if statement.words & decompositions.KINDS:
            self.scope = decompositions.decomposed(self.scope, statement)
            return
        name, outer = statement.subjects[0], self.scope
        cursor = Cursor(statement.tokens)
        read_name(cursor, statement.subjects)
        listed = split(cursor.enclosed(), ",", ";") if cursor.text == "(" else []
        formal = [found for part in listed if (found := lone_name(part))]
        if len(formal) + sum("*" in (t.text for t in part) for part in listed) != len(listed):
            raise ReadError("the arguments of a function being defined must be symbols")
        if name in outer.variables and statement.tokens[cursor.k].text == "=" and not listed:
            self.constraint(statement)
            return
        if name in outer.definitions:
            raise ReadError(f"{name} is defined twice")
        parameters = [found.whole for found in formal]
        earlier, rest = self.earlier_members(statement), statement.rest
        if name in outer.variables and outer.variables[name].symbol.shape and not listed:
            length = build.dimension(build.mul(*outer.variables[name].symbol.shape))
            rest = with_last_term(rest, length)
            earlier += [statement.tokens[: cursor.k]] * (outer.variables[name].origin == "user")
        kin = [found for tokens in earlier if (found := lone_name(tokens))]

        def body(parser: Parser) -> Term:
            arguments = tuple(parser.read(part) for part in listed if lone_name(part))
            value = parser.read(rest)
            alike = (Term("eq", (value, parser.read(other))) for other in earlier)
            return Term("apply", (value, *arguments, *alike), name)

        shadowed = {key: node for key, node in outer.definitions.items() if key not in parameters}
        self.scope = replace(self.scope, definitions=shadowed)
        value, *arguments = self.read(
            replace(statement, names=(*formal, *kin)), body, guess=True
        ).args[: 1 + len(formal)]
        if name in free_names(value) or any(
            p.op == "apply" and p.value == name for p in walk(value)
        ):
            raise ReadError(f"the definition of {name} refers to {name} itself")
        if any(
            name in other.uses
            for other in self.done
            if name in self.scope.variables and name not in other.subjects
        ):
            raise ReadError(f"the definition of {name} goes round in a circle")
        declared = outer.variables.get(name)
        if declared and declared.law and statement.origin == declared.origin == "user":
            raise ReadError(f"{name} has a law, and so cannot be defined")
        head = make("apply", *arguments, value=name) if listed else build.symbol(name, *value.shape)
        if declared and statement.origin == declared.origin == "user":
            if listed and self.scope.constraints != self.scope.constraints_without(name):
                raise ReadError(f"{name} is a function, and cannot be bounded as a symbol is")
            if not listed:
                self.require(*stated_of(value, self.scope.variables[name], self.scope))
        self.forget({*parameters} - outer.variables.keys() | {name})
        rules = {**outer.definitions, **self.scope.definitions, name: make("define", head, value)}
        self.scope = replace(self.scope, definitions=rules)

    def earlier_members(self, statement: Statement) -> list[list[Token]]:
        """Spell the members that a recursion uses or starts from, which have one shape."""
        member = families.member_of(statement.subjects[0])
        if member is None:
            return []
        stem, others = member.stem, (families.member_of(n.full) for n in names_in(statement.rest))
        used = {m.name for m in others if m and (m.stem, m.letters) == (stem, member.letters)}
        given = {f"{stem}_{number}" for number in families.numbered(self.scope, stem) if used}
        return [tokenize(name_to_latex(name)) for name in sorted(used | given)]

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
        for word in unknown_words(statement) - before.variables.keys() - before.definitions.keys():
            raise ReadError(f"the word `{word}` is not known; if it is a factor, declare it")
        steps = relation.args if relation.op == "and" else (relation,)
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
