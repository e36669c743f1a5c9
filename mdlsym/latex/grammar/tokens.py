"""Cut LaTeX into tokens, settling all that is only typography: fonts, sizes, spaces, synonyms."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from mdlsym.errors import ReadError
from mdlsym.formula.spelling import GREEK
from mdlsym.latex.grammar.characters import COMBINING, LOWERED, RAISED, SCIENTIFIC, in_latex
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, OPTIMA, SYNONYMS

MAX_LENGTH = 200_000
MAX_DEPTH = 40

Kind = Literal["letter", "digit", "word", "mark"]
TIGHT, BLANK, SPACED = range(3)


@dataclass(frozen=True, slots=True)
class Token:
    """A letter (``x``, ``alpha``), a digit, a word (``sin``, ``for``) or a mark (``+``).

    ``gap`` is the space before it, and ``side`` tells a bar that is known to open or close.
    The font of an equals sign is ``+`` if it holds up to a constant.
    A token stands in the source from ``at`` to ``end``, with any font or size command around it.
    """

    text: str
    kind: Kind
    at: int
    font: str = ""
    gap: int = TIGHT
    side: str = ""
    end: int = field(default=0, compare=False)


class Refusal(ReadError):
    """A reason not to read, at an offset in the source."""

    def __init__(self, reason: str, at: int) -> None:
        super().__init__(reason)
        self.at = at

    def placed(self, source: str) -> ReadError:
        rest = " ".join(source[self.at : self.at + 30].split())
        place = f"at character {self.at + 1}, `{rest}`" if rest else "at the end"
        return ReadError(f"{self} ({place})")


def _table(**groups: str) -> dict[str, str]:
    return {"\\" + name: key for key, names in groups.items() for name in names.split()}


_FONTS = _table(
    bold="mathbf boldsymbol bm pmb textbf varvec mathbfit symbf symbfit bold boldmath mathbold",
    rm="mathrm mathsf mathtt textsf texttt textsc operatorname mathup symrm",
    text="text textrm textnormal textup textit emph mbox hbox",
    cal="mathcal mathscr fancyscript EuScript",
    bb="mathbb mathds mathbbm Bbb",
    frak="mathfrak",
    same="mathit mathnormal mathord smash boxed mathclap mathsmaller mathlarger",
    clear="ensuremath mathop mathrel mathbin lefteqn hiderel",
)
_SWITCHES = _table(bold="bf bfseries", rm="rm sf tt", cal="cal", same="it")
_SIZES = re.compile(r"\\(?:m?(left)|m?(right)|middle|[bB]igg?(?:(l)|(r)|m)?)")
_SILENT = _table(
    silent="displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag "
    "allowbreak relax protect mathstrut strut ! / hfill qedhere "
    "tiny scriptsize footnotesize small normalsize large Large",
    space=", ; : > thinspace medspace thickspace enspace enskip space negthinspace",
    hidden="label phantom vphantom hphantom color vspace noalign",
) | {"\\ ": "space", "\\\n": "space", "~": "space"}
_SET_ACCENTS = {
    "odot": "mathring",
    "wedge": "hat",
    "frown": "hat",
    "vee": "check",
    "smile": "breve",
    "sim": "tilde",
    "-": "bar",
    "bullet": "dot",
    "cdot": "dot",
    "to": "vec",
    "rightharpoonup": "vec",
    "*": "acute",
    "star": "acute",
    "diamond": "grave",
}
_LEXEME = re.compile(
    rf"{SCIENTIFIC}|(?<=\d)\{{,\}}(?=\d)|[{RAISED}]+|[{LOWERED}]+|\\num\s*\{{[^{{}}]*\}}|"
    r"\s+|%[^\n]*|\\begin\{array\}\s*\[[tbc]\]|\\(?:begin|end)\s*\{[A-Za-z*]+\}|\\[hm]space\*?\s*\{[^{}]*\}"
    r"|\\(?:m?kern|[hm]skip)\s*-?[\d.]+\s*(?:mu|pt|em|ex|[cm]m)"
    r"|\\operatorname\*|\\\\(?:\[[-\d. ]+[a-z]{2}\])?|\\not\s*=|\\[A-Za-z]+|\\.|[A-Za-z]+"
    r"|:=|=:|<=|>=|->|\.\.\.|.",
    re.DOTALL,
)
_LOOSE_MARK = re.compile(r"(?<![_^]) \{ \^ (T|H|\\top|\{ (T|H|\\top) \}) \}$")
_OPERATORS = frozenset([*"+-=<>,()[]|/", r"\{", r"\}", r"\|", r"\times", r"\leq", r"\geq"])


def tokenize(source: str) -> list[Token]:
    """Cut a formula into tokens."""
    if len(source) > MAX_LENGTH:
        raise Refusal(f"a formula may have at most {MAX_LENGTH:,} characters", MAX_LENGTH)
    scanner = _Scanner(source)
    scanner.group("", 0)
    return _without_idle_braces(_without_annotations(_with_prescripts(scanner.tokens)))


def spelled(tokens: list[Token]) -> str:
    """Join tokens into the text that stands in a symbol's name."""
    return "".join(token.text.lstrip("\\") for token in tokens if token.text not in ("{", "}"))


class _Scanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self.pending = [(found[0], found.start()) for found in _LEXEME.finditer(source)][::-1]
        self.tokens: list[Token] = []
        self.gap, self.side = TIGHT, ""
        self.lefts: list[int] = []

    def close_left(self, at: int) -> None:
        r"""Bracket what stands between \left. and an evaluation bar."""
        start = self.lefts.pop()
        ahead = [text for text, _ in self.pending[:-5:-1] if not text.isspace()]
        if (
            0 <= start <= len(self.tokens)
            and ahead[1:2] == ["_"]
            and SYNONYMS.get(ahead[0], ahead[0]) == "|"
        ):
            self.tokens.insert(start, Token("(", "mark", at))
            self.tokens.append(Token(")", "mark", at))

    @property
    def place(self) -> int:
        return self.pending[-1][1] if self.pending else len(self.source)

    def emit(self, text: str, kind: Kind, at: int, font: str = "", end: int = 0) -> None:
        self.tokens.append(Token(text, kind, at, font, self.gap, self.side, end or self.place))
        self.gap, self.side = TIGHT, ""

    def widen(self, first: int, at: int) -> None:
        """Let the tokens from this one on cover the command that began at this offset."""
        if first < len(self.tokens):
            self.tokens[first] = replace(self.tokens[first], at=at)
            self.tokens[-1] = replace(self.tokens[-1], end=self.place)

    def skip_blanks(self) -> str:
        while self.pending and self.pending[-1][0].isspace():
            self.pending.pop()
        return self.pending[-1][0] if self.pending else ""

    def group(self, font: str, depth: int, start: int = 0) -> None:
        """Scan to the brace that closes this group."""
        outer = font
        while self.pending:
            text, at = self.pending.pop()
            if text == "}":
                if not depth:
                    raise Refusal("this brace closes nothing", at)
                return
            if text in _SWITCHES:
                font = font if _SWITCHES[text] == "same" else _SWITCHES[text]
            elif text in ("$", r"\(", r"\)") and outer == "text":
                font = "" if font else outer
            else:
                self.lexeme(text, at, font, depth)
        if depth:
            raise Refusal("this brace is never closed", start)

    def argument(self, font: str, depth: int, at: int) -> None:
        """Scan one argument of a command, without its braces."""
        if self.skip_blanks() in ("", "}"):
            raise Refusal("this command lacks its argument", at)
        text, at = self.pending.pop()
        if text == "{":
            return self.group(font, depth + 1, at)
        if text.isalpha() and len(text) > 1:
            self.pending.append((text[1:], at + 1))
            text = text[0]
        return self.lexeme(text, at, font, depth + 1)

    def lexeme(self, text: str, at: int, font: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Refusal(f"a formula may be nested at most {MAX_DEPTH} deep", at)
        if latex := in_latex(text):
            first, *rest = _LEXEME.findall(latex)
            self.pending += [(piece, at) for piece in reversed(rest)]
            text = in_latex(first) or first
        if text in COMBINING and self.tokens:
            self.tokens.insert(-1, Token("\\" + COMBINING[text], "mark", self.tokens[-1].at))
            return
        if text.startswith("\\") and len(text) > 2:
            text = "\\\\" if text.startswith("\\\\") else "".join(text.split()).replace("*", "")
            text = r"\begin{array}" if text.startswith(r"\begin{array}") else text
        if text in (r"\lvert", r"\lVert", r"\rvert", r"\rVert"):
            self.side = "open" if text[1] == "l" else "close"
        text = SYNONYMS.get(text, text)
        if text.isspace() or text.startswith(("%", r"\kern", r"\mkern", r"\hskip", r"\mskip")):
            self.gap = max(self.gap, BLANK)
        elif text == "{":
            self.emit("{", "mark", at)
            self.group(font, depth + 1, at)
            self.emit("}", "mark", self.place - 1)
        elif text.isalpha() and text.isascii():
            self.letters(text, at, font)
        elif text in "0123456789":
            self.emit(text, "digit", at, font)
        elif text in _FONTS or text == r"\textcolor":
            self.styled(text, at, font, depth)
        elif text in _SILENT:
            self.silent(_SILENT[text], at, depth)
        elif text.startswith((r"\hspace", r"\mspace")):
            self.emit(r"\quad", "mark", at)
        elif size := _SIZES.fullmatch(text):
            self.side = "open" if size[1] or size[3] else "close" if size[2] or size[4] else ""
            if size[1]:
                self.lefts.append(len(self.tokens) if self.skip_blanks() == "." else -1)
            elif size[2] and self.lefts:
                self.close_left(at)
            if self.skip_blanks() == ".":
                self.pending.pop()
                self.side = ""
            elif self.side and self.skip_blanks() in ("<", ">"):
                self.emit(r"\langle" if self.pending.pop()[0] == "<" else r"\rangle", "mark", at)
            else:
                first = len(self.tokens)
                self.argument(font, depth, at)
                self.widen(first, at)
        elif text[1:] in GREEK:
            self.emit(text[1:], "letter", at, "" if font in ("rm", "text") else font)
        elif text in (r"\iint", r"\iiint") and self.skip_blanks() not in ("_", "^", r"\limits"):
            for _ in range(text.count("i")):
                self.emit(r"\int", "mark", at)
        elif text in (r"\imath", r"\jmath"):
            self.emit(text[1], "letter", at, "rm")
        elif text[0] == "\\" and text[1:] in FUNCTION_WORDS and text not in (r"\sqrt", r"\vec"):
            self.emit(text[1:], "word", at)
        else:
            self.emit(text, "mark", at, font if font == "text" else "")

    def silent(self, role: str, at: int, depth: int) -> None:
        if role == "space":
            if self.source[at : at + 2] == "~~" or self.source[at : at + 6] in (
                r"\;\;\;",
                r"\ \ \ ",
            ):
                self.emit(r"\quad", "mark", at)
            self.gap = SPACED
        elif role == "hidden":
            kept = len(self.tokens)
            self.argument("", depth, at)
            del self.tokens[kept:]

    def styled(self, command: str, at: int, font: str, depth: int) -> None:
        if command == r"\textcolor":
            self.silent("hidden", at, depth)
        style = _FONTS.get(command, "same")
        kept = style in ("same", "clear") or (font == "bold" and style == "rm")
        # Braces stay where they delimit a script or hide a sum.
        braced = style == "same" or (bool(self.tokens) and self.tokens[-1].text in ("^", "_"))
        first = len(self.tokens)
        if braced:
            self.emit("{", "mark", at)
        self.argument(font if kept else style, depth, at)
        if braced:
            self.emit("}", "mark", at)
        self.widen(first, at)

    def letters(self, run: str, at: int, font: str) -> None:
        if font == "rm" and run + "2" in FUNCTION_WORDS and self.skip_blanks() == "2":
            run += self.pending.pop()[0]
        called = self.source[at + len(run) : at + len(run) + 9].lstrip()
        named = run in FUNCTION_WORDS and (len(run) > 2 or called.startswith(("(", r"\left", "}")))
        named |= run in ("FIM", "CRB", "CRLB") and called.startswith("_")
        if run in ("ar", "ov") and self.tokens and self.tokens[-1].font == "bb":
            initial = self.tokens.pop()  # Var and Cov with a blackboard initial
            self.tokens.append(replace(initial, text=initial.text + run, kind="word"))
        elif font == "frak" and run in ("R", "I"):
            self.emit("Re" if run == "R" else "Im", "word", at)
        elif len(run) > 1 and (font in ("rm", "text") or named):
            self.emit(run, "word", at, font or "bare")
        else:
            for offset, letter in enumerate(run):
                start = at + offset
                self.emit(letter, "letter", start, "rm" if font == "text" else font, start + 1)


def _with_prescripts(tokens: list[Token]) -> list[Token]:
    """Mark the left subscript of a hypergeometric function, which belongs to nothing before it."""
    for k, token in enumerate(tokens):
        if token.text == "_" and re.match(r"_\dF_\d", spelled(tokens[k : k + 9])):
            before = [other.text for other in tokens[max(0, k - 2) : k]]
            operand = k and (tokens[k - 1].kind == "letter" or before[-1] in ")]}")
            if not operand or before == ["{", "}"] or token.gap == SPACED:
                tokens[k] = replace(token, text=r"\prescript")
    return tokens


def _without_annotations(tokens: list[Token]) -> list[Token]:
    r"""Drop the reason over a relation's sign, and the caption of an \underbrace."""

    def end(k: int) -> int:
        depth = 0
        while k < len(tokens):
            depth += (tokens[k].text == "{") - (tokens[k].text == "}")
            k += 1
            if depth <= 0:
                break
        return k

    for k in reversed(range(len(tokens))):
        if tokens[k].text in (r"\underbrace", r"\overbrace"):
            after = end(k + 1)
            if after < len(tokens) and tokens[after].text in "_^":
                del tokens[after : end(after + 1)]
            del tokens[k]
        elif [token.text for token in tokens[k : k + 2]] == [":", "="]:
            tokens[k : k + 2] = [replace(tokens[k], text=":=", end=tokens[k + 1].end)]
        elif tokens[k].text == r"\xrightarrow":
            marks = [token.text for token in tokens[k:]]
            under = marks.index("]") if marks[1:2] == ["["] and "]" in marks else 0
            tokens[k : end(k + under + 1)] = [replace(tokens[k], text=r"\to")]
        elif tokens[k].text == r"\accentset":
            if accent := _SET_ACCENTS.get(spelled(tokens[k + 1 : end(k + 1)])):
                tokens[k : end(k + 1)] = [replace(tokens[k], text="\\" + accent)]
        elif tokens[k].text in (r"\stackrel", r"\overset", r"\underset"):
            middle = end(k + 1)
            above, below = spelled(tokens[k + 1 : middle]), tokens[middle : end(middle)]
            if spelled(below) == "=" and above.lower() in ("def", "def.", "delta", "triangle"):
                tokens[k : end(middle)] = [Token(":=", "mark", tokens[k].at)]
            elif spelled(below) == "=" and above in ("+", "c", "+c", "+C"):
                tokens[k : end(middle)] = [Token("=", "mark", tokens[k].at, "+")]
            elif spelled(below) in ("lim", *OPTIMA, *("sum", "prod") * ("under" in tokens[k].text)):
                sign = [token for token in below if token.text not in "{}"]
                tokens[k : end(middle)] = [*sign, Token("_", "mark", 0), *tokens[k + 1 : middle]]
            elif re.fullmatch(r"\(.*\)|ref|iid|i\.i\.d\.|ind\.?", above) or spelled(below) in (
                "to",
                "sim",
            ):
                tokens[k : end(middle)] = [t for t in below if t.text not in "{}"]
    return tokens


def _without_idle_braces(tokens: list[Token]) -> list[Token]:
    """Unwrap ``{+}``, ``{x}``, ``{^T}`` and ``{}``, where the braces only steer the spacing."""
    kept: list[Token] = []
    for token in tokens:
        kept.append(token)
        if token.text != "}":
            continue
        if mark := _LOOSE_MARK.search("".join(" " + t.text for t in kept[-7:])):
            del kept[-mark[0].count(" ")], kept[-1]
        elif kept[-2].text == "{":
            if len(kept) == 2 or kept[-3].text not in ("^", "_", r"\frac"):
                del kept[-2:]
        elif kept[-3].text == "{" and (len(kept) == 3 or kept[-4].text not in ("^", "_")):
            inner = kept[-2]
            lone = inner.kind in ("letter", "word") or inner.text in _OPERATORS
            if lone or inner.text in (r"\partial", ":=", r"\triangleq"):
                kept[-3:] = [
                    replace(inner, at=kept[-3].at, gap=max(kept[-3].gap, BLANK), end=token.end)
                ]
    return kept
