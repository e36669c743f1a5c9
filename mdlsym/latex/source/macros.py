"""The commands that hold before a document defines any."""

import re
from functools import cache

from mdlsym.errors import ReadError
from mdlsym.latex.source.conditionals import CONDITIONALS
from mdlsym.latex.source.counters import COUNTERS
from mdlsym.latex.source.definitions import DEFINITIONS
from mdlsym.latex.source.expander import OURS, Expander, Macro, Meaning
from mdlsym.latex.source.includes import INCLUDES, lexed, run_quietly
from mdlsym.latex.source.numbering import REFERENCES, Labels
from mdlsym.latex.source.packages import COMMANDS
from mdlsym.latex.source.pieces import FAULT, GROUP, MARKS, OPTION, PLAIN, STAR, File, written
from mdlsym.latex.source.preludes import KERNEL

_PARAMETERS = {"m": PLAIN, "o": OPTION, "s": STAR, "g": GROUP}


@cache
def _packages() -> dict[str, Meaning]:
    return REFERENCES | {
        name: Macro(
            tuple(_PARAMETERS[letter] for letter in signature),
            lexed(File(OURS, body)) if isinstance(body, str) else body,
            soft=True,
        )
        for name, (signature, body) in COMMANDS.items()
    }


@cache
def _kernel() -> Expander:
    tex = Expander(_packages() | DEFINITIONS | CONDITIONALS | COUNTERS | INCLUDES)
    run_quietly(tex, lexed(File(OURS, KERNEL)))
    return tex


def latex() -> Expander:
    """Return an expander in the state in which LaTeX begins a document."""
    kernel = _kernel()
    tex = Expander(kernel.meanings)
    tex.counters = dict(kernel.counters)
    tex.resets = {name: set(inner) for name, inner in kernel.resets.items()}
    return tex


def expand_formula(formula: str) -> str:
    """Expand the commands of common packages in one formula."""
    if not any(command in _packages() for command in re.findall(r"\\[A-Za-z]+", formula)):
        return formula
    tex = Expander(_packages())
    tex.in_math = True
    parts = tex.expanded(lexed(File("", MARKS.sub("", formula))))
    if fault := next((part for part in parts if part.text[0] == FAULT), None):
        raise ReadError(fault.text[1:])
    return Labels().resolve(written(parts), in_math=True)
