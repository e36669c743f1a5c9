"""Guess which light, undeclared letters are vectors and matrices."""

from collections.abc import Iterable, Mapping, Sequence

from mdlsym.formula.tree import Node, Op, contains, walk
from mdlsym.theory.chains import Chain
from mdlsym.theory.model import Model, font_kind, last_factors
from mdlsym.theory.names import flattened, indices, is_name
from mdlsym.theory.traits import Traits

_FLIPS = ("transpose", "adjoint")
_ON_SQUARES: tuple[Op, ...] = ("trace", "det", "identity", "pinv", "rank", "eigenvalue")


def kinds_in(chain: Chain) -> dict[str, int]:
    """Guess from a chain and the equations nearest to it."""
    nearby = [Node("eq", (p.left, p.right)) for p in chain.premises[:8]]
    return _guessed([Node("eq", tuple(chain.trees)), *nearby], chain.traits)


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
    has_light_matrices = any(term.name[0].isupper() for term in light_flips)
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
