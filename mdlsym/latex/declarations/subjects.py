"""The ways to name a family in a declaration, each respelled as one member x_k."""

from itertools import pairwise

from mdlsym.latex.families.members import member_of
from mdlsym.latex.grammar.cursor import Cursor, has, outermost, split, texts
from mdlsym.latex.grammar.names import lone_name, read_name
from mdlsym.latex.grammar.tokens import Refusal, Token, spelled, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

Ends = tuple[list[Token], ...]
_DOTS = [r"\ldots"]


def counted(heads: list[list[Token]]) -> tuple[list[list[Token]], Ends]:
    """Put one member for the subjects x_1, ..., x_n, and return the ends of its index too."""
    if _DOTS not in map(texts, heads):
        return heads, ()
    names = [lone_name(head) for head in heads if texts(head) != _DOTS]
    lowers = [name.lower for name in names if name and name.lower and not name.upper]
    numbers = [int(text) for lower in lowers[:-1] if (text := spelled(lower)[:9]).isdecimal()]
    regular = len(numbers) + 2 == len(heads) and all(b == a + 1 for a, b in pairwise(numbers))
    alike = len({name.stem for name in names if name}) == 1
    if not (numbers and regular and alike and texts(heads[-2]) == _DOTS):
        raise Refusal(
            "write a list of symbols with dots as x_1, ..., x_n", heads[0][0].at if heads[0] else 0
        )
    return [[*split(heads[0], "_")[0], *tokenize("_k")]], (lowers[0], lowers[-1])


def ordered(chain: list[Token]) -> tuple[list[Token], Ends, list[list[Token]]]:
    """Take x_1 >= ... >= x_n > 0 apart: a member, its index's ends, and what holds of each."""
    sides = split(chain, *RELATION_SIGNS)
    signs = [token for _, token in outermost(chain) if token.text in RELATION_SIGNS]
    dots = [*map(texts, sides)].index(_DOTS)
    stems = [name.stem if (name := lone_name(side)) and name.lower else "" for side in sides]
    stem = stems[dots - 1]
    places = [k for k in range(len(sides)) if k == dots or (stem and stems[k] == stem)]
    first, last = places[0], places[-1]
    if len({sign.text for sign in signs[first:last]}) != 1 or first > 1 or len(sides) - last > 2:
        raise Refusal("write an ordered family as x_1 >= ... >= x_n > 0", chain[0].at)
    (member,), ends = counted(sides[first : last + 1])
    said = [[*member, signs[first], *member[:-2], *tokenize("_{k+1}")]]
    said += [[*member, signs[-1], *side] for side in sides[last + 1 :]]
    said += [[*side, signs[0], *member] for side in sides[:first]]
    steps = {RELATION_SIGNS[sign.text][0] for sign in signs}
    if not (steps <= {"l", "e"} or steps <= {"g", "e"}):
        raise Refusal("the signs of a chain with dots must all point one way", chain[0].at)
    return member, ends, said


def is_chain(part: list[Token]) -> bool:
    return _DOTS in map(texts, split(part, *RELATION_SIGNS)[1:-1])


def plain_subject(head: list[Token], verb: str) -> list[Token]:
    """Drop the brackets of [H]_{ij}, and the condition of y | x, whose law shows it anyway."""
    if verb == r"\sim" and len(sides := split(head, "|", r"\mid")) == 2 and not has(sides[1], "="):
        head = sides[0]
    bracketed = texts(head[:1]) == ["["] and verb in (r"\sim", ":=")
    if bracketed and texts(head[(end := Cursor(head).closing()) + 1 : end + 2]) == ["_"]:
        return [*head[1:end], *head[end + 1 :]]
    return head


def as_subscript(head: list[Token], verb: str) -> list[Token]:
    """Respell the subject x[n], or the x(t) of a set or a law, as x_n."""
    cursor = Cursor(head)
    name, start = read_name(cursor), cursor.k
    brackets = {r"\in": "([", r"\sim": "([", "": "([", ":=": "[", "=": "["}.get(verb, "")
    if not name or name.lower or name.upper or not cursor.text or cursor.text not in brackets:
        return []
    inside, at = cursor.enclosed(), name.at
    member = member_of(f"x_{spelled(inside)}")
    if cursor.text or name.stem in ("E", "Ebb") or head[0].kind == "word":
        return []
    if not (member or spelled(inside).isdecimal()):
        return []
    marks = [Token(mark, "mark", at) for mark in "_{}"]
    return [*head[:start], *marks[:2], *inside, marks[2]]
