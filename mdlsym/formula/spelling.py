r"""How symbols are named, after SymPy: ``\hat{R}_{1}`` is ``Rhat_1`` and ``x'`` is ``xprime``."""

import re

_SMALL = """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa
lambda mu nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega ell hbar"""
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = frozenset(f"{_SMALL} {_CAPITAL}".split())

_ACCENTS = "hat tilde bar check breve acute grave ddot dot vec mathring underline"
ACCENTS = {name: name for name in _ACCENTS.split()}
"""The suffix that each accent command gives to a name."""

_FONTS = {"bold": "boldsymbol", "cal": "mathcal", "frak": "mathfrak", "bb": "mathbb"}
_LETTER = "|".join(sorted(GREEK, key=len, reverse=True)) + "|[A-Za-z]"
_SUFFIX = "|".join([*ACCENTS, *_FONTS, "prime", "star"])
STEM = re.compile(rf"(Delta(?=.))??({_LETTER})((?:{_SUFFIX})*)")
"""A name before its subscript: an increment sign, a letter and its decorations."""


def canonical(name: str) -> str:
    """Spell ``x1`` as ``x_1``, since both are printed alike."""
    return re.sub(r"^([A-Za-z]+)(\d+)$", r"\1_\2", name)


def name_to_latex(name: str) -> str:
    """Write a symbol's name as LaTeX."""
    lower, _, upper = canonical(name).partition("^")
    stem, _, subscript = lower.partition("_")
    primes = ""
    if parts := STEM.fullmatch(stem):
        text = "\\" + parts[2] if parts[2] in GREEK else parts[2]
        for suffix in re.findall(_SUFFIX, parts[3]):
            if suffix in ("prime", "star"):
                primes += "'" if suffix == "prime" else r"^{\star}"
            else:
                text = rf"\{_FONTS.get(suffix, suffix)}{{{text}}}"
        text = rf"\Delta {text}" if parts[1] else text
    else:
        text = rf"\mathrm{{{_escaped(stem)}}}"
    if subscript:
        text += f"_{{{_script(subscript)}}}"
    label = rf"\mathrm{{{upper}}}" if upper.isalpha() and len(upper) < 3 else _script(upper)
    return text + (f"^{{{label}}}" if upper else "") + primes


def _script(text: str) -> str:
    def word(found: re.Match[str]) -> str:
        if found[0] == "perp":
            return r"\perp"
        if STEM.fullmatch(found[0]):
            return name_to_latex(found[0])
        return rf"\mathrm{{{found[0]}}}" if len(found[0]) > 2 else found[0]

    head, _, tail = text.partition("_")
    return re.sub("[A-Za-z]+", word, _escaped(head)) + (f"_{{{_script(tail)}}}" if tail else "")


def _escaped(text: str) -> str:
    return re.sub(r"[\\{}$%#&~]", "", text)
