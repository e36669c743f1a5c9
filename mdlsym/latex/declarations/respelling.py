"""Respell a plain declaration as LaTeX, with a command for each word that describes a symbol."""

import re

from mdlsym.formula.spelling import GREEK, STEM, canonical, name_to_latex
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, LAWS

PHRASES = {
    r"positive[- ]?semi[- ]?definite|non-?negative[- ]definite|psd": "positive semidefinite",
    r"positive[- ]?definite|pd": "positive definite",
    r"spd|hpd": "positive definite",
    r"hermitian|self-?adjoint": "hermitian",
    r"skew[- ]?symmetric|anti[- ]?symmetric": "skew",
    r"symmetric": "symmetric",
    r"invertible|non-?singular": "invertible",
    r"diagonal": "diagonal",
    r"unitary": "unitary",
    r"orthogonal": "orthogonal",
    r"idempotent": "idempotent",
    r"square": "square",
    r"full[- ]column[- ]rank": "full column rank",
    r"full[- ]row[- ]rank": "full row rank",
    r"full[- ]rank": "full rank",
    r"unit[- ]norm|unit": "unit",
    r"non-?negative": "nonnegative",
    r"non-?zero": "nonzero",
    r"positive": "positive",
    r"negative": "negative",
    r"integers?": "integer",
    r"real": "real",
    r"complex": "complex",
    r"functions?": "function",
    r"matrix|matrices": "matrix",
    r"vectors?": "vector",
    r"is|are|be|an|of|numbers?|scalars?|constants?|all|any|every": "",
    r"independent|iid|i\.i\.d\.?": "",
}
"""The words that may describe a symbol, and the one spelling of each."""

DESCRIPTION = rf"(?i)\b({'|'.join(key for key, word in PHRASES.items() if word)})\b"
_ALL_PHRASES = {
    r"evd|eigen-?decomposition|(?:eigenvalue|spectral) decomposition": "evd",
    r"svd|singular value decomposition": "svd",
    r"random(?: variables?)?": "random",
    r"independent": "independent",
    r"iid|i\.i\.d\.?": "iid",
} | PHRASES
_PHRASE = "|".join(f"(?P<p{k}>{pattern})" for k, pattern in enumerate(_ALL_PHRASES))
_PLAIN = re.compile(
    rf"(?<![\\A-Za-z_])(?i:{_PHRASE})(?![A-Za-z_])"
    r"|(?P<kept>\\(?:math(?:rm|cal|bb)|operatorname|begin|end)\s*\{[A-Za-z]*\}"
    r"|&\s*\\text\w*\s*\{\s*(?:if|when|for|otherwise|else)\s*\}"
    r"|[_^]\s*\\text\w*\s*\{[^{}]*\})"
    r"|(?P<phase>[ij]\d+(?=\s*\\pi)|(?:(?<=\^\{)|(?<=\^\{-))[ij]\d+)"
    r"|(?P<lower>_\{(?:[^{}]|\{[^{}]*\})*\})"
    r"|(?P<text>\\(?:text\w*|mbox)\s*\{(?:[^{}]|\{[^{}]*\})*\})"
    r"|(?P<command>\\[A-Za-z]+|\\.)"
    r"|(?P<number>\d+(?:\.\d+)?e[-+]?\d+)"
    r"|(?P<word>[A-Za-z]+\d*(?:_-?[A-Za-z0-9]+)?)"
    r"|(?P<power>(?:\^|\*\*)(?:-?\d+(?:\.\d+)?|\((?:[^()]|\([^()]*\))*\)|-?[A-Za-z]+)?)"
    r"|(?P<sign>!=|==|~|\$|(?<![\^{])\*)"
)
_WORDS = {"in": r"\in", "inf": r"\infty", "infinity": r"\infty", "oo": r"\infty", "and": ","}
_WORDS |= {"subset": r"\subseteq", "argmin": r"\arg\min", "argmax": r"\arg\max"}
_WORDS |= {"or": r"\lor", "lamda": r"\lambda", "let": "", "Let": ""}
_WORDS |= dict.fromkeys(("for", "where", "with"), ",")
_UNITS = re.compile(r"dB[mWi]?|[kMG]?Hz")
_SIGNS = {"!=": r"\neq ", "==": "=", "~": r"\sim ", "$": " ", "*": r"\cdot "}


def is_description(token: Token) -> bool:
    return token.text.startswith(r"\is")


def meanings(tokens: list[Token]) -> frozenset[str]:
    """Name what the describing words among some tokens say."""
    said = list(_ALL_PHRASES.values())
    places = (len(token.text) - len(r"\isx") for token in filter(is_description, tokens))
    return frozenset(said[k] for k in places) - {""}


def from_plain(text: str) -> str:
    """Respell the plain parts of a declaration, leaving LaTeX as it is."""
    text = re.sub(r"\\(overset|stackrel)\s*\{(\\\w+\s*\{)?i\.?i\.?d\.?\}*\s*(?=\{?\\sim)", "", text)
    text = re.sub(r"\bfor (all|any|each|every)\b", r"\\forall ", text)
    text = re.sub(r"\{\s*\\sim\s*\}", r"\\sim ", text)
    text = re.sub(r"(?<=[RCZ}])\s*(\\ |-)\s*(?=\\?\{)", r" \\setminus ", text)
    text = re.sub(r"(?<=[RCZ]\^)\(([^()]*)\)", r"{\1}", text)
    text = re.sub(r"(?<=\^\{)([^{}]*\S)\s+x\s+(?=\w|\()", r"\1 \\times ", text)
    text = re.sub(r"(?<=\^\{)(\w|\d+)x(\w|\d+)(?=\})", r"\1 \\times \2", text)
    text = re.sub(r"(?:(?<=\bis )|(?<=\bbe ))a (?=[A-Za-z]{3})", "", text)
    return _PLAIN.sub(_respelled, text)


def with_words(latex: str) -> str:
    """Respell only the words that describe a symbol."""

    def respelled(found: re.Match[str]) -> str:
        if found.lastgroup in ("word", "power", "number") or found[0] == "~":
            return found[0]
        return _respelled(found)

    return _PLAIN.sub(respelled, latex)


def _respelled(found: re.Match[str]) -> str:
    kind, text = found.lastgroup or "", found[0]
    match kind:
        case "kept" | "command" | "phase":
            return text
        case "lower":
            return re.sub(rf"(?<![\\A-Za-z])({'|'.join(GREEK)})\b", r"\\\1", text)
        case "text":
            return f" {from_plain(text[text.index('{') + 1 : -1])} "
        case "number":
            mantissa, exponent = text.split("e")
            return rf"({mantissa} \cdot 10^{{{exponent}}})"
        case "power":
            exponent = text.lstrip("^*")
            named = re.fullmatch(r"\(\w(\+\d)?\)", exponent) and text[0] == "^"
            exponent = exponent[1:-1] if exponent[:1] == "(" and not named else exponent
            return f"^{{{from_plain(exponent)}}}" if exponent else "^"
        case "sign":
            return _SIGNS[text]
        case "word":
            return _word(text, called=found.string[found.end() :].lstrip().startswith("("))
    return r" \is" + "x" * (int(kind[1:]) + 1) + " "


def _word(word: str, *, called: bool) -> str:
    stem = canonical(word).partition("_")[0]
    if word in _WORDS:
        return f" {_WORDS[word]} "
    if _UNITS.fullmatch(word):
        raise Refusal("units are not read; write the plain number, such as 10^{3/10} for 3 dB", 0)
    if word in ("if", "unless", "when", "otherwise"):
        raise Refusal("a declaration cannot have a condition; define a symbol with `cases`", 0)
    if word == "chi2":
        return r"\chi^2"
    if len(stem) == 1 and stem == word:
        return word
    if word in FUNCTION_WORDS and (called or word not in GREEK):
        return rf"\operatorname{{{word}}}"
    if stem == word and not STEM.fullmatch(word) and (len(word) == 2 or word in LAWS):
        return word
    return f" {name_to_latex(word)} "
