"""Find what a sentence declares: in its inline formulas, and in the words around a name."""

import re
from collections.abc import Iterator
from contextlib import suppress

from mdlsym.errors import ReadError
from mdlsym.latex.declarations.respelling import PHRASES
from mdlsym.latex.declarations.statements import Statement, statements
from mdlsym.latex.grammar import sets
from mdlsym.latex.grammar.cursor import split, texts
from mdlsym.latex.grammar.names import lone_name
from mdlsym.latex.grammar.tokens import Token, tokenize
from mdlsym.latex.prose import laws
from mdlsym.latex.prose.sentences import SLOT, Sentence

_ADJECTIVE = "|".join(pattern for pattern, word in PHRASES.items() if word not in ("", "function"))
_UNMODIFIED = "".join(
    f"(?<!{word}[ -])" for word in ("non", "not", "block", "almost", "nearly", "off")
)
_OF_ARRAYS = re.compile(
    "|".join(
        rf"{_UNMODIFIED}\b(?:{pattern})\b"
        for pattern, word in PHRASES.items()
        if word not in ("", "function", "positive", "negative", "nonnegative", "nonzero", "unit")
    ),
    re.IGNORECASE,
)
_NOUN = r"(?:matrix|matrices|vectors?)"
_WORD = r"(?:(?!(?:of|the|an?|and|with|for|to|by|in|is|are|that|each|its)\b)[\w@-]+,? )"
_BEFORE = re.compile(
    rf"({_WORD}{{0,5}}{_NOUN} )$|\b((?:(?:{_ADJECTIVE}|numbers?)\b[ ,-]*)+)$", re.IGNORECASE
)
_VERB = r" ?(?:is|are|be|denotes?|has|have)(?: an?| both| the)? "
_AFTER = re.compile(
    rf"{_VERB}(?:({_WORD}{{0,5}}{_NOUN}\b)|((?:@\d+@ )?(?:(?:{_ADJECTIVE}|numbers?|and)\b[ ,-]*)+)"
    r"(?=$|[.,;:]|(?:with|such|then|for)\b|@)"
    r")",
    re.IGNORECASE,
)
_MEMBER = re.compile(rf"(?: ?(?:is|are|lies?))? in (@\d+@)|{_VERB}(@\d+@)(?![ -]dim)")
_DRAWN = re.compile(
    r" ?(?:be|are|is|has|have)(?: (?:an?|i\.i\.d\.|iid|independent(?:ly)?|and|identically"
    r"|distributed|samples?|random|variables?|drawn|from|as|according to),?)+ (@\d+@)"
)
_SIZE = re.compile(r"\(?\s*(\w+)\s*\\times\s*(\w+)\s*\)?")
_RUN = re.compile(r"@\d+@(?:(?:,| and|, and) @\d+@)*")
_DOTTED = re.compile(r"(.+)_\{?[01]\}?\s*,.*\\[lc]?dots[a-z]?\s*,?\s*\1_.+")
_DEFINED_IN = re.compile(r"([^=]+?)(?::?=|\\triangleq).+(\\in\s*\\math[^=]+)", re.DOTALL)
_NOISE = re.compile(
    r"independent|uncorrelated|i\.?i\.?d|zero.mean|mean.zero|white|cent[e]?red", re.I
)
_DEPENDENT = re.compile(
    r"(?<!not )\b(correlated|dependent|not independent|colou?red|autocorrelation"
    r"|jointly(?!.*\b(independent|uncorrelated))|correlation( coefficient)? (@|between))"
)
_LIMITS = {
    r"\b(?:small|low|weak)(?: [\w-]+){0,3} @(\d+)@|@(\d+)@ (?:is )?(?:very )?small": "0",
    r"\b(?:large|high)(?: [\w-]+){0,3} @(\d+)@|@(\d+)@ (?:is )?(?:very )?large": r"\infty",
}
_SIGNAL = re.compile(r"[^,]+(_\{[^{}]*\}|[(\[].*[)\]])")
_DECLARES = re.compile(r"\\in\b|\\sim\b|[<>]|\\[lgn]eq?(?![a-z])|\\succ")


def declared(sentence: Sentence, *, is_complex: bool) -> list[Statement]:
    said = [
        statement
        for run in _RUN.finditer(sentence.text)
        for slot in SLOT.findall(run[0])
        for statement in _about(sentence, sentence.formulas[int(slot)], *run.span())
        if not {"i", "j"}.intersection(statement.subjects) or statement.kind == "constraint"
    ]
    said += (
        statement
        for name, words in _described(sentence)
        if (law := laws.law(words, is_complex=is_complex))
        for statement in _read(rf"{name} \sim {law}")
    )
    return [statement for statement in said if statement not in _cases(said)]


def stated_moments(sentence: Sentence, *, is_complex: bool) -> Iterator[str]:
    """Yield equations for the means and variances that are given in words, without a law."""
    for name, words in _described(sentence):
        if not laws.law(words, is_complex=is_complex):
            yield from laws.moments(words, name)


def _described(sentence: Sentence) -> Iterator[tuple[str, laws.Description]]:
    """Yield each name that stands alone or in a list, with the words that describe it."""
    for run in _RUN.finditer(sentence.text):
        before, after = sentence.text[: run.start()], sentence.text[run.end() :]
        words = laws.description(sentence, before, after)
        for slot in SLOT.findall(run[0]) if words.words else ():
            formula = re.split(r"\\in\b", sentence.formulas[int(slot)])[0].strip()
            member = re.sub(r"^\\\{(.+)\\\}(_.*)?$", r"\1", _as_member(formula))
            names = [member] if _SIGNAL.fullmatch(member) else member.split(",")
            if not re.search(r"[=<>+|]|\\sim|dots", member):
                yield from ((name, words) for name in names if name.count("{") == name.count("}"))


def _as_member(formula: str) -> str:
    """Write a list such as x_1, ..., x_n as its general member."""
    return f"{listed[1]}_i" if (listed := _DOTTED.fullmatch(formula.strip())) else formula


def dependent(sentence: Sentence) -> tuple[str, ...]:
    """Return the formulas of a sentence that says that some things depend on each other."""
    return sentence.formulas if _DEPENDENT.search(sentence.text) else ()


def is_declaration(formula: str) -> bool:
    """Tell an inline formula that declares, and says nothing else."""
    found = _read(formula)
    return bool(found) and all(map(_is_declaration, found))


def speaks_of_noise(sentence: Sentence) -> bool:
    return bool(_NOISE.search(sentence.text))


def regime(sentence: Sentence) -> tuple[list[Token], list[Token]] | None:
    """Find the variable and the point of "as $n \\to \\infty$", "large $n$" or "about $x = 0$"."""
    for slot, latex in enumerate(sentence.formulas):
        for pattern, point in _LIMITS.items():
            spoken = (found[1] or found[2] for found in re.finditer(pattern, sentence.text))
            latex += rf" \to {point}" * (str(slot) in spoken)
        latex = re.sub(r"\\gg\s*1$", r"\\to\\infty", re.sub(r"\\ll\s*1$", r"\\to 0", latex))
        signs = (r"\to", r"\approx", *["="] * is_a_centre(sentence, slot))
        with suppress(ReadError):
            name, *points = split(tokenize(latex), *signs)
            is_point = len(points) == 1 and texts(points[0])[:1] in (
                ["0"],
                ["1"],
                [r"\infty"],
                ["+"],
                ["-"],
            )
            if is_point and "." not in texts(points[0]) and lone_name(name):
                return name, points[0]
    return None


def is_a_centre(sentence: Sentence, slot: int) -> bool:
    """Tell an equation that names the point of an expansion, and gives its variable no value."""
    return bool(re.search(rf"\b(about|around|near)( the point)? @{slot}@", sentence.text, re.I))


def _about(sentence: Sentence, formula: str, start: int, end: int) -> Iterator[Statement]:
    subject, *law = formula.partition(r"\sim")
    formula = "".join([_as_member(subject), *law])
    if defined := _DEFINED_IN.fullmatch(formula):
        yield from filter(_is_declaration, _read(defined[1] + defined[2]))
    elif _DECLARES.search(formula):
        yield from filter(_is_declaration, _read(formula))
    head = re.split(r"\\in\b|=|\\sim\b", formula)[0]
    for text in _descriptions(sentence, sentence.text[:start], sentence.text[end:]):
        if not (head != formula and text.startswith((r"\in", r"\sim"))):
            yield from (s for s in _read(f"{head} {text}") if s.kind in ("member", "law", "words"))


def _read(latex: str) -> list[Statement]:
    with suppress(ReadError):
        return statements(latex, "text", plain=False)
    return []


def _descriptions(sentence: Sentence, before: str, after: str) -> Iterator[str]:
    """Yield, in the form of a declaration, what the words on either side say of a name."""

    def formula(slot: str) -> str:
        return sentence.formulas[int(slot.strip("@"))]

    for beside in filter(None, (_BEFORE.search(before[-120:]), _AFTER.match(after))):
        phrase = beside[1] or beside[2]
        if not beside[1] and re.search(r"\bno[nt]\W*$", before[-120:][: beside.start()]):
            continue
        words = " ".join(_OF_ARRAYS.findall(phrase)) if beside[1] else SLOT.sub("", phrase)
        field = "C" if re.search("complex|hermitian|unitary", words, re.IGNORECASE) else "R"
        for size in filter(None, (_SIZE.fullmatch(formula(s)) for s in SLOT.findall(phrase))):
            yield rf"\in {field}^{{{size[1]} \times {size[2]}}}"
        yield re.sub(r"\band\b|,", " ", words)
    if member := _MEMBER.match(after):
        space = formula(member[1] or member[2])
        if sized := _SIZE.fullmatch(space):
            yield rf"\in R^{{{sized[1]} \times {sized[2]}}}"
        elif member[1]:
            yield rf"\in {space}"
    if drawn := _DRAWN.match(after):
        yield rf"\sim {formula(drawn[1])}"


def _is_declaration(statement: Statement) -> bool:
    match statement.kind:
        case "member":
            with suppress(ReadError):
                return not sets.read_set(statement.rest).members
            return False
        case "constraint":
            sides = split(statement.tokens, "<", ">", r"\leq", r"\geq", r"\neq")
            simple = all(len(side) <= 5 for side in sides) and any(map(lone_name, sides))
            return len(sides) > 1 and simple and not any(name.bold for name in statement.names)
    return statement.kind in ("law", "words")


def _cases(said: list[Statement]) -> set[Statement]:
    """Find bounds such as x > 0 and x < 0, which tell cases apart and do not hold together."""
    bounds = {s: " ".join(texts(s.tokens)) for s in said if s.kind == "constraint"}
    strict = {s: text.replace(r"\leq", "<").replace(r"\geq", ">") for s, text in bounds.items()}
    opposites = {text.translate(str.maketrans("<>", "><")) for text in strict.values()}
    return {s for s, text in strict.items() if text in opposites and set(text) & set("<>")}
