"""Expand a document's macros and included files, keeping each piece's file and line."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mdlsym.errors import InputError
from mdlsym.files import read_text
from mdlsym.latex.source.packages import COMMANDS

MAX_SIZE = 10_000_000
MAX_PIECES = 3_000_000
MAX_EXPANSION = 20_000
MAX_GENERATIONS = 100
MAX_FILES = 1_000

WHERE, RUNAWAY = "\x01", "\x02"
"""These marks enclose a declaration from a comment, and the name of a macro that never ends."""

_VERBATIM = r"verbatim\*?|Verbatim|lstlisting|minted|comment|tikzpicture|filecontents\*?"
_LEXEME = re.compile(
    rf"\\begin\{{({_VERBATIM})\}}.*?(?:\\end\{{\1\}}|\Z)|\\verb\*?([^A-Za-z\s])[^\n]*?\2"
    r"|\\(?:url|href)\{[^{}\n]*\}|%[^\n]*\n?[ \t]*|\\(?:begin|end) ?\{[A-Za-z*]+\}"
    rf"|{WHERE}[^{WHERE}]*{WHERE}|\\[A-Za-z@]+|\\.|#+\d?|[^\\{{}}\[\]%#\n{WHERE}]+|.",
    re.DOTALL,
)
_DECLARATION = re.compile(r"%+\s*where\s*:(.*)", re.IGNORECASE)
_DEFINERS = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand")
_DEFINER = re.compile(r"\\((re)?new(robustcmd|commandx|commandtwoopt)|DeclarePairedDelimiterX\w*)")
_STRUCTURE = re.compile(
    r"\\(begin|end|chapter|(sub)*section|appendix|label|tag|input|\w*def|item"
    r"|(sub)?paragraph|footnote|caption|maketitle|tiny|small|(script|footnote|normal)size|[lL]arge|LARGE|[hH]uge"
    r"|(begin|end)\{(equation|(fl)?align(at)?|gather|multline|eqnarray|displaymath)\*?\})"
)


class Piece(NamedTuple):
    """Some text. ``age`` counts the expansions that made it; at -1 it is not to be expanded."""

    text: str
    file: str
    line: int
    age: int = 0


@dataclass(frozen=True)
class Macro:
    """``signature`` is as in the packages; a longer entry is the text that ends an argument."""

    signature: tuple[str, ...]
    body: list[Piece] | Callable[..., str]
    default: list[Piece] | None = None


def pieces(text: str, file: str = "") -> list[Piece]:
    """Cut text into commands, braces and runs of text, leaving out comments and verbatim."""
    found, line = [], 1
    for match in _LEXEME.finditer(text):
        lexeme = match[0]
        if lexeme[0] == "%":
            if said := _DECLARATION.match(lexeme):
                found.append(Piece(WHERE + said[1] + WHERE, file, line))
        elif not (match[1] or match[2] or lexeme.startswith((r"\url{", r"\href{"))):
            found.append(
                Piece(lexeme.replace(" {", "{") if lexeme[0] == "\\" else lexeme, file, line)
            )
        line += lexeme.count("\n")
    return found


def written(parts: Iterable[Piece]) -> list[str]:
    """Return each piece's text, with a space where a command would run into a letter."""
    texts: list[str] = []
    for piece in parts:
        joins = (
            texts and piece.text[0].isalpha() and texts[-1][0] == "\\" and texts[-1][-1].isalpha()
        )
        texts.append(" " + piece.text if joins else piece.text)
    return texts


def _text(parts: list[Piece] | None) -> str:
    return "".join(written(parts or [])).strip()


_BUILT_IN = {
    name: Macro(tuple(signature), pieces(body) if isinstance(body, str) else body)
    for name, (signature, body) in COMMANDS.items()
}


def expand_formula(latex: str) -> str:
    """Expand the commands of common packages in one formula."""
    if not any(command in _BUILT_IN for command in re.findall(r"\\[A-Za-z]+", latex)):
        return latex
    return "".join(written(Expander(None).expand(latex, "")))


class Expander:
    """Reads as TeX does, as far as formulas need. Included files must lie within ``folder``."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.macros = dict(_BUILT_IN)
        self.warnings: list[str] = []
        self.pending: list[Piece] = []
        self.open: list[tuple[Path, int]] = []
        self.files = self.total = self.spent = 0
        self.runaways: set[str] = set()
        self.commands: dict[str, Callable[[Piece], object]] = {
            **{"\\" + name: self.new_command for name in _DEFINERS},
            **{
                rf"\{verb}DocumentCommand": self.document_command
                for verb in ("New", "Renew", "Declare")
            },
            **dict.fromkeys((r"\def", r"\gdef", r"\edef", r"\xdef"), self.define),
            **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), self.environment),
            **dict.fromkeys((r"\input", r"\include", r"\subfile", r"\usepackage"), self.include),
            **dict.fromkeys((r"\iffalse", r"\iftrue", r"\ifmmode"), self.conditional),
            r"\let": self.let,
            r"\DeclareMathOperator": self.operator,
            r"\DeclarePairedDelimiter": self.delimiter,
            r"\endinput": lambda _: self.pending.__delitem__(
                slice(self.open[-1][1] if self.open else 0, None)
            ),
        }

    def expand(self, text: str, file: str) -> list[Piece]:
        self.push(pieces(text, file))
        done: list[Piece] = []
        while self.pending:
            while self.open and len(self.pending) <= self.open[-1][1]:
                self.open.pop()
            piece = self.pending.pop()
            if piece.age == 0:
                self.spent = 0
            if piece.text[0] != "\\" or piece.age < 0:
                done.append(piece)
            elif piece.text in self.commands:
                self.commands[piece.text](piece)
            elif piece.text in self.macros:
                self.call(piece)
            elif _DEFINER.fullmatch(piece.text):  # whatever it makes, it is not the package's
                self.macros.pop(_text(self.argument()), None)
            elif piece.text == r"\end{document}" and not self.open:
                break
            else:
                done.append(piece)
        return done

    def push(self, parts: list[Piece]) -> None:
        self.total += len(parts)
        if self.total > MAX_PIECES:
            raise InputError(f"the document expands past the limit of {MAX_PIECES:,} tokens")
        self.pending += reversed(parts)

    def peek(self) -> str:
        """Return the next character that is not a blank, without taking anything."""
        for piece in self.pending[:-5:-1]:
            if piece.text.strip():
                return piece.text.lstrip()[0]
        return ""

    def single(self) -> list[Piece]:
        while self.pending and self.pending[-1].text.isspace():
            self.pending.pop()
        if not self.pending:
            return []
        piece = self.pending.pop()
        text = piece.text.lstrip()
        if text[0] not in ("\\", "#", WHERE) and len(text) > 1:
            self.pending.append(piece._replace(text=text[1:]))
            text = text[0]
        return [piece._replace(text=text)]

    def until(self, end: str) -> list[Piece]:
        """Take all up to a delimiter that no brace hides, and drop the delimiter."""
        taken: list[Piece] = []
        depth = 0
        while self.pending:
            piece = self.pending.pop()
            if not depth and piece.text == end:
                break
            if not depth and piece.text[0] != "\\" and end in piece.text:
                before, _, after = piece.text.partition(end)
                self.pending += [piece._replace(text=after)] if after else []
                return [*taken, piece._replace(text=before)] if before else taken
            depth += (piece.text == "{") - (piece.text == "}")
            taken.append(piece)
        else:
            place = f"{taken[0].file}, line {taken[0].line}: " if taken and taken[0].file else ""
            raise InputError(f"{place}an argument is never closed by `{end}`")
        return taken

    def argument(self, kind: str = "m") -> list[Piece] | None:
        if len(kind) > 1:
            return self.until(kind[1:])
        if (
            kind != "m" and self.peek() != {"s": "*", "o": "[", "g": "{"}[kind]
        ) or self.peek() == "}":
            return None
        first = self.single()
        opening = first[0].text if first else ""
        return self.until("}") if opening == "{" else self.until("]") if kind == "o" else first

    def call(self, piece: Piece) -> None:
        macro = self.macros[piece.text]
        if piece.text in self.runaways:
            return self.push([piece._replace(text=RUNAWAY + piece.text + RUNAWAY)])
        args = [self.argument(kind) for kind in macro.signature]
        if macro.default is not None and "o" in macro.signature:
            place = macro.signature.index("o")
            args[place] = macro.default if args[place] is None else args[place]
        body = macro.body
        if callable(body):
            body = pieces(body(*(None if arg is None else _text(arg) for arg in args)))
        result = []
        for part in body:
            slot = int(part.text[1]) - 1 if re.fullmatch(r"#\d", part.text) else -1
            if 0 <= slot < len(args):
                result += [
                    p._replace(age=p.age if p.age < 0 else piece.age + 1) for p in args[slot] or []
                ]
            else:
                text = part.text.replace("##", "#")
                result.append(
                    Piece(text, piece.file, piece.line, -1 if part.age < 0 else piece.age + 1)
                )
        self.spent += sum(1 + len(part.text) // 100 for part in result)
        if piece.age > MAX_GENERATIONS or self.spent > MAX_EXPANSION:
            return self.abandon(piece)
        return self.push(result)

    def abandon(self, piece: Piece) -> None:
        """Drop what a runaway expansion has pending, and leave a mark in its place."""
        if piece.age > MAX_GENERATIONS and piece.text not in _BUILT_IN:
            self.runaways.add(piece.text)
        warning = f"{piece.file}, line {piece.line}: the macro {piece.text} expands without end"
        self.warnings.append(f"{warning}, or past the limit of {MAX_EXPANSION:,} tokens")
        kept = []
        while self.pending and self.pending[-1].age:
            dropped = self.pending.pop()
            kept += [dropped] if dropped.text.startswith((r"\end{", r"\]", "$")) else []
        self.spent = 0
        self.push([piece._replace(text=RUNAWAY + piece.text + RUNAWAY), *kept[-1:]])

    def set(self, name: str, macro: Macro) -> None:
        if not _STRUCTURE.fullmatch(name):
            self.macros[name] = macro
            self.runaways.discard(name)

    def counted(self) -> tuple[tuple[str, ...], list[Piece] | None]:
        count, default = _text(self.argument("o")), self.argument("o")
        kinds = ["m"] * (int(count) if re.fullmatch(r"\d", count) else 0)
        return tuple(kinds if default is None else ["o", *kinds[1:]]), default

    def new_command(self, piece: Piece) -> None:
        self.argument("s")
        name = _text(self.argument())
        signature, default = self.counted()
        body = self.argument() or []
        if name == r"\theequation":
            self.push([piece._replace(text=rf"\numbering{{{_text(body)}}}", age=-1)])
        elif piece.text != r"\providecommand" or self.macros.get(name) is _BUILT_IN.get(name):
            self.set(name, Macro(signature, body, default))

    def document_command(self, _: Piece) -> None:
        name, kinds, body = _text(self.argument()), _text(self.argument()), self.argument() or []
        if re.fullmatch(r"(\s*([smog]|O\{[^{}]*\}))*", kinds) and r"\If" not in _text(body):
            default = re.search(r"O\{(.*?)\}", kinds)
            signature = tuple(re.sub(r"\{.*?\}|\s", "", kinds).lower())
            self.set(name, Macro(signature, body, pieces(default[1]) if default else None))
        else:
            self.macros.pop(name, None)

    def environment(self, _: Piece) -> None:
        self.argument("s")
        name = _text(self.argument())
        signature, default = self.counted()
        begin, end = self.argument() or [], self.argument() or []
        if re.search(r"equation|align|eqnarray|matrix|array|cases|\\\[|\$\$", _text(begin)):
            self.set(rf"\begin{{{name}}}", Macro(signature, begin, default))
            self.set(rf"\end{{{name}}}", Macro((), end))

    def define(self, piece: Piece) -> None:
        name = _text(self.single())
        pattern: list[Piece] = []
        while self.pending and self.pending[-1].text != "{" and len(pattern) < 40:
            pattern.append(self.pending.pop())
        lead, *ends = re.split(r"#\d", _text(pattern))
        signature = [" " + end.strip() if end.strip() else "m" for end in ends]
        body = self.argument() or []
        if lead == "[" and signature[:1] == [" ]"]:
            lead, signature[0] = "", "o"
        # LaTeX's own macros look for delimiters that only commands unknown here supply.
        internal = "@" in _text(pattern) or ("@" in name and set(signature) - {"m"})
        if name == r"\theequation":
            self.push([piece._replace(text=rf"\numbering{{{_text(body)}}}", age=-1)])
        elif not (lead or internal) and name[:1] == "\\" and name != r"\csname":
            self.set(name, Macro(tuple(signature), body))

    def let(self, _: Piece) -> None:
        name, target = _text(self.single()), self.single()
        target = self.single() if _text(target) == "=" else target
        frozen = Macro((), [part._replace(age=-1) for part in target])
        if _text(target) in (r"\relax", r"\undefined"):
            self.macros.pop(name, None)
        else:
            self.set(name, self.macros.get(_text(target), frozen))

    def operator(self, _: Piece) -> None:
        self.argument("s")
        name, body = _text(self.argument()), self.argument() or []
        opening = [part._replace(age=-1) for part in pieces(r"\operatorname{")]
        self.set(name, Macro((), [*opening, *body, *pieces("}")]))

    def delimiter(self, _: Piece) -> None:
        name, left, right = (_text(self.argument()) for _ in range(3))
        self.set(name, Macro(("s", "o", "m"), pieces(rf"\left{left} #3 \right{right} ")))

    def conditional(self, piece: Piece) -> None:
        branches: list[list[Piece]] = [[]]
        depth = 0
        while self.pending and (self.pending[-1].text != r"\fi" or depth):
            part = self.pending.pop()
            opens = part.text.startswith(r"\if") and part.text not in (r"\iff", r"\ifthenelse")
            depth += opens - (part.text == r"\fi")
            if part.text == r"\else" and not depth:
                branches.append([])
            else:
                branches[-1].append(part)
        del self.pending[-1:]
        self.push([*branches, []][piece.text == r"\iffalse"])

    def include(self, piece: Piece) -> None:
        self.argument("o")
        if self.peek() == "{":
            names = _text(self.argument())
        else:
            names = self.pending.pop().text.strip().partition(" ")[0] if self.pending else ""
        if self.folder is None:
            return
        if piece.text != r"\usepackage":
            self.load(piece, names if names.endswith(".tex") else names + ".tex", names)
            return
        for name in reversed(names.split(",")):
            self.load(piece, name.strip() + ".sty")

    def load(self, piece: Piece, *names: str) -> None:
        assert self.folder is not None
        place = f"{piece.file}, line {piece.line}"
        paths = [self.folder / name for name in names if len(name) < 200 and "\0" not in name]
        inside = [path for path in paths if path.resolve().is_relative_to(self.folder.resolve())]
        path = next((path for path in inside if path.is_file()), None)
        if path is None:
            fault = "is missing" if inside else "lies outside the document's folder"
            if piece.text != r"\usepackage":
                self.warnings.append(f"{place}: skipped `{names[-1]}`, as the file {fault}")
            return
        chain = [piece.file, *(str(other) for other, _ in self.open)]
        if any(path.resolve() == Path(other).resolve() for other in chain):
            if piece.text == r"\usepackage":
                return
            raise InputError(f"{place}: {path.name} includes itself, in a loop of \\input")
        self.files += 1
        if self.files > MAX_FILES:
            raise InputError(f"{place}: a document may include at most {MAX_FILES:,} files")
        self.open.append((path, len(self.pending)))
        self.push([*pieces(read_text(path, limit=MAX_SIZE), str(path)), piece._replace(text=" ")])
