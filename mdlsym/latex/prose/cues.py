"""How a sentence introduces a formula. Logic decides first; these only say what may be flagged."""

import re
from dataclasses import dataclass

from mdlsym.latex.prose.descriptions import is_declaration
from mdlsym.latex.prose.sentences import Sentence


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})", re.IGNORECASE)


_DEFINES = _words(
    r"((re)?defin(e[sd]?|ing)|denot\w+|introduc\w+)( \S+){0,9}[ :,]*$"
    r"|(let|put|set|write|take|choose|consider)( @\d+@)?[ :,]*$"
)
_POSES = _words(
    r"(if|iff|when(ever)?|unless|subject to|solv(e|es|ing)|constraints?|conditions?|found from"
    r"|(such|provided|suppos\w+|assum\w+|requir\w+)( also| further| now)?( that)?"
    r"|(solutions?|roots?) (of|to)"
    r"|equations?|hypothes[ie]s|model)[ :,]*$"
    r"|(suppos|assum|requir)\w*[^,]* that[ :,]*$"
    r"|(must satisfy|only if|(setting|equating) .* to (zero|@)|sufficiently (large|small)"
    r"|(large|small) enough)\b(?!.*\b(then|thus|hence|so)\b)"
)
_DISOWNS = _words(
    r"(contradict\w+|absurd|wrong\w*"
    r"|(is|be|are) false|incorrect\w*|naive\w*|mod(ulo)?|would|not true|finite field)\b"
)
_CHANGES = _words(
    r"(if|when|case|cases|instead|replac\w+|modif\w+|suppos\w+|assum\w+|example|under|similarly"
    r"|alternative\w*|variant|generali[sz]\w+|consider|new|approximat\w+|ignor\w+|neglect\w+)\b"
)
_FOLLOWS = _words(
    r"(hence|thus|so|therefore|then|that is|i\.e|equivalently|follows|implies|gives?|giving"
    r"|yield\w*|obtain\w*|get|finds?|leads?|becomes?|simplif\w+|substitut\w+|plugging|inserting"
    r"|re-?writ\w+|rearrang\w+|reduces|using|applying|combining|consequently|finally|conversely"
    r"|vice versa|dividing|multiplying|arrive|have|derivatives?|gradient)\b"
)
_EXPLAINS = _words(r"(where|with|in which|here)( we have)?(( \S+){0,6}|.* (is|are|by))[ :,]*$")
_DENSITY = _words(
    r"((?<!spectral )(?<!power )(?<!energy )(?<!ed )densit(y|ies)"
    r"|pdf|pmf|p\.d\.f|mass function|probability distribution)"
)
_EVERY = _words(r"for (all|any|every|each)\b")
_PLAIN = re.compile(
    r"([^\w@]|@\d+@|(for|all|any|every|each|and|we|have|then|hence|thus|so|it|holds|that|the|following"
    r"|identity|inequality|bound|formula|real|complex|positive|numbers?|integers?|matrix|matrices"
    r"|vectors?|moreover|recall|note)\b)*",
    re.IGNORECASE,
)
_REASON = _words(r"(since|because|due to|by (?!\(|eq|defin|the [\w -]*(lemma|rule))\w+|correlated)")
_ZEROES = _words(
    r"(vanishes|is zero|equals zero) (at|for|when)[ :,]*$|(sett?(ing)?|equating) .{0,60} (zero|@)"
)
_OPTIMISES = _words(
    r"((min|max)imi[sz](ed|ers?|ing|es)|(min|max)imum|optim(um|al|i[sz]ing)|smallest|largest|best"
    r"|oracle|stationary|first.order condition|MLE?s?\b|least.squares (estimat|solution))"
)
_REFERS = re.compile(
    r"^\W*[a-z]|^The \S+ is m"
    r"|\b([Tt]his|[Ii]ts?|above|side|@\d+@|[Dd]ifferentiating|(min|max)imi[sz]er)\b"
)
_CASE = _words(r"(for|if|iff|when(ever)?|unless|case)\b[^,]*$")
_NUMBER = re.compile(r"\(((?:[A-Z]\.?)?\d[\w.]*)\)")


@dataclass(frozen=True)
class Cue:
    """What the sentence around a formula says of it.

    Attributes
    ----------
    defines, poses
        It announces a definition; or a condition, a model or an equation to solve.
    disowns
        It may not mean the formula to be true.
    changes
        It speaks of another case or model, in which a quantity may have another value.
    follows, explains
        It draws a consequence; or it only says what the symbols of the formula before stand for.
    density
        It calls the formula a density or a mass function.
    universal
        It asserts the formula for all values of the symbols that it declares.
    plain
        It has no word or formula that we passed over, and that could be a condition.
    reasons, case
        It gives a reason in words; or it states the formula as one case, for that sentence alone.
    zeroes, optimises
        It gives the point at which a formula is zero; or is "least", "greatest" or "stationary".
    refers
        It points back at the formula before it.
    references
        The equations that it cites.
    """

    defines: bool = False
    poses: bool = False
    disowns: bool = False
    changes: bool = False
    follows: bool = False
    explains: bool = False
    density: bool = False
    universal: bool = False
    plain: bool = True
    reasons: bool = False
    case: bool = False
    zeroes: bool = False
    optimises: str = ""
    refers: bool = False
    references: tuple[str, ...] = ()


def _optimum(words: str, zeroed: str) -> str:
    if not (_OPTIMISES.search(words) or re.search("derivative|gradient", zeroed)):
        return ""
    least, greatest = (re.search(p, words) for p in ("minim|smallest", "maxim|largest"))
    return "stationary" if bool(least) == bool(greatest) else "least" if least else "greatest"


def cue_of(lead: Sentence | None, tail: Sentence | None) -> Cue:
    before, after = (sentence.text if sentence else "" for sentence in (lead, tail))
    both = f"{before} {after}"
    formulas = [formula for sentence in (lead, tail) if sentence for formula in sentence.formulas]
    opening = " ".join(after.lstrip(", ").split()[:4])
    zeroed = before if _ZEROES.search(before) else ""
    return Cue(
        defines=bool(_DEFINES.search(before)),
        poses=bool(_POSES.search(before) or re.match(r"if and only|iff\b|only if", opening)),
        disowns=bool(_DISOWNS.search(both) or re.search(r"mathbb\W*F|GF", " ".join(formulas))),
        changes=bool(_CHANGES.search(before) or re.match(r"if|when|for|in the case", opening)),
        follows=bool(_FOLLOWS.search(before)),
        explains=bool(_EXPLAINS.match(before.lstrip(", "))),
        density=bool(_DENSITY.search(both)),
        universal=bool(_EVERY.search(both)),
        plain=bool(_PLAIN.fullmatch(both)) and all(map(is_declaration, formulas)),
        reasons=bool(_REASON.search(both)),
        zeroes=bool(zeroed),
        optimises=_optimum(before, zeroed),
        refers=bool(zeroed or _REFERS.search(before) or _NUMBER.search(before)),
        case=bool(_CASE.search(before)),
        references=tuple(_NUMBER.findall(both)),
    )
