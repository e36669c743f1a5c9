"""Read one equation of a document, under what is in force where it stands."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from mdlsym.claims import Reading
from mdlsym.errors import ReadError
from mdlsym.formula.build import make
from mdlsym.formula.tree import free_names
from mdlsym.latex.declarations.remarks import Display
from mdlsym.latex.declarations.scopes import declare
from mdlsym.latex.declarations.statements import Statement, statements
from mdlsym.latex.formula import Result, read_display, written_out
from mdlsym.latex.grammar.cursor import split
from mdlsym.latex.grammar.names import keys, spellings
from mdlsym.latex.grammar.tokens import Refusal
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.theory.definitions import Definitions
from mdlsym.theory.doubts import Setting, doubt, modelled

Statements = tuple[Statement, ...]


def read_equation(display: Display, setting: Setting, definitions: Definitions) -> Reading:
    """Read a display and keep what it defines; raise ReadError if no reading fits."""
    with suppress(Refusal):  # it is raised again below, where the display is abandoned
        display = written_out(display)
    remarked: Statements = ()
    for remark in display.remarks:
        try:
            remarked += tuple(statements(remark, "text"))
        except Refusal as refusal:
            if display.conditional:
                raise ReadError(f"its premise cannot be read: {refusal}") from None
            setting = replace(setting, caveat="its side remark could not be read")
    defined = definitions.find(display, setting.lead)
    remarked += _narrowing(display, setting, definitions)
    failure = ReadError()
    for said, extra in dict.fromkeys(_trials(display, remarked, defined, definitions)):
        try:
            result = _attempt(display, said, extra, defined, definitions)
        except ReadError as error:
            failure = error
            continue
        if extra != remarked:
            setting = replace(setting, caveat="its side remark does not fit the formula")
        shaky = definitions.record(defined, said, result, setting.lead, display)
        context = definitions.context
        context.modelled |= modelled(result.reading) & context.user.keys()
        if models := context.modelled & free_names(result.reading.tree):
            advice = "define it with := in place of its declaration"
            setting = replace(setting, caveat=f"an equation gives {min(models)} a value: {advice}")
        return replace(result.reading, doubt=doubt(result, said, shaky, setting))
    definitions.abandon(display)
    raise failure


def _narrowing(display: Display, setting: Setting, definitions: Definitions) -> Statements:
    """The formula's own sentence may restrict a symbol that the user declared more widely."""
    used = spellings([token for claim in display.claims for token in claim])
    return tuple(
        statement
        for statement in (*setting.lead.near, *setting.tail.said)
        if statement.kind in ("constraint", "words")
        and set(statement.subjects) <= used & definitions.context.user.keys()
    )


def _trials(
    display: Display, remarked: Statements, defined: dict[int, Statement], definitions: Definitions
) -> Iterator[tuple[Statements, Statements]]:
    tokens = [token for claim in display.claims for token in claim]
    spelled = spellings(tokens).union(*(statement.uses for statement in remarked))
    written = keys(tokens).union(*(statement.keys for statement in remarked))
    renewed = {s.subjects[0] for s in remarked if s.kind in ("member", "definition")}
    renewed |= {statement.subjects[0] for statement in defined.values()}
    # What the text said may be out of date, so a formula that it does not fit is read with less.
    filters: tuple[Callable[[Statement], bool], ...] = (
        lambda statement: True,
        definitions.context.local.__contains__,
        lambda statement: statement.kind == "definition",
        lambda statement: statement.kind != "definition",
        lambda statement: False,
    )
    for accept in filters:
        said = definitions.context.about(spelled, written, accept, renewed)
        yield said, remarked
        yield said, remarked if display.conditional else ()


def _attempt(
    display: Display,
    said: Statements,
    remarked: Statements,
    defined: dict[int, Statement],
    definitions: Definitions,
) -> Result:
    scope = definitions.context.scope(said)
    if remarked or defined:
        scope = declare([*remarked, *defined.values()], scope)
    claims = []
    for k, claim in enumerate(display.claims):
        first, *others = split(claim, *RELATION_SIGNS)
        if k not in defined:
            claims.append(claim)
        elif len(others) > 1:  # a chain goes on after its definition
            claims.append(claim[len(first) + 1 :])
    result, steps = Result(Reading(make("and"), scope), set()), []
    if claims:
        result = read_display(replace(display, claims=claims, remarks=[]), scope, "text")
    tree, scope = result.reading.tree, result.reading.scope
    if not defined:
        return result
    steps = [scope.definitions[statement.subjects[0]] for statement in defined.values()]
    steps += tree.args if tree.op == "and" else [tree]
    tree = make("and", *steps) if len(steps) > 1 else steps[0]
    return replace(result, reading=replace(result.reading, tree=tree))
