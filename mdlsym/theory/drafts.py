"""The declarations file: one declaration a line, for those who cannot edit the paper."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from mdlsym.claims import Equation
from mdlsym.errors import InputError, ReadError
from mdlsym.files import read_text
from mdlsym.formula.printing import premises
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import contains, free_names
from mdlsym.latex.declarations.scopes import read_statements
from mdlsym.latex.declarations.statements import Statement

_HEADER = """\
# Declarations, one a line. Each holds until its symbol is declared again; those under [LABEL]
# hold from that equation on. They are guesses: correct them first, since a formula whose symbols
# are all declared is claimed at every declared point, and a counterexample refutes it.
"""


class _Document(Protocol):
    @property
    def equations(self) -> Iterable[Equation]: ...


def read_declarations(path: Path) -> dict[str, list[Statement]]:
    """Read a declarations file, by the label from which each holds; the start is ''."""
    found: dict[str, list[Statement]] = {}
    label = ""
    for number, line in enumerate(read_text(path, limit=1_000_000).split("\n"), 1):
        line = re.sub(r"^[\s\ufeff]*(%+\s*)?where\s*:", "", line, flags=re.IGNORECASE)
        line = re.split(r"(?<!\\)[#%]", line)[0].strip(" \t\ufeff")
        if heading := re.fullmatch(r"\[([^\[\]]+)\]", line):
            label = heading[1].strip()
        elif line:
            try:
                found.setdefault(label, []).extend(read_statements([line]))
            except ReadError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    return found


def draft(document: _Document) -> str:
    """Write the declarations file for a document, from what was guessed or found in its text."""
    lines, in_force = [_HEADER], dict[str, tuple[str, ...]]()
    for equation in document.equations:
        if isinstance(equation.reading, str):
            continue
        tree = equation.reading.tree
        steps = tree.args if tree.op == "and" else (tree,)
        sides = [step.args[1] if step.op == "define" else step for step in steps]
        scope = equation.reading.scope.around(*sides)
        block: list[str] = []
        for name, variable in scope.variables.items():
            bounds = (
                c for c in scope.constraints if name in free_names(c) and not contains(c, "apply")
            )
            said = premises(replace(Scope(), variables={name: variable}, constraints=tuple(bounds)))
            if variable.origin != "user" and in_force.get(name) != said:
                in_force[name] = said
                block += said
        if block:
            lines += [f"[{equation.label}]", f"# {equation.latex[:200]}", *dict.fromkeys(block), ""]
    return "\n".join(lines)
