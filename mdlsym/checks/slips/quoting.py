"""Show an edit in the author's own text."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from mdlsym.checks.slips.edits import Edit, Site, is_negative
from mdlsym.formula.printing import ATOM, PRODUCT, SUM
from mdlsym.formula.tree import Node
from mdlsym.latex.source import MacroUse, Passage
from mdlsym.latex.written.printing import as_written
from mdlsym.theory.names import UP_TO


@dataclass(frozen=True)
class Correction:
    """The whole passage as corrected, where that differs, and the macro that made the place."""

    text: str
    span: tuple[int, int]
    macro: MacroUse | None
    expanded: str


def corrected(passage: Passage, side: Node, edit: Edit) -> Correction:
    site, new = edit.site, edit.new
    if edit.everywhere:
        site, new = Site(side), edit.side.args[0] if edit.side.op in UP_TO else edit.side
    while site.above and site.node.span == (0, 0):
        new = Site(site.node, site.above[-1:]).with_node(new)
        site = Site(site.above[-1][0], site.above[:-1])
    source, (start, end) = passage.source, site.node.span
    old = source[start:end]
    start, end = start + len(old) - len(old.lstrip()), start + len(old.rstrip())
    old, text = old.strip(), _text(new, site, source)
    if site.parent and site.parent.op == "add" and site.above[-1][1] and not text.startswith("-"):
        text = f"+ {text}" if old[:1] in "+-" else text
    elif source[:start].rstrip()[-1:] in ("^", "_") or source[:start].rstrip().endswith(r"\frac"):
        text = f"{{{text}}}"
    macro = _macro_around(passage, start, old, text)
    expanded = (source[:start] + text + source[end:]) * bool(passage.macros)
    if not macro and (moved := _in_quotation(passage, start, end)):
        source, (start, end) = passage.quoted, moved
    return Correction(
        source[:start] + text + source[end:], (start, start + len(text)), macro, expanded
    )


def _macro_around(passage: Passage, start: int, old: str, new: str) -> MacroUse | None:
    """Return the macro that made all of what changes, unless it only makes a name."""
    changes = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    low, high = (start + changes[0][1], start + changes[-1][2]) if changes else (start, start)
    around = (m for m in passage.macros if m.start <= low <= high <= m.end)
    return next((macro for macro in around if macro.end - macro.start > 12), None)


def _text(new: Node, site: Site, source: str) -> str:
    def quoted(node: Node) -> Node:
        """Keep the author's text for each part that is unchanged."""
        text = source[slice(*node.span)].strip()
        if (
            text
            and text[0] not in "+-"
            and node.op not in ("add", "mul", "sum", "integral", "functional", "div")
        ):
            return Node("atom", value=text)
        return replace(node, args=tuple(map(quoted, node.args)))

    parent, place = site.above[-1] if site.above else (None, 0)
    is_base = (
        parent is not None
        and parent.op in ("pow", "transpose", "adjoint", "factorial")
        and not place
    )
    is_factor = parent is not None and parent.op == "mul"
    is_subtracted = parent is not None and is_negative(parent)
    was_fenced = (
        source[site.node.span[0] :].lstrip().startswith(("(", r"\left", "[", r"\big"))
        and site.node.op == "add"
    )
    level = (
        ATOM
        if is_base or was_fenced
        else PRODUCT
        if is_factor and (not is_subtracted or new.op == "add")
        else SUM
    )
    return as_written(quoted(new), level)


def _in_quotation(passage: Passage, start: int, end: int) -> tuple[int, int] | None:
    """Find the same place in the author's text, unless a macro straddles it."""
    matcher = SequenceMatcher(None, passage.source, passage.quoted, autojunk=False)
    blocks = matcher.get_matching_blocks() if len(passage.source) < 3000 else []
    first = [b + start - a for a, b, size in blocks if a <= start < a + size and size > 2]
    last = [b + end - a for a, b, size in blocks if a < end <= a + size and size > 2]
    is_cut = any(m.start < edge < m.end for m in passage.macros for edge in (start, end))
    return (first[0], last[0]) if first and last and not is_cut else None
