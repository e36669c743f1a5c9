"""The commands that define other commands."""

import re
from collections.abc import Callable

from mdlsym.latex.source.expander import OURS, Expander, Macro, Meaning, Primitive
from mdlsym.latex.source.pieces import (
    GROUP,
    OPTION,
    PLAIN,
    STAR,
    Parameter,
    Piece,
    Stream,
    written,
)

_STANDARD = re.compile(
    r"\\(math(bb|bf|cal|rm|sf|it|tt|frak)|boldsymbol|text(bf|it|rm|sf)?|operatorname|[dt]?frac|binom"
    r"|pdf(output|texversion)|eTeXversion|numexpr|(sub)*section|eqref|emph|Re|Im|vec|det|Pr|exp|log)"
)
"""Commands that are defined in any LaTeX, though they have no meaning here."""


def meaning_of(tex: Expander, name: str) -> Meaning | None:
    """Return what TeX would know a token to mean, or None if it is undefined."""
    meaning = tex.meanings.get(name)
    if name in (r"\chapter", r"\thechapter", r"\c@chapter"):  # styles ask, to tell a book
        return meaning if "equation" in tex.resets.get("chapter", ()) else None
    if meaning is None or (isinstance(meaning, Macro) and meaning.soft):
        return name if name[:1] != "\\" or name == r"\relax" or _STANDARD.fullmatch(name) else None
    return meaning


def is_defined(tex: Expander, name: str) -> bool:
    return meaning_of(tex, name) not in (None, r"\relax")


def _make(
    tex: Expander, by: Piece, name: str, parameters: list[Parameter], body: list[Piece]
) -> None:
    if "rovide" not in by.text or not is_defined(tex, name):
        origin = None if by.file.name == OURS else by
        tex.define(by, name, Macro(tuple(parameters), body, origin))


def _command(tex: Expander) -> str:
    tex.optional(STAR)
    return "\\" + tex.word().removeprefix("\\")  # MathJax does without the backslash


def options(tex: Expander, parts: list[Piece] | None) -> dict[str, list[Piece]]:
    """Read a list such as ``name={x}, sort=y``."""
    found = {}
    with tex.only([*parts, parts[-1].saying(",")] if parts else []):
        while tex.pending:
            with tex.only(entry := tex.until(",")):
                key = tex.match(r"[^=]*").strip()
                value = tex.pending[::-1] if tex.match("=") else entry[:0]
                if tex.peek() == "{" and (inside := tex.argument()) and not tex.peek():
                    value = inside
                found[key] = value
    return found


def _counted(tex: Expander, by: Piece) -> list[Parameter]:
    """Read the ``[2][default]`` of LaTeX, and the forms of xargs and twoopt."""
    count = written(tex.optional())
    parameters = [PLAIN] * (int(count) if re.fullmatch("[0-9]", count) else 0)
    defaults = dict(enumerate(iter(tex.optional, None), 1))
    if by.text.endswith("x"):
        named = options(tex, defaults.get(1))
        defaults = {k: named[str(k)] for k in range(1, 10) if str(k) in named}
    return [
        Parameter("[", "]", tuple(defaults[k])) if k in defaults else plain
        for k, plain in enumerate(parameters, 1)
    ]


def _specified(tex: Expander, by: Piece) -> list[Parameter] | None:
    """Read the letters of xparse; return None at one that is not known."""
    letters, parameters = Stream(), []
    letters.push(tex.argument())
    while kind := written(letters.token()):
        if kind in "+!":
            continue
        if kind in "dDrR":
            parameter = Parameter(written(letters.token()), written(letters.token()))
        elif kind == "t":
            parameter = Parameter(written(letters.token()))
        elif kind in "mosgOG":
            parameter = {"m": PLAIN, "o": OPTION, "s": STAR, "g": GROUP}[kind.lower()]
        else:
            return None
        default = letters.argument() if kind.isupper() else [by.saying(r"\NoValue")]
        parameters.append(parameter._replace(default=tuple(default)))
    return parameters


def _signed(
    signature: Callable[[Expander, Piece], list[Parameter] | None], *, environment: bool = False
) -> Primitive:
    def run(tex: Expander, by: Piece) -> None:
        name = _command(tex)
        parameters, body = signature(tex, by), tex.argument()
        ending = tex.argument() if environment else []
        if parameters is None:  # whatever it means now, it is not what it meant
            return tex.define(by, name, None)
        if environment and any(re.fullmatch(r"#\d", part.text) for part in ending):
            body = [*by.spelling(r"\def\@ending{"), *ending, by.saying("}"), *body]
            ending = by.spelling(r"\@ending")
        if environment:
            _make(tex, by, r"\end" + name[1:], [], ending)
        return _make(tex, by, name, parameters, body)

    return Primitive(run)


def _environ(tex: Expander, by: Piece) -> None:
    name, parameters = tex.word(), _counted(tex, by)
    closing, whole = rf"\end{{{name}}}", f"#{len(parameters) + 1}"
    body = [part.saying(whole) if part.text == r"\BODY" else part for part in tex.argument()]
    tex.optional()
    parameters.append(Parameter("", closing))
    _make(tex, by, "\\" + name, parameters, [*body, by.saying(closing)])


def _def(tex: Expander, by: Piece) -> None:
    tex.is_global |= by.text in (r"\gdef", r"\xdef")
    name = written(tex.token())
    tex.skip_blanks()
    ends: list[list[Piece]] = [[]]
    while tex.pending and tex.pending[-1].text not in ("{", "}"):
        part = tex.pending.pop()
        if re.fullmatch(r"#\d", part.text):
            ends.append([])
        else:
            ends[-1].append(part)
    body = tex.argument()
    if by.text in (r"\edef", r"\xdef", r"\protected@edef"):
        body = tex.expanded(body)
    parameters: list[Parameter] = []
    for k, end in enumerate(ends):
        marks = [part.text.strip() for part in end if not part.text.isspace()]
        parameters += [Parameter("", marks.pop(0)) if marks else PLAIN] if k else []
        parameters += [Parameter(mark, "", ()) for mark in marks]
    # What only parts the arguments is taken as a flag, which the body skips.
    slots = [f"#{k}" for k, parameter in enumerate(parameters, 1) if not parameter.opening]
    renamed = {f"#{k}": slot for k, slot in enumerate(slots, 1)}
    _make(tex, by, name, parameters, [p.saying(renamed.get(p.text, p.text)) for p in body])


def _let(tex: Expander, by: Piece) -> None:
    if by.text == r"\let":
        name, _, target = written(tex.token()), tex.match("="), written(tex.token())
    else:
        name, target = tex.word(), tex.word()
    meaning = tex.meanings.get(target, target)
    if target in (r"\undefined", r"\@undefined", ""):
        tex.define(by, name, None)
    elif re.fullmatch(r"\\(begin|end)\{.*|[^\\]", target):
        _make(tex, by, name, [], [by.saying(target)])
    else:
        tex.define(by, name, meaning)


def _operator(tex: Expander, by: Piece) -> None:
    name = _command(tex)
    _make(tex, by, name, [], [*by.spelling(r"\operatorname{"), *tex.argument(), by.saying("}")])


def _delimiter(tex: Expander, by: Piece) -> None:
    name, parameters = tex.word(), _counted(tex, by) or [PLAIN]
    before = tex.word() if by.text.endswith("PP") else ""
    left, right = tex.word() or ".", tex.word() or "."
    after = tex.word() if by.text.endswith("PP") else ""
    inside = tex.word().replace(r"\delimsize", r"\middle") if "X" in by.text else "#1"
    body = rf"{before}\left{left} {inside} \right{right} {after}"
    body = re.sub(r"#(\d)", lambda slot: f"#{min(int(slot[1]) + 2, 9)}", body)
    _make(tex, by, name, [STAR, OPTION, *parameters], by.spelling(body))


def _glossary_entry(tex: Expander, by: Piece) -> None:
    key, fields = tex.name(), options(tex, tex.argument())
    text = fields.get("text", fields.get("name", []))
    for command, body in (("gls", text), ("glssymbol", fields.get("symbol", text))):
        tex.is_global = True
        _make(tex, by, rf"\{command}:{key}", [], body)


def _append(tex: Expander, by: Piece) -> None:
    name, more = tex.word(), tex.argument()
    old = tex.meanings.get(name, Macro((), []))
    if isinstance(old, Macro) and not callable(old.body):
        tex.count(len(old.body))
        _make(tex, by, name, list(old.parameters), [*old.body, *more])


def _loop(tex: Expander, by: Piece) -> None:
    """Follow the loops with which a preamble defines a macro for each letter."""
    variable = written(tex.token())
    if by.text != r"\foreach":
        tex.match(":=")
        listed = written(tex.expanded(tex.until(r"\do")))
    elif tex.match("in"):
        listed = tex.name()
    else:
        return
    listed = re.sub(
        r"([A-Za-z]), *\.\.\. *, *([A-Za-z])",
        lambda ends: ",".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))),
        listed,
    )
    items = re.findall(r"\\[A-Za-z]+|\w", listed) if by.text == r"\@tfor" else listed.split(",")
    body = tex.argument()
    for item in reversed(items):
        tex.push([*by.spelling(rf"\def{variable}{{{item.strip()}}}"), *body])


def _global(tex: Expander, _: Piece) -> None:
    tex.is_global = bool(
        re.match(r"\\(\w?def|let|long|expandafter|@namedef|.*true|.*false)$", tex.peek())
    )


def _csname(tex: Expander, by: Piece) -> None:
    tex.push([by.saying("\\" + (written(tex.expanded(tex.until(r"\endcsname"))) or "relax"))])


def _expand_after(tex: Expander, by: Piece) -> None:
    first, second = tex.token(), tex.token()
    if second and second[0].text[0] == "\\":
        with tex.deeper(by):
            second = [kept] if (kept := tex.step(second[0], execute=False)) else []
    tex.push([*first, *second])


def _no_expand(tex: Expander, by: Piece) -> None:
    """Wrap the next command in one that stands for it."""
    for part in tex.token():
        if part.text[0] == "\\":
            tex.meanings[rf"\noexpand:{part.text}"] = Primitive(
                lambda tex, piece: tex.push([piece.saying(piece.text.partition(":")[2])])
            )
        tex.push([part.saying(rf"\noexpand:{part.text}") if part.text[0] == "\\" else part])


def _environment(tex: Expander, by: Piece) -> None:
    """Follow a ``\\begin`` or ``\\end`` whose name a macro supplies."""
    tex.push([by.saying(f"{by.text}{{{tex.name()}}}")])


def each(names: str, meaning: Meaning) -> dict[str, Meaning]:
    return {"\\" + name: meaning for name in names.split()}


DEFINITIONS: dict[str, Meaning] = {
    **each(
        "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd "
        "providerobustcmd newcommandx renewcommandx providecommandx newcommandtwoopt",
        _signed(_counted),
    ),
    **each(
        "NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand "
        "NewExpandableDocumentCommand DeclareExpandableDocumentCommand",
        _signed(_specified),
    ),
    **each("newenvironment renewenvironment newenvironmentx", _signed(_counted, environment=True)),
    **each(
        "NewDocumentEnvironment RenewDocumentEnvironment DeclareDocumentEnvironment",
        _signed(_specified, environment=True),
    ),
    **each("NewEnviron RenewEnviron", Primitive(_environ)),
    **each("def gdef edef xdef protected@edef", Primitive(_def)),
    **each("let LetLtxMacro NewCommandCopy", Primitive(_let)),
    **each("DeclareMathOperator", Primitive(_operator)),
    **each(
        "DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP",
        Primitive(_delimiter),
    ),
    **each("newglossaryentry", Primitive(_glossary_entry)),
    **each("g@addto@macro appto gappto", Primitive(_append)),
    **each("foreach @for @tfor", Primitive(_loop)),
    **each("global", Primitive(_global)),
    **each("csname", Primitive(_csname, expands=True)),
    **each("expandafter", Primitive(_expand_after, expands=True)),
    **each("noexpand", Primitive(_no_expand, expands=True)),
    **each("begin end", Primitive(_environment)),
    **each("begingroup", Primitive(lambda tex, _: tex.open("group"))),
    **each("endgroup", Primitive(lambda tex, _: tex.close("group"))),
    **each("AtBeginDocument", Primitive(lambda tex, _: tex.hooks.extend(tex.argument()))),
}
