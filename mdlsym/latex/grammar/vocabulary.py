"""The spellings that authors use, and what each means."""

from mdlsym import catalogue
from mdlsym.catalogue import FUNCTIONS, OPERATORS


def _spellings(groups: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in groups.items() for word in words.split()}


SYNONYMS = _spellings(
    {
        r"\leq": r"\le \leqslant \leqq <= ≤ ⩽",
        r"\geq": r"\ge \geqslant \geqq >= ≥ ⩾",
        r"\neq": r"\ne \not= ≠",
        r"\approx": r"\simeq \approxeq \cong ≈ ≃",
        ":=": r"\triangleq \coloneqq \coloneq \Coloneqq \colonequals \defeq \doteq ≜ ≔",
        "=:": r"\eqqcolon",
        r"\to": r"\rightarrow \longrightarrow -> →",
        r"\implies": r"\Rightarrow \Longrightarrow ⇒ ⟹",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow ⇔ ⟺",
        r"\succeq": r"\succcurlyeq ⪰",
        r"\preceq": r"\preccurlyeq ⪯",
        r"\ldots": r"\dots \cdots \dotsc \dotsb \dotsm \hdots ... … ⋯",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\quad": r"\qquad",
        r"\cdot": r"\cdotp · ⋅",
        r"\times": "×",
        r"\odot": r"\circ ⊙ ∘",
        r"\otimes": "⊗",
        r"\top": r"\intercal ⊤",
        r"\dagger": r"\dag †",
        r"\hat": r"\widehat",
        r"\tilde": r"\widetilde",
        r"\bar": r"\overline \widebar",
        r"\infty": "∞",
        r"\in": "∈",
        r"\sim": "∼",
        r"\partial": "∂",
        r"\sum": "∑",
        r"\int": "∫",
        r"\pm": "±",
        r"\mu": "µ",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        r"\|": r"\Vert \lVert \rVert \parallel ‖ ∥",
        r"\\": r"\cr",
        "|": r"\vert \lvert \rvert",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "<": r"\lt",
        ">": r"\gt",
        "*": r"\ast ∗",
        "/": r"\div ÷ ∕",
        r"\mp": "∓",
        r"\prod": "∏",
        r"\sqrt": "√",
        r"\nabla": r"\triangledown \bigtriangledown ∇",
        r"\propto": r"\varpropto ∝",
        r"\forall": "∀",
        r"\notin": "∉",
        r"\subseteq": r"\subset ⊆ ⊂",
        r"\setminus": "∖",
        r"\succ": "≻",
        r"\prec": "≺",
        r"\perp": r"\bot ⊥ ⟂",
        r"\mid": "∣",
        r"\langle": "⟨",
        r"\rangle": "⟩",
        r"\lfloor": "⌊",
        r"\rfloor": "⌋",
        r"\lceil": "⌈",
        r"\rceil": "⌉",
        r"\vdots": "⋮",
        r"\equiv": "≡",
        r"\degree": "°",
        r"\ell": "ℓ",
        r"\epsilon": "ϵ",
        r"\phi": "ϕ",
        r"\vartheta": "ϑ",
        ":": r"\colon \vcentcolon \ordinarycolon",
        "-": "− –",
        "'": "′",
    }
) | {
    rf"\{prefix}{name}": "\\" + name
    for prefix, names in {
        "var": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
        "up": "alpha beta gamma delta mu pi sigma",
    }.items()
    for name in names.split()
}

RELATION_SIGNS = {
    "=": "eq",
    r"\equiv": "eq",
    r"\neq": "ne",
    "<": "lt",
    r"\leq": "le",
    ">": "gt",
    r"\geq": "ge",
    r"\approx": "approx",
    r"\succ": "succ",
    r"\succeq": "succeq",
    r"\prec": "prec",
    r"\preceq": "preceq",
    ":=": "define",
    "=:": "defined",
    r"\sim": "follows",
    r"\propto": "propto",
}

INVERSES: dict[str, str] = {name: f.inverse for name, f in FUNCTIONS.items() if f.inverse}

FUNCTION_WORDS = (
    _spellings({name: f.words or name for name, f in FUNCTIONS.items()})
    | _spellings({name: operator.words for name, operator in OPERATORS.items()})
    | _spellings(
        {
            "etr": "etr",
            "logdet": "logdet",
            "adjugate": "adj",
            "variance": "Var var",
            "covariance": "Cov cov",
            "deviation": "Std std",
            "probability": "Pr Prob",
        }
    )
)
"""Names of functions, as commands or in upright letters."""

MOMENT_WORDS = frozenset({"expectation", "variance", "covariance", "deviation", "probability"})

LETTERS: dict[tuple[str, int], str] = {
    (letter, f.arity - (letter[-1] == "_" or name == "lambertw")): name
    for name, f in FUNCTIONS.items()
    for letter in f.letters.split()
} | {("Phi", 1): "Phi"}
"""Functions by their letter, with ``_`` if it has an index, and the count of what follows it."""

LAWS = _spellings({name: law.words for name, law in catalogue.LAWS.items()})

OPTIMA = _spellings(
    {
        "minimum": r"min minimize minimise inf \inf",
        "maximum": r"max maximize maximise sup \sup",
        "argmin": r"argmin \argmin",
        "argmax": r"argmax \argmax",
    }
)

CONVENTIONS = {
    "log": ("e", "10", "2"),
    "star": ("conjugate", "adjoint"),
    "gradient": ("column", "row"),
    "jacobian": ("numerator", "denominator"),
    "wirtinger": ("1", "2"),
    "gamma": ("scale", "rate"),
    "exponential": ("rate", "mean"),
    "normal": ("variance", "deviation"),
    "phi": ("normal", "erf"),
    "stack": ("either", "column", "binomial"),
    "decibel": ("exact", "rounded"),
}
"""The notations on which books differ, each with its choices. The first is the default."""
