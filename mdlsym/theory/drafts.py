"""Start a declarations file from what was guessed. All guesses are comments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from mdlsym.errors import ReadError
from mdlsym.formula.tree import Node
from mdlsym.latex.declarations.scopes import declare, read_statements
from mdlsym.latex.written.printing import as_written
from mdlsym.theory.chains import Chain
from mdlsym.theory.document import Document
from mdlsym.theory.kinds import kinds_in
from mdlsym.theory.model import Model
from mdlsym.theory.names import arguments, free, free_set, is_name

_HEADER = """\
## Declarations, one a line. Those under [LABEL] hold from that equation on.
## A line with one # is a guess. Correct it, and remove the # to declare it.
## Under a label you can also write
##   role: definition, assumption, claim or skip
##   from: the labels of the equations that it follows from
##   read: its formula, in LaTeX that can be read
"""
_FIELDS = {"real": "R", "complex": "C", "integer": "Z"}


def draft(document: Document) -> str:
    guesses: dict[int, list[str]] = defaultdict(list)
    in_force: dict[str, str] = {}
    for chain in document.chains:
        if not chain.entries[chain.homes[0]].is_inline:
            for name, line in _guesses(chain):
                if in_force.get(name) != line:
                    in_force[name] = line
                    guesses[chain.homes[0]].append(line)
            for home, side in zip(chain.homes, chain.sides, strict=True):
                guesses[home] += ["read:"] * bool(side.fault)
    lines = [_HEADER]
    for position, entry in enumerate(document.entries):
        said = dict.fromkeys([*guesses[position], *["read:"] * bool(entry.fault)])
        if said and not entry.is_inline and not re.search(r"[][#%\n]", entry.label):
            source = " ".join(entry.passage.latex.split())
            lines += [f"[{entry.label}]", f"## {source[:200]}"]
            lines += [
                *(f"# {line} {source}" if line == "read:" else f"# {line}" for line in said),
                "",
            ]
    return "\n".join(lines)


def _guesses(chain: Chain) -> Iterator[tuple[str, str]]:
    """Yield a declaration for each name that no equation defines and the user has not declared."""
    model = Model(
        tuple(chain.trees), (), chain.traits, chain.bounds, kinds_in(chain), chain.is_complex
    )
    defined = {premise.head for premise in chain.premises}
    defined |= {first.name for first in chain.trees[:1] if is_name(first) and "eq" in chain.ops}
    for name in (name for tree in chain.trees for name in free(tree)):
        is_known = name.name in defined or model.traits_of(name.name).is_users
        if not (is_known or arguments(name) or name.name in model.indices):
            with suppress(ReadError):
                declare(read_statements([line := _declaration(model, name)]))
                yield name.name, line


def _declaration(model: Model, name: Node) -> str:
    traits = model.traits_of(name.name)
    if traits.law:
        member = Node(name.op, traits.indices, name.value)
        return rf"{as_written(member)} \sim {as_written(traits.law)}"
    field = _FIELDS.get(traits.field, "C" if name.name in model.complex else "R")
    sizes = [*map(as_written, traits.sizes)] if traits.sizes else ["n"] * model.kind(name.name)
    space = f"{field}^{{{' x '.join(sizes)}}}" if sizes else field
    words = sorted(traits.words - {"matrix", "vector", *_FIELDS})
    membership = " ".join(
        [as_written(name), "in", "N" if name.name in model.counts else space, *words]
    )
    bounds = (as_written(bound) for bound in model.bounds if free_set(bound) == {name.name})
    return "; ".join([membership, *bounds])
