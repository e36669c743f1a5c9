"""What a document's own text declares, and how it introduces a formula."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from mdlsym.errors import ReadError
from mdlsym.latex.declarations.statements import PHRASES, Statement, statements
from mdlsym.latex.grammar import sets
from mdlsym.latex.grammar.cursor import split, texts
from mdlsym.latex.grammar.names import lone_name, spellings
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

MAX_LENGTH = 20_000

_INLINE = re.compile(r"(?<!\\)\$((?:[^$\\]|\\.){1,300})\$|\\\((.{1,300}?)\\\)", re.DOTALL)
_ADJECTIVES = "|".join(
    pattern for pattern, meaning in PHRASES.items() if meaning not in ("", "function")
)
_BEFORE = re.compile(rf"(?:@(\d+)@ )?\b((?:(?:{_ADJECTIVES}|numbers?)\b[ ,-]*)+)$", re.IGNORECASE)
_AFTER = re.compile(
    rf"^ ?(?:is|are|be)(?: an?| both)? (?:@(\d+)@ ?)?((?:(?:{_ADJECTIVES}|numbers?|and)\b[ ,-]*)+)",
    re.IGNORECASE,
)
_SIZE = re.compile(r"\s*(\w+)\s*\\times\s*(\w+)\s*")
_DEFINING = re.compile(
    r"\b((defin(e[sd]?|ing|ition)|denot\w+|introduc\w+)( \S+){0,7}|let|put|set|write|where|with)"
    r"[ :,]*$",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(if|iff|when(ever)?|suppos\w+|assum\w+|such that|satisf\w+|solv\w+|solution|roots?"
    r"|requir\w+|conditions?|constrain\w+|subject to|setting|equating|contradict\w+|absurd"
    r"|wrong\w*|false|incorrect\w*|formal(ly)?|naive\w*|mod(ulo)?|would|regulari[sz]\w+|not)\b",
    re.IGNORECASE,
)
_POSING = re.compile(
    r"\b(if|iff|when(ever)?|unless|subject to|solv(e|es|ing)|constraint|condition|found from"
    r"|(such|provided|suppos\w+|assum\w+|requir\w+)( that)?|(solutions?|roots?) (of|to))[ :,]*$"
    r"|\b(suppos|assum|requir)\w*[^@]* that[ :,]*$"
    r"|\b(must satisfy|only if|setting .* to zero"
    r"|sufficiently (large|small)|(large|small) enough)\b",
    re.IGNORECASE,
)
_RESTRICTING = re.compile(
    r"\b(?:for|if|when(?:ever)?|at|provided(?: that)?) @(\d+)@", re.IGNORECASE
)
_FOLLOWING = re.compile(
    r"[ ,.]*(hence|thus|so|therefore|then|that is|i\.e|which|or|equivalently|it follows)\b[^.@]*$",
    re.IGNORECASE,
)
_ASSERTING = re.compile(r"\b(then|all|any|every|each|identity|have|holds?)\b", re.IGNORECASE)
_PLAIN_WORDS = re.compile(
    rf"\b({_ADJECTIVES}|let|be|for|all|any|every|each|and|then|we|one|has|have|it|holds?|that|the"
    r"|following|identity|inequality|is|are|true|an?|recall|note|well|known|numbers?|arbitrary"
    r"|two|with|where"
    r"|also|moreover|similarly|likewise|furthermore|finally|as|theorem|lemma|proposition|begin|end|document|maketitle)\b|[^\w@]|\d",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Prose:
    """A stretch of text.

    Attributes
    ----------
    said, near
        What it declares, and the part of that which stands in its last paragraph.
    defines, conditional, asserts
        Whether it announces a definition, a condition, or a fact.
    poses
        Whether it plainly sets a condition, a special case or an equation to solve.
    follows
        Whether it only draws a consequence of the formula before it.
    plain
        Whether its last paragraph holds nothing but declarations and words that restrict nothing.
    connective
        Whether all of it does.
    """

    said: tuple[Statement, ...] = ()
    near: tuple[Statement, ...] = ()
    defines: bool = False
    conditional: bool = False
    asserts: bool = False
    poses: bool = False
    follows: bool = False
    plain: bool = True
    connective: bool = True

    def then(self, later: "Prose") -> "Prose":
        """Carry a plain assertion on over a mere "and" or "also", and a condition to "hence"."""
        later = replace(later, poses=later.poses or (self.poses and later.follows))
        if not (self.plain and self.asserts and later.connective):
            return later
        return replace(later, near=self.near + later.near, asserts=True)


def trailing_clause(text: str) -> str:
    """Return the clause that finishes the sentence of the formula before it."""
    if not re.match(r"\s*,?\s*[a-z]", text):
        return ""
    masked = _INLINE.sub(lambda found: "x" * len(found[0]), text[:MAX_LENGTH])
    stop = re.search(r"[.:](\s|$)|\n\s*\n", masked)
    return text[: stop.end()] if stop else ""


def read_prose(text: str) -> Prose:
    formulas: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        formulas.append((found[1] or found[2]).strip().rstrip(".,;"))
        return f"@{len(formulas) - 1}@"

    masked = _INLINE.sub(numbered, text[-MAX_LENGTH:].replace("@", " "))
    masked = re.sub(r"\\(?:emph|textit|textbf|term)\{([^{}]*)\}", r"\1", masked)
    masked = re.sub(r"\\label\{[^{}]*\}|(?<=\})\[[^\]@]*\]", "", masked).rstrip()
    paragraph = re.split(r"\n\s*\n", masked)[-1]
    masked = " ".join(masked.replace("~", " ").split())
    said: list[Statement] = []
    near: list[Statement] = []
    unread = set()
    for run in re.finditer(r"@\d+@(?:(?:,| and|, and) @\d+@)*", masked):
        before, after = masked[max(0, run.start() - 80) : run.start()], masked[run.end() :][:100]
        for k in re.findall(r"\d+", run[0]):
            found = _declared(formulas[int(k)], before, after, formulas)
            said += found
            unread |= {k} if not found and _is_relation(formulas[int(k)]) else set()
            near += found if f"@{k}@" in paragraph else []
            paragraph = paragraph.replace(f"@{k}@", " ") if found else paragraph
    cases = _cases(said)
    sentence = re.split(r"[.!?] ", masked)[-1]
    return Prose(
        tuple(statement for statement in said if statement not in cases),
        tuple(statement for statement in near if statement not in cases),
        defines=bool(_DEFINING.search(sentence)) and not _ASSERTING.search(sentence),
        conditional=bool(_CONDITIONAL.search(sentence)),
        asserts=bool(_ASSERTING.search(paragraph)),
        poses=bool(_POSING.search(sentence) or unread.intersection(_RESTRICTING.findall(sentence))),
        follows=bool(_FOLLOWING.match(masked)),
        plain=not (cases or _PLAIN_WORDS.sub("", paragraph)),
        connective=not (cases or _PLAIN_WORDS.sub("", masked)),
    )


def _is_relation(formula: str) -> bool:
    return bool(re.search(r"[<>=]|\\(ll|gg|[lgn]eq?)\b", formula)) and "dots" not in formula


def _cases(said: list[Statement]) -> set[Statement]:
    """Find bounds such as x > 0 and x < 0, which tell cases apart and do not hold together."""
    bounds = {s: " ".join(texts(s.tokens)) for s in said if s.kind == "constraint"}
    strict = {s: text.replace(r"\leq", "<").replace(r"\geq", ">") for s, text in bounds.items()}
    opposites = {text.translate(str.maketrans("<>", "><")) for text in strict.values()}
    return {statement for statement, text in strict.items() if text in opposites}


def _declared(formula: str, before: str, after: str, formulas: list[str]) -> list[Statement]:
    """Read an inline formula as a declaration, with the words that stand around it."""
    found: list[Statement] = []
    heads = [formula]
    if re.search(r"\\in\b|\\sim\b|[<>=]|\\[lg]eq?\b|\\succ|\\triangleq|\\coloneq", formula):
        with suppress(ReadError):
            said = statements(formula, "text", plain=False)
            found = [statement for statement in said if _is_declaration(statement, before)]
        heads = re.split(r"\\in\b", formula)[:-1]
    for described in filter(None, (_BEFORE.search(before), _AFTER.match(after))):
        words = re.sub(r"\band\b|,", " ", described[2])
        size = _SIZE.fullmatch(formulas[int(described[1])]) if described[1] else None
        for head in heads[:1]:
            with suppress(ReadError):
                if size and head == formula:
                    field = "C" if re.search("complex|hermitian|unitary", words, re.I) else "R"
                    found += statements(
                        rf"{head} \in {field}^{{{size[1]} \times {size[2]}}}", "text"
                    )
                found += [s for s in statements(f"{head} {words}", "text") if s.kind == "words"]
    return found


def _is_declaration(statement: Statement, before: str) -> bool:
    if {"i", "j"}.intersection(statement.subjects):  # an index; later, it may be the imaginary unit
        return False
    match statement.kind:
        case "member":
            return not sets.read_set(statement.rest).members
        case "definition":
            explicit = any(token.text == ":=" for token in statement.tokens)
            cued = re.search(r"\b(where|let|with|define|defining) $", before, re.IGNORECASE)
            chained = any(token.text in RELATION_SIGNS for token in statement.rest)
            return bool(explicit or (cued and spellings(statement.rest))) and not chained
        case "constraint":
            sides = split(statement.tokens, "<", ">", r"\leq", r"\geq")
            simple = all(len(side) <= 4 for side in sides) and any(map(lone_name, sides))
            return len(sides) > 1 and simple and not any(name.bold for name in statement.names)
    return statement.kind in ("law", "words")
