"""TeX's conditionals. Where one cannot be decided, both branches are read, under a doubt."""

import operator
import re
from collections.abc import Callable

from mdlsym.latex.source.counters import number, value
from mdlsym.latex.source.definitions import each, is_defined, meaning_of
from mdlsym.latex.source.expander import Expander, Macro, Meaning, Primitive
from mdlsym.latex.source.pieces import STAR, Piece, is_command, written

Truth = bool | None
Test = Callable[[Expander, Piece], Truth]

_ORDER = {"<": operator.lt, "=": operator.eq, ">": operator.gt}


def _branch_end(tex: Expander, *stops: str) -> int | None:
    """Find the place in the stream of the ``\\fi`` or other stop of this conditional."""
    depth, pending = 0, tex.pending
    for k in reversed(range(len(pending))):
        text = pending[k].text
        if text[0] != "\\":
            continue
        meaning = tex.meanings.get(text)
        if meaning is _FI and depth:
            depth -= 1
        elif meaning is _FI or (not depth and text in stops):
            tex.count(len(pending) - k)
            return k
        elif isinstance(meaning, Primitive):
            depth += meaning.opens_conditional
        elif k + 1 == len(pending) or pending[k + 1].text != r"\newif":
            depth += tex.is_unknown_conditional(text, pending[k - 1].text)
    tex.count(len(pending))
    return None


def _skip(tex: Expander, by: Piece, *stops: str) -> str:
    """Drop a branch, and return the command that ended it."""
    end = _branch_end(tex, *stops)
    if end is None:
        tex.warn(by, rf"{by.text} has no \fi, so all that follows it is read")
        return r"\fi"
    stop = tex.pending[end].text
    del tex.pending[end:]
    return stop if stop in stops else r"\fi"


def enter(tex: Expander, by: Piece, truth: Truth) -> None:
    if truth is None:
        if _branch_end(tex) is not None:
            tex.conditions.append(tex.doubt)
            tex.doubt = by.text
    elif truth or _skip(tex, by, r"\else") == r"\else":
        tex.conditions.append(None)


def _else(tex: Expander, by: Piece) -> None:
    if tex.conditions and tex.conditions[-1] is None:
        _skip(tex, by)
        _fi(tex, by)


def _fi(tex: Expander, _: Piece) -> None:
    if tex.conditions and (outer := tex.conditions.pop()) is not None:
        tex.doubt = outer


_FI = Primitive(_fi, expands=True)


def _case(tex: Expander, by: Piece) -> None:
    case, stop = number(tex, by), r"\or"
    while case and stop == r"\or":
        case, stop = case - 1, _skip(tex, by, r"\or", r"\else")
    if stop != r"\fi":
        enter(tex, by, None if case is None else True)


def conditional(test: Test) -> Primitive:
    return Primitive(lambda tex, by: enter(tex, by, test(tex, by)), True, opens_conditional=True)


def _choice(test: Test, branches: str = "TF") -> Primitive:
    """Make a conditional whose branches are arguments."""

    def run(tex: Expander, by: Piece) -> None:
        truth = test(tex, by)
        yes, no = (tex.argument() if branch in branches else [] for branch in "TF")
        if truth is None:
            tex.push([*yes, *no, by.saying(r"\fi")])
            enter(tex, by, None)
        else:
            tex.push(yes if truth else no)

    return Primitive(run, expands=True)


def _characters(tex: Expander, by: Piece) -> Truth:
    found, after_command = list[str](), True
    with tex.deeper(by):
        while len(found) < 2:
            if after_command:
                tex.skip_blanks()
            after_command = bool(tex.pending) and is_command(tex.pending[-1].text)
            piece = tex.next(execute=False)
            if piece is None:
                return None
            tex.pending.append(piece)
            found.append(tex.take(len(piece.text) if piece.text[0] == "\\" else 1).text[0])
    return found[0] == found[1]


def _same(tex: Expander, _: Piece) -> Truth:
    names = written(tex.token()), written(tex.token())
    first, second = (meaning_of(tex, name) for name in names)
    if isinstance(first, Macro) and isinstance(second, Macro):
        return None if first.doubt or second.doubt else first.text == second.text
    if {first, second} <= {None, r"\relax"}:  # two commands that are unknown here may well differ
        return names[0] == names[1] or bool(re.search("(?i)undef|relax", "".join(names)))
    return first == second


def _compared(tex: Expander, by: Piece) -> Truth:
    left, sign, right = number(tex, by), tex.match("[<=>]"), number(tex, by)
    return None if left is None or right is None or not sign else _ORDER[sign](left, right)


def _is_odd(count: int | None) -> Truth:
    return None if count is None else count % 2 == 1


def _flag(tex: Expander, name: str) -> Truth:
    meaning = tex.meanings.get(name)
    return True if meaning is TRUE else False if meaning is FALSE else None


def _new_flag(tex: Expander, by: Piece) -> None:
    name = written(tex.token())

    def setter(meaning: Primitive) -> Primitive:
        return Primitive(lambda tex, by: tex.define(by, name, _UNKNOWN if tex.doubt else meaning))

    tex.meanings[name] = FALSE
    tex.meanings[f"\\{name[3:]}true"] = setter(TRUE)
    tex.meanings[f"\\{name[3:]}false"] = setter(FALSE)


def _clauses(tex: Expander, by: Piece) -> Truth:
    """Read a test of the ifthen package, which goes from left to right."""
    truth = _clause(tex, by)
    while word := tex.match(r"(?i)\\(and|or)$").lower():
        other, decisive = _clause(tex, by), word == r"\or"
        both = (truth, other)
        truth = decisive if decisive in both else None if None in both else not decisive
    return truth


def _clause(tex: Expander, by: Piece) -> Truth:
    with tex.deeper(by):
        match tex.match(r"(?i)\\(not|equal|boolean|isundefined|isempty|isodd|\()$").lower():
            case r"\not":
                return None if (truth := _clause(tex, by)) is None else not truth
            case r"\(":
                truth = _clauses(tex, by)
                return truth if tex.match(r"\\\)") else None
            case r"\equal":
                return tex.name() == tex.name()
            case r"\boolean":
                return _flag(tex, r"\if" + tex.name())
            case r"\isundefined":
                return not is_defined(tex, tex.word())
            case r"\isempty":
                return not tex.word()
            case r"\isodd":
                return _is_odd(value(tex, by, tex.argument()))
        return _compared(tex, by)


def _then_else(tex: Expander, by: Piece) -> Truth:
    with tex.only(tex.argument()):
        truth = _clauses(tex, by)
        return None if tex.peek() else truth


def _next_character(tex: Expander, _: Piece) -> None:
    mark, yes, no = tex.word(), tex.argument(), tex.argument()
    tex.push(yes if tex.peek().startswith("{" if mark == r"\bgroup" else mark) else no)


def _star(tex: Expander, _: Piece) -> None:
    yes, no = tex.argument(), tex.argument()
    tex.push(yes if tex.optional(STAR) else no)


def _unless(tex: Expander, by: Piece) -> None:
    tex.token()
    enter(tex, by, None)


TRUE, FALSE = conditional(lambda *_: True), conditional(lambda *_: False)
_UNKNOWN = conditional(lambda *_: None)
_XPARSE: dict[str, Test] = {
    "IfNoValue": lambda tex, _: tex.word() == r"\NoValue",
    "IfValue": lambda tex, _: tex.word() != r"\NoValue",
    "IfBoolean": lambda tex, _: tex.word() not in (r"\NoValue", r"\BooleanFalse"),
    "IfBlank": lambda tex, _: not tex.word(),
}

CONDITIONALS: dict[str, Meaning] = {
    **each("iftrue ifpdf ifpdftex ifPDFTeX", TRUE),
    **each("iffalse ifxetex ifXeTeX ifluatex ifLuaTeX if@compatibility", FALSE),
    **each("if? ifdim ifcat ifvmode ifhmode ifinner ifvoid ifhbox ifvbox ifeof", _UNKNOWN),
    r"\if": conditional(_characters),
    r"\ifx": conditional(_same),
    r"\ifnum": conditional(_compared),
    r"\ifodd": conditional(lambda tex, by: _is_odd(number(tex, by))),
    r"\ifmmode": conditional(lambda tex, _: tex.in_math),
    r"\ifdefined": conditional(lambda tex, _: meaning_of(tex, written(tex.token())) is not None),
    r"\ifcsname": conditional(
        lambda tex, _: is_defined(tex, "\\" + written(tex.expanded(tex.until(r"\endcsname"))))
    ),
    r"\ifcase": Primitive(_case, expands=True, opens_conditional=True),
    r"\unless": Primitive(_unless, expands=True),
    **each("else or", Primitive(_else, expands=True)),
    r"\fi": _FI,
    r"\newif": Primitive(_new_flag),
    **each("@ifnextchar kernel@ifnextchar", Primitive(_next_character, expands=True)),
    r"\@ifstar": Primitive(_star, expands=True),
    r"\ifthenelse": _choice(_then_else),
    r"\ifbool": _choice(lambda tex, _: _flag(tex, r"\if" + tex.name())),
    r"\iftoggle": _choice(lambda tex, _: _flag(tex, r"\iftoggle:" + tex.name())),
    r"\ifdef": _choice(lambda tex, _: is_defined(tex, tex.word())),
    r"\ifundef": _choice(lambda tex, _: not is_defined(tex, tex.word())),
    r"\ifstrequal": _choice(lambda tex, _: tex.word() == tex.word()),
    **each("ifblank ifstrempty", _choice(lambda tex, _: not tex.word())),
    **each(
        "@ifundefined ifcsundef", _choice(lambda tex, _: not is_defined(tex, "\\" + tex.name()))
    ),
    r"\@ifpackageloaded": _choice(lambda tex, _: tex.name() in tex.packages),
    r"\IfFileExists": _choice(lambda tex, _: bool(tex.files and tex.files.find(tex.name()))),
    **{
        f"\\{name}{branches}": _choice(test, branches)
        for name, test in _XPARSE.items()
        for branches in ("TF", "T", "F")
    },
}
