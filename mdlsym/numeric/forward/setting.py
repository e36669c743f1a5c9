"""The choices that a document leaves open, and that an instance must make."""

from dataclasses import dataclass
from typing import Literal

SIZE_LETTERS = frozenset("nNmMdDkKLp")
COUNTING = SIZE_LETTERS | {*"ijlqrT", "ell", "nu"}


@dataclass(frozen=True)
class Setting:
    """One way to fill in what the document leaves open.

    Attributes
    ----------
    arrays
        Their sizes are as ``declared`` and otherwise apart, or all one (``square``). Or they are
        ``scalar``, and then every letter that could be a size may be 1 too (``unit``).
    values
        Scalars lie between 0 and 1, above 1, on both sides of 0, or over six decades. Or those
        that may count something are whole.
    symmetric, transposed_too
        Whether square matrices are symmetric, and even those that the step transposes.
    sizes
        The declared dimension that each undeclared array has.
    stretch
        A factor on every size and count.
    actual
        Whether integrals, series and optima are worked out, or only kept linear.
    inverted_scale
        Whether a Gamma law has a rate, and an exponential law a mean.
    simulated
        Whether there are enough trials to estimate any moment. A few give the first two exactly.
    cubature
        Whether those trials are a grid, which is exact for polynomials in a few Gaussians.
    plain_sinc
        Whether sinc x is sin(x) / x, with no factor of pi.
    """

    arrays: Literal["declared", "square", "scalar", "unit"] = "declared"
    values: Literal["small", "large", "signed", "whole", "wide"] = "small"
    symmetric: bool = False
    transposed_too: bool = False
    unitary: bool = False
    real: bool = False
    uncorrelated: bool = False
    independent: bool = False
    centred: bool = False
    actual: bool = False
    simulated: bool = False
    cubature: bool = False
    plain_sinc: bool = False
    inverted_scale: bool = False
    sizes: tuple[tuple[str, str], ...] = ()
    stretch: int = 1
    log_base: float = 0
