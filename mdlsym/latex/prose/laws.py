"""Find the law, or the mean and variance, that a sentence gives to a name in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mdlsym.latex.prose.sentences import Sentence

_OPENS = re.compile(
    r",? ?(?:which )?(?:is|are|be|being|denotes?|represents?|follows?|has|have|having|with|of)\b"
)
_CLOSES = re.compile(
    r";|\b(?:where|while|whereas|so|then|if|independent of)\b"
    r"|(?:,|\band) (?:the |let )?(?:[\w-]+ ){0,3}@\d+@ "
    r"(?:is|are|be|being|denotes?|has|have|the|an?)\b"
)
_NOUN_PHRASE = re.compile(r"(?:(?!(?:is|are|be|and|of|to|by|with|that)\b)\b[A-Za-z.-]+,? ){1,7}$")
_OBJECT = re.compile(
    r"(?<!entries )(?<!elements )(?<!components )\b(?:of|on|by|to|from|given|mean|variance) $"
)
_HEDGED = re.compile(
    r"approximat|asymptotic|respectively|\bnot\b|mixture|truncated|bounded|at most", re.IGNORECASE
)
_GAUSSIAN = r"(?<!-)(?<!log )(?<!inverse )\b(?:Gaussian|normal(?:ly)?|AWGN)\b(?! process)"
_LINK = r"(?: (?:matrix|vector|value|parameter|of|equal to|given by))* @(\d+)@"
_RELATION = re.compile(r"=|>|<|\\(?:in|[lg]eq?|succ(?:eq)?)\b")


@dataclass(frozen=True)
class Description:
    """The words that describe a name: its noun phrase, and the clause after it."""

    sentence: Sentence
    words: str

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words, re.IGNORECASE))

    def parameter(self, role: str) -> str:
        """Return the formula that has this role, or "" if none has."""
        if self.says(rf"\bunit[- ](?:{role})|\bidentity (?:{role})|\b(?:{role})[- ]one\b"):
            return "1"
        if self.says(rf"\bzero[- ](?:{role})|\b(?:{role})[- ]zero\b"):
            return "0"
        found = re.search(rf"\b(?:{role}){_LINK}|@(\d+)@ (?:{role}) of freedom", self.words)
        formula = self.sentence.formulas[int(found[1] or found[2])] if found else ""
        return _RELATION.split(formula)[0].strip()

    @property
    def mean(self) -> str:
        is_noise = self.says(r"\b(?:white|AWGN|cent(?:e?red)|circular(?:ly)?|Gaussian noise)\b")
        return self.parameter("mean|expectation") or "0" * is_noise

    @property
    def variance(self) -> str:
        if deviation := self.parameter("standard deviation"):
            return f"({deviation})^2"
        return self.parameter("(?:co)?variance" + "|power|energy" * (self.mean == "0"))


def description(sentence: Sentence, before: str, after: str) -> Description:
    noun = _NOUN_PHRASE.search(before[-120:])
    clause = _CLOSES.split(after)[0] if _OPENS.match(after) else ""
    words = f"{noun[0] if noun else ''}{clause}"
    return Description(sentence, "" if _OBJECT.search(before) or _HEDGED.search(words) else words)


def law(said: Description, *, is_complex: bool) -> str:
    """Write the law as LaTeX. Among complex signals, a Gaussian must say which kind it is."""
    of = said.parameter
    is_circular = said.says(r"complex|circular")
    if said.says(_GAUSSIAN) and (is_circular or said.says("real|standard") or not is_complex):
        is_standard = said.says(r"\bstandard (?!dev)") and not said.says(r"density|function|.df")
        moments = ("0", "1") if is_standard else (said.mean, said.variance)
        return _written(r"\mathcal{CN}" if is_circular else r"\mathcal{N}", *moments)
    if said.says(r"\bprocess"):
        return ""
    if said.says(r"\bexponential"):
        return _written(r"\mathrm{Exp}", of("rate") or _reciprocal(of("mean")))
    if said.says(r"(?<!inverse )(?<!-)\bgamma"):
        return _written(r"\mathrm{Gamma}", of("shape"), of("scale") or _reciprocal(of("rate")))
    if said.says(r"\buniform") and not said.says("discrete"):
        ends = re.fullmatch(r"(?:\\left)?[\[(](.+,.+?)(?:\\right)?[\])]", of("on|over|in|interval"))
        return _written(r"\mathcal{U}", ends[1] if ends else "")
    if said.says(r"\bchi.squared?") and not said.says("non.?central"):
        return _written(r"\chi^2", of("degrees?"))
    if said.says(r"\bPoisson"):
        return _written(r"\mathrm{Poisson}", of("mean|rate|parameter"))
    if said.says(r"\bBernoulli"):
        return _written(r"\mathrm{Bernoulli}", of("mean|probability|parameter"))
    return ""


def moments(said: Description, name: str) -> Iterator[str]:
    """Yield equations for the mean and the variance."""
    if said.mean:
        yield rf"\mathbb{{E}}[{name}] = {said.mean}"
    if said.variance:
        yield rf"\operatorname{{Var}}[{name}] = {said.variance}"


def _written(family: str, *parameters: str) -> str:
    return f"{family}({', '.join(parameters)})" if all(parameters) else ""


def _reciprocal(formula: str) -> str:
    return formula and rf"\frac{{1}}{{{formula}}}"
