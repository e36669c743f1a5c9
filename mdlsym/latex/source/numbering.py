"""The numbers that LaTeX prints, and the references to them."""

import re
from dataclasses import dataclass, field

from mdlsym.latex.source.definitions import each
from mdlsym.latex.source.expander import Expander, Meaning, Primitive
from mdlsym.latex.source.pieces import FAULT, REFERENCE, STAR, Piece, written

_REFERENCE = re.compile(rf"(\(?){REFERENCE}(\w+) ([^{REFERENCE}]*){REFERENCE}(\)?)")
_AUX = re.compile(r"\\newlabel\{([^{}]*)\}\{\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_SIGNS = {"ast": "*", "star": "*", "dagger": "†", "dag": "†", "ddagger": "‡", "prime": "'"}
_LOOKS = re.compile(
    r"\\(text\w*|math\w+|mbox|hbox|rm|bf|it|sf|normalfont|relax|protect|ensuremath|,|!)(?![A-Za-z])"
    r"|[{}$^]"
)


@dataclass
class Number:
    text: str = ""
    is_sure: bool = True


def printed(latex: str) -> Number:
    """Take the markup off a number. A command that is not known makes it unsure."""
    text = re.sub(r"\\([a-z]+)", lambda name: _SIGNS.get(name[1], name[0]), _LOOKS.sub("", latex))
    plain = " ".join(re.sub(r"\\[A-Za-z@]* ?|~", "", text).split())
    return Number(re.sub(r"^\((.*)\)$", r"\1", plain), "\\" not in text)


def shown(tex: Expander, by: Piece, latex: str) -> Number:
    """Return what some LaTeX, such as ``\\theequation``, prints just now."""
    parts = tex.expanded(by.spelling(latex))
    number = printed(written(part for part in parts if part.text[0] != FAULT))
    number.is_sure &= tex.numbers_are_sure and all(part.text[0] != FAULT for part in parts)
    return number


@dataclass
class Labels:
    """What each ``\\label`` stands for. ``aux`` has them as LaTeX's last run wrote them down."""

    aux: dict[str, str] = field(default_factory=dict)
    equations: dict[str, str] = field(default_factory=dict)
    others: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The kind and number of each section or theorem."""
    unconfirmed: list[Number] = field(default_factory=list)
    has_drifted: bool = False

    def read_aux(self, text: str) -> None:
        self.aux |= {key: printed(number).text for key, number in _AUX.findall(text)}

    def confirm(self, tex: Expander, by: Piece, number: Number, keys: list[str]) -> None:
        """Set a counted number right by the .aux file, and count on from there."""
        noted = next((self.aux[key] for key in keys if self.aux.get(key)), None)
        if noted is None:
            number.is_sure &= not self.has_drifted
            self.unconfirmed.append(number)
            return
        self.has_drifted = noted != number.text
        for earlier in self.unconfirmed:
            earlier.is_sure &= not self.has_drifted
        self.unconfirmed = []
        is_stale = self.has_drifted and number.is_sure
        if is_stale:
            message = f"the .aux file has ({noted}) where counting gives ({number.text})"
            tex.warn(by, f"{message}; it is used, but may be out of date")
        counts = [re.search("[0-9]{1,9}$", text) for text in (noted, number.text)]
        if counts[0] and counts[1]:
            tex.counters["equation"] += int(counts[0][0]) - int(counts[1][0])
        number.text, number.is_sure = noted, not is_stale

    def resolve(self, text: str, *, in_math: bool = False, bare: bool = False) -> str:
        """Print references: ``(3)`` for an equation, however the author refers to it."""

        def printed_reference(found: re.Match[str]) -> str:
            opening, command, key, closing = found.groups()
            if key not in self.equations:
                kind, other = self.others.get(key, ("", self.aux.get(key, "")))
                if kind and other and command != "ref":
                    other = f"{kind.capitalize()} {other}"
                return opening + ("ref" if in_math or not other else other) + closing
            number = _REFERENCE.sub("", self.equations[key])
            if (opening and closing) or (bare and command != "eqref"):
                return opening + number + closing
            return f"{opening}({number}){closing}"

        return _REFERENCE.sub(printed_reference, text) if REFERENCE in text else text


def _refer(tex: Expander, by: Piece) -> None:
    tex.optional(STAR)
    keys = tex.name().split(",") + ([tex.name()] if by.text.endswith("range") else [])
    keys = [key.strip().replace(REFERENCE, "") for key in keys]
    tex.referred |= {(by.text, key) for key in keys}
    marks = [f"{REFERENCE}{by.text[1:]} {key}{REFERENCE}" for key in keys]
    tex.push([by.saying((" to " if by.text.endswith("range") else ", ").join(marks))])


REFERENCES: dict[str, Meaning] = each(
    "ref eqref refeq cref Cref autoref labelcref vref prettyref subref crefrange Crefrange noeqref",
    Primitive(_refer, expands=True),
)
