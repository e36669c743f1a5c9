"""Guess which light, undeclared letters are vectors and matrices."""

from collections.abc import Iterable, Mapping, Sequence

from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.formula.build import MINUS_ONE
from mdlsym.formula.tree import Node, Op, contains, walk
from mdlsym.theory.chains import Chain
from mdlsym.theory.model import Model, font_kind, last_factors
from mdlsym.theory.names import flattened, indices, is_name, names
from mdlsym.theory.premises import constant
from mdlsym.theory.shapes import Misfit
from mdlsym.theory.traits import Traits

_FLIPS = ("transpose", "adjoint")
_ODDS = {False: (0, 0.02, 0.7), True: (0, 0.2, 0.02)}
"""How much it costs to take a small letter, or a capital, as a scalar, a vector or a matrix."""
_MOST_CHANGES, _LEAST_GAIN, _TOLERATED = 8, 0.25, 0.5
_ON_SQUARES: tuple[Op, ...] = ("trace", "det", "identity", "pinv", "rank", "eigenvalue")


def kinds_in(chain: Chain) -> dict[str, int]:
    """Guess from a chain and the equations nearest to it, and then mend what does not fit."""
    laws = ((name, traits.law) for name, traits in chain.traits.items() if traits.law)
    equations = [Node("eq", tuple(chain.trees))]
    equations += (Node("eq", (p.left, p.right)) for p in chain.premises[:8])
    equations += (
        Node("eq", (Node("symbol", value=name), law.args[0]))
        for name, law in laws
        if law.name in GAUSSIAN
    )
    model = Model(tuple(equations), (), chain.traits)
    guessed = _guessed(equations, chain.traits).items()
    return _mended({n: kind for n, kind in guessed if model.traits_of(n).kind is None}, model)


def _mended(kinds: dict[str, int], model: Model) -> dict[str, int]:
    """Change one name at a time while the formulas fit better. The first formula counts most."""
    fixed = {*model.counts, *model.indices}
    names_in = [names(formula) for formula in model.formulas]
    light = [
        name
        for name in sorted(set[str]().union(*names_in) - fixed)
        if not font_kind(name) and model.traits_of(name).kind is None
    ]

    def cost(kinds: dict[str, int], about: str = "") -> float:
        total = sum(_ODDS[name[0].isupper()][kind] for name, kind in kinds.items())
        for k, formula in enumerate(model.formulas):
            if not about or about in names_in[k]:
                misfit = Misfit(lambda name: kinds.get(name, model.kind(name)))
                misfit(formula)
                total += misfit.cost * (1 if k else 2)
        return total

    for _ in range(_MOST_CHANGES if cost(kinds) > _TOLERATED else 0):
        gains = {
            (name, kind): before - cost(kinds | {name: kind}, name)
            for name in light
            for before in [cost(kinds, name)]
            for kind in range(3)
        }
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or gains[best] < _LEAST_GAIN:
            break
        kinds = kinds | dict([best])
    return {name: kind for name, kind in kinds.items() if kind}


def _guessed(equations: Sequence[Node], traits: Mapping[str, Traits]) -> dict[str, int]:
    """Guess which light letters are arrays: where anything is transposed, capitals are matrices,
    and small letters that are transposed, multiplied by a matrix or added to a vector are vectors.
    """
    parts = [part for equation in equations for part in walk(equation)]
    found = dict.fromkeys(part.name for part in parts if is_name(part))
    model = Model(tuple(equations), (), traits)
    flipped = [p.args[0] for p in parts if p.op in (*_FLIPS, "norm") and p.value != "gradient"]
    light_flips = [term for node in flipped for term in last_factors(node) if is_name(term)]
    light_flips = [term for term in light_flips if not font_kind(term.name)]
    squares = (p.args[0] for p in parts if p.op in (*_ON_SQUARES, "entry") and p.args)
    inverted = (p.args[0] for p in parts if p.op == "pow" and constant(p.args[1]) == MINUS_ONE)
    matrices = names(*light_flips, *squares, *inverted) - {*model.counts}
    has_light_matrices = any(name[0].isupper() and not font_kind(name) for name in matrices)
    if 2 in map(font_kind, found) or (any(map(font_kind, found)) and not has_light_matrices):
        return {term.name: 1 + term.name[0].isupper() for term in light_flips}
    if not light_flips and not any(contains(equation, *_ON_SQUARES) for equation in equations):
        return {}
    scalars = {*model.counts, *model.indices}
    for part in parts:
        if part.op in ("div", "pow"):
            scalars |= {term.name for term in last_factors(part.args[1]) if is_name(term)}
        elif part.op == "apply" and flattened(part.args[len(indices(part)) :]):
            scalars.add(part.name)
    scalars -= {term.name for term in light_flips}
    if not any(part.op in (*_FLIPS, *_ON_SQUARES) and part.value != "gradient" for part in parts):
        normed = names(*flipped)  # a norm speaks only of the capitals that it holds
        scalars |= {name for name in found if name[0].isupper() and name not in normed}
    kinds = {name: 2 for name in found if name[0].isupper() and name not in scalars}
    kinds |= {term.name: 1 for term in light_flips if not term.name[0].isupper()}

    def kind(node: Node) -> int:
        while node.op in ("pow", *_FLIPS):
            node = node.args[0]
        return (model.kind(node.name) or kinds.get(node.name, 0)) if is_name(node) else 0

    def is_vector(term: Node) -> bool:
        factors = term.args if term.op == "mul" else (term,)
        has_row = any(f.op in _FLIPS and kind(f) != 2 for f in factors)
        return not has_row and any(is_name(t) and kind(t) == 1 for t in last_factors(term))

    for part in parts * 2:
        vectors: Iterable[Node] = ()
        if part.op in ("add", "eq") and any(map(is_vector, part.args)):
            vectors = part.args
        elif part.op == "mul" and any(kind(f) == 2 or f.op in _FLIPS for f in part.args[:-1]):
            vectors = part.args[-1:]
        for term in (term for node in vectors for term in last_factors(node) if is_name(term)):
            if term.name not in scalars and not term.name[0].isupper():
                kinds[term.name] = 1
    return kinds
