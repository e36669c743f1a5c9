"""The declarations file: whatever the reader missed, for those who cannot edit the paper."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from mdlsym.errors import InputError, ReadError
from mdlsym.files import read_text
from mdlsym.latex.declarations.scopes import read_statements
from mdlsym.latex.declarations.statements import Statement
from mdlsym.theory.chains import Role

_ROLES: dict[str, Role] = {role: role for role in get_args(Role)}
_KEYWORD = re.compile(r"(role|from|read)\s*:(?!=)\s*(.*)", re.IGNORECASE)


@dataclass
class Directive:
    """What stands under one label. Its statements hold from there on, and the rest only there."""

    statements: list[Statement] = field(default_factory=list)
    role: Role | None = None
    premises: list[str] = field(default_factory=list)
    restated: str = ""


def read_directives(path: Path) -> dict[str, Directive]:
    """Read a declarations file by its labels; what holds from the start is under ''."""
    found: dict[str, Directive] = {}
    label = ""
    for number, line in enumerate(read_text(path, limit=1_000_000).split("\n"), 1):
        line = re.sub(r"^[\s\ufeff]*(%+\s*)?where\s*:", "", line, flags=re.IGNORECASE)
        line = re.split(r"(?<!\\)[#%]", line)[0].strip(" \t\ufeff")
        if heading := re.fullmatch(r"\[([^\[\]]+)\]", line):
            label = _label(heading[1])
        elif line:
            try:
                _take(line, label, found.setdefault(label, Directive()))
            except ReadError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    return found


def _label(text: str) -> str:
    return found[1] if (found := re.fullmatch(r"\(([^()]*)\)", text.strip())) else text.strip()


def _take(line: str, label: str, directive: Directive) -> None:
    if not (found := _KEYWORD.fullmatch(line)):
        directive.statements += read_statements([line])
        return
    keyword, text = found[1].lower(), found[2]
    if not label:
        raise ReadError(f"`{keyword}:` speaks of one equation; put its [LABEL] on a line above")
    if not text:
        raise ReadError(f"nothing follows `{keyword}:`")
    if keyword == "read":
        directive.restated = text.strip("$")
    elif keyword == "from":
        directive.premises += map(_label, text.split(","))
    elif text.lower() in _ROLES:
        directive.role = _ROLES[text.lower()]
    else:
        raise ReadError(f"the roles are {', '.join(_ROLES)}, and not `{text}`")
