"""Find the law, or the mean and variance, that a sentence gives to a name in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mdlsym.latex.prose.sentences import Sentence

_OPENS = re.compile(
    r",? ?(?:which )?(?:is|are|be|being|denotes?|represents?|follows?|has|have|having|with|of"
    r"|independent|i\.i\.d|standard)\b"
)
_KNOWN = r"""
is are be being denotes? represents? follows? has have having with of which an? the and also all
both each every any i\.i\.d\.? iid independent(?:ly)? identically distributed mutually uncorrelated
additive white real complex valued circular(?:ly)? symmetric(?:ally)? proper random standard
cent(?:e?red) positive definite multivariate known unknown common same thermal receiver measurement
observation process channel data noises? vectors? variables? variates? signals? symbols?
samples? errors? entries elements components sequence terms? gains? coefficients? distribution law
drawn from
Gaussian normal(?:ly)? AWGN exponential(?:ly)? gamma uniform(?:ly)? chi.squared? Poisson Bernoulli
zero unit one identity mean expectation (?:co)?variance power energy deviation rate shape scale
parameter probability degrees? freedom matrix value equal to given by on over interval @\d+@
"""
"""Any other word may change the law, as "half", "inverse" or "per" does. Then nothing is read."""
_WORD = "|".join([*_KNOWN.split(), "in(?= @| the interval)", r"at the \w+"])
_WORDS = rf"(?:(?:{_WORD})(?![\w.@]*\w)[ ,-]*)"
_ENDS = (
    r"$|[.;:(]|\b(?:where|while|whereas|so|then|if|that|for|i\.e)\b"
    r"|independent (?:across|over)|(?<=and )|(?<=, )"
)
_CLAUSE = re.compile(rf"{_WORDS}*(?={_ENDS})", re.IGNORECASE)
_NEXT_SUBJECT = re.compile(
    r"\bindependent of\b|(?:,|\band) (?:the |let )?(?:[\w-]+ ){0,3}@\d+@ "
    r"(?:is|are|be|being|denotes?|has|have|the|an?)\b"
)
_NOUN_PHRASE = re.compile(rf"\b(?:an?|the|with|by|and|is|are|let) ({_WORDS}+)$", re.IGNORECASE)
_OBJECT = re.compile(
    r"(?<!entries )(?<!elements )(?<!components )\b(?:of|on|by|to|from|given|mean|variance) $"
)
_GAUSSIAN = r"\b(?:Gaussian|normal(?:ly)?|AWGN)\b(?! process)"
_LINK = r"(?: (?:matrix|vector|value|parameter|of|equal to|given by))* @(\d+)@"
_RELATION = re.compile(r"=|>|<|\\(?:in|[lg]eq?|succ(?:eq)?)(?![a-z])")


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
        return self.parameter("mean|expectation") or "0" * (is_noise and not self.says("mean"))

    @property
    def variance(self) -> str:
        if deviation := self.parameter("standard deviation"):
            return f"({deviation})^2"
        return self.parameter("(?:co)?variance" + "|power|energy" * (self.mean == "0"))


def description(sentence: Sentence, before: str, after: str) -> Description:
    noun = _NOUN_PHRASE.search(re.split(r"@|\bof\b", before[-120:])[-1])
    clause = (
        _CLAUSE.match(_NEXT_SUBJECT.split(after)[0].lstrip(", ")) if _OPENS.match(after) else None
    )
    words = f"{noun[1] if noun else ''}{clause[0] if clause else ''}"
    is_unclear = _OBJECT.search(before) or "respectively" in after
    return Description(sentence, "" if is_unclear else words)


def law(said: Description, *, is_complex: bool) -> str:
    """Write the law as LaTeX. Among complex signals, a Gaussian must say which kind it is."""
    of = said.parameter
    is_circular = said.says(r"complex|circular")
    if said.says(_GAUSSIAN) and (is_circular or said.says("real|standard") or not is_complex):
        is_standard = said.says(r"\bstandard (?!dev)")
        moments = ("0", "1") if is_standard else (said.mean, said.variance)
        return _written(r"\mathcal{CN}" if is_circular else r"\mathcal{N}", *moments)
    if said.says(r"\bprocess"):
        return ""
    if said.says(r"\bexponential"):
        return _written(r"\mathrm{Exp}", of("rate") or _reciprocal(of("mean")))
    if said.says(r"\bgamma"):
        return _written(r"\mathrm{Gamma}", of("shape"), of("scale") or _reciprocal(of("rate")))
    if said.says(r"\buniform"):
        ends = re.fullmatch(r"(?:\\left)?[\[(](.+,.+?)(?:\\right)?[\])]", of("on|over|in|interval"))
        return _written(r"\mathcal{U}", ends[1] if ends else "")
    if said.says(r"\bchi.squared?"):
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
