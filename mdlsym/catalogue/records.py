"""What a record holds. Lists of words are separated by spaces, and an empty condition is true."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from mdlsym.catalogue.batches import Batch
from mdlsym.catalogue.names import FunctionName, OperatorName
from mdlsym.catalogue.primitives import Expansion, Primitive
from mdlsym.catalogue.values import Value


@dataclass(frozen=True)
class Asymptote:
    """A function is ``whole``, where S is the sum over k >= 0 of ``coefficient * small**k``.

    This holds as its last argument nears ``point``, if the others meet ``when``. The series may
    be only asymptotic.
    """

    point: Literal["0", "oo", "-oo"]
    whole: str
    small: str = ""
    coefficient: str = ""
    when: str = ""


@dataclass(frozen=True)
class Function:
    """A function of scalars, on its principal branch.

    A condition is sufficient, and need not be necessary. In it, ``x > 0`` says that x is real.
    """

    name: FunctionName
    parameters: str = "x"
    words: str = ""
    """How authors spell it in upright letters, if its name is not the only way."""
    letters: str = ""
    """Undeclared letters that stand for it. One that ends in ``_`` carries the index."""
    latex: str = ""
    """What is printed before the arguments, with ``%s`` for the index. By default, its name."""
    fence: tuple[str, str] | None = None
    inverse: FunctionName | None = None
    sympy: str = ""
    """SymPy's class, if its name differs, or "definition" if it has none."""
    mpmath: str = ""
    """Its call in a witness's script, if that is not mpmath's function of the same name."""
    definition: str = ""
    """The same value by other functions, wherever both have one."""
    defined: str = ""
    """Where it has a finite value."""
    smooth: str = ""
    """Where, besides, it has all derivatives by the real and imaginary parts of its arguments."""
    edges: tuple[str, ...] = ()
    """Expressions at whose zeros it has a pole, a jump, a kink or a branch point."""
    real: str = ""
    """Where real arguments give a real value."""
    always_real: bool = False
    always_whole: bool = False
    bounds: Mapping[str, str] = field(default_factory=dict)
    """What holds of its value ``y``, each with a condition, where it is real by the above."""
    derivatives: tuple[str | None, ...] = ()
    """One for each parameter, or None. A function that is not analytic has an empty tuple."""
    recurrence: str = ""
    """Its value at a last argument x + 1, from its value ``y`` at a positive x."""
    growth: Literal["bounded", "power", "exponential"] | None = None
    """What bounds it for large real arguments at which it is real, if that is known."""
    oscillates: bool = False
    """Whether it swings for ever, by about one radian for each unit of its last argument."""
    asymptotes: tuple[Asymptote, ...] = ()
    """How it behaves at zero and at infinity, where Taylor's theorem does not say."""
    ball: Callable[..., Value] = field(kw_only=True)
    batch: Callable[..., Batch] = field(kw_only=True)
    slow: bool = False
    """Whether a ball value can take long."""
    primitives: tuple[Primitive, ...] = ()
    """What generated code calls: the function itself, or relatives that stay in range."""
    code: Callable[..., Any] | None = None
    """Its value in generated code, if that is neither its primitive's nor its definition's.

    It takes ``f``, which applies an operation by name, and the arguments.
    """
    expansions: Mapping[str, Expansion] = field(default_factory=dict)
    """Series by name, without the factor or the logarithm that the rewrite using them supplies."""

    @property
    def arity(self) -> int:
        return len(self.parameters.split())

    @property
    def may_blow_up(self) -> bool:
        """Whether it is analytic, and has an edge at which it may have no value."""
        return bool(self.derivatives and self.defined and self.edges)

    @property
    def has_periodic_poles(self) -> bool:
        return self.edges in (("sin(x)",), ("cos(x)",))


@dataclass(frozen=True)
class Operator:
    """An operation on matrices. ``ball`` and ``batch`` take a node's value too, if it has one."""

    name: OperatorName
    shapes: tuple[str, ...]
    """Its signatures, such as ``mn pq -> mp,nq``: each letter is a size, and ``mp`` a product."""
    parameters: str = "A"
    words: str = ""
    latex: str = ""
    """What is printed before the arguments, after ``^`` as a superscript, or between two."""
    sympy: str = ""
    on_scalar: str = ""
    """What it is for a scalar A."""
    linear: bool = False
    """Whether it is linear in each matrix operand."""
    differential: str = ""
    """Its change when A changes by dA, where it is smooth and a formula exists."""
    ball: Callable[..., Value] = field(kw_only=True)
    batch: Callable[..., Batch] = field(kw_only=True)

    @property
    def arity(self) -> int:
        return len(self.parameters.split())


@dataclass(frozen=True)
class Law:
    """A family of distributions of a variable ``x``.

    The formulas are for a scalar, unless they say otherwise, and hold where ``valid`` does.
    """

    name: str
    parameters: str
    words: str = ""
    latex: str = ""
    optional: int = 0
    """How many of the last parameters may be left out. They are then zero."""
    values: Literal["integer", "real", "complex"] = "real"
    shape: Literal["scalar", "array", "square"] = "scalar"
    """An array has independent columns. A square matrix is positive semidefinite."""
    valid: str = ""
    support: tuple[str, str] = ("-oo", "oo")
    density: str = ""
    """The density, or the mass of an integer, with the optional parameters left out."""
    full_density: str = ""
    """The same with the optional parameters, where they are not zero."""
    matrix_density: str = ""
    """The density of a vector or matrix, with the optional parameters left out."""
    tail: str = ""
    """The probability of exceeding a point x of the support."""
    mean: str = "0"
    variance: str = "1"
    """The mean of the squared modulus of x less its mean."""
    moment: str = ""
    """The mean of x^k for a whole k >= 0, with the optional parameters left out."""
    falling: str = ""
    """The mean of x (x - 1) ... (x - k + 1), if x is an integer."""
    has_moment: str = ""
    """When the k-th moment exists. Only a law with heavy tails has a condition."""
    standard: tuple[str, ...] = ()
    """A map from x, and the parameters that x must have for the map's value to have this law."""
    total: tuple[str, ...] = ()
    """A map from x, and the law and parameters of its sum over ``count`` independent copies."""
    draw: Callable[..., Batch] = field(kw_only=True)
    """Takes a :class:`~mdlsym.catalogue.batches.Noise` and a batch for each parameter given."""

    @property
    def arities(self) -> range:
        most = len(self.parameters.split())
        return range(most - self.optional, most + 1)
