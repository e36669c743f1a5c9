"""Cut text into sentences, in which each inline formula is a numbered slot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_LENGTH = 50_000

_INLINE = re.compile(r"(?<!\\)\$((?:[^$\\]|\\.){1,600})\$|\\\((.{1,600}?)\\\)", re.DOTALL)
_STOP = re.compile(r"(?<!\b[a-z])(?<!\bEq)(?<!\bEqs)(?<!\bcf)(?<!\bal)[.!?](?:\s+|$)|\n\s*\n")
SLOT = re.compile(r"@(\d+)@")


@dataclass(frozen=True)
class Sentence:
    """``text`` has ``@k@`` where formula k stands."""

    text: str
    formulas: tuple[str, ...]

    @property
    def quoted(self) -> str:
        return SLOT.sub(lambda found: f"${self.formulas[int(found[1])]}$", self.text)


def _masked(text: str) -> str:
    """Hide the inline formulas, but not a full stop that ends one."""
    return _INLINE.sub(
        lambda found: "X" * (len(found[0]) - 1) + ("." if found[0].endswith(".$") else "X"), text
    )


def sentences(text: str) -> Iterator[Sentence]:
    text = text[-MAX_LENGTH:].replace("@", " ").rstrip()
    ends = [stop.end() for stop in _STOP.finditer(_masked(text))]
    for start, end in zip([0, *ends], [*ends, None], strict=True):
        part, formulas = text[start:end], list[str]()

        def slot(found: re.Match[str], formulas: list[str] = formulas) -> str:
            formulas.append((found[1] or found[2]).strip().rstrip(".,;"))
            return f"@{len(formulas) - 1}@"

        words = " ".join(_INLINE.sub(slot, part).replace("~", " ").split())
        if words.strip(" .,"):
            yield Sentence(words, tuple(formulas))


def trailing_clause(text: str) -> str:
    """Return the clause that finishes the sentence of the formula before it."""
    if not re.match(r"\s*,?\s*[a-z]", text):
        return ""
    stop = _STOP.search(_masked(text[:MAX_LENGTH]))
    return text[: stop.end()] if stop else ""
