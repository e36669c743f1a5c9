"""Say which undeclared symbols are likeliest to be scalars, vectors or matrices."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product

from mdlsym.catalogue import LAWS
from mdlsym.formula.tree import walk
from mdlsym.latex.grammar.cursor import Term
from mdlsym.latex.grammar.notes import Undeclared

FLIPS = ("transpose", "adjoint", "pinv", "dagger", "primed")
_ON_MATRICES = {*FLIPS, "trace", "det", "rank", "vec", "diag", "kron", "hadamard", "norm", "inner"}
_ON_MATRICES |= {
    "eigenvalue",
    "singular",
    "succ",
    "succeq",
    "identity",
    "ones",
    "index",
    "projector",
}


def by_likelihood(choices: dict[str, tuple[int, ...]]) -> Iterator[dict[str, int]]:
    """Try vectors for small letters before scalars for capitals, which would commute."""
    likeliest = {name: kinds[0] for name, kinds in choices.items()}
    free = [name for name, kinds in choices.items() if len(kinds) > 1]
    small = [name for name in free if choices[name][:2] == (0, 1)][:6]
    for changes in range(len(small) + 1):
        for names in combinations(small, changes):
            yield likeliest | dict.fromkeys(names, 1)
    for changes in range(1, len(free) + 1):
        if changes == 2:
            yield likeliest | {name: 0 for name in free if 0 in choices[name]}
        for names in combinations(free, changes):
            for kinds in product(*(choices[name][1:] for name in names)):
                yield likeliest | dict(zip(names, kinds, strict=True))


def kinds_of(root: Term, unknowns: Mapping[str, Undeclared]) -> dict[str, tuple[int, ...]]:
    """List each symbol's possible numbers of indices, the likeliest first."""
    parts = list(root.parts())
    names = list(dict.fromkeys(part.value for part in parts if part.op == "unknown"))
    leaves = [node for part in parts if part.op == "built" for node in walk(part.value)]
    bold = any(unknowns[name].bold for name in names)
    arrayed = bold or any(node.shape for node in leaves) or any(p.op in _ON_MATRICES for p in parts)
    capitals = sum(unknowns[name].capital for name in names)
    arrayed |= capitals > 1 and any(part.op == "block" for part in parts)
    laws = [part for part in parts if part.op == "law" and LAWS[part.value].shape != "scalar"]
    laws = [law for law in laws if not any(p.op == "density" and law is p.args[1] for p in parts)]
    scalars, vectors = set(), set()
    for part in parts:
        if part.op in ("identity", "ones", "zeros", "stack"):
            scalars |= {leaf.symbol for leaf in part.parts()}
        elif part.op in ("div", "pow", "index", "sum", "product", "array", "integral", "limit"):
            scalars |= {arg.symbol for arg in part.args[1:]}
        if part.op in (*FLIPS, "norm", "diag", "inner"):
            for arg in part.args:
                vectors |= {_last(term).symbol for term in (arg.args if arg.op == "add" else [arg])}
        elif part.op == "mul" and _last(part).symbol and part.args[-2].op in FLIPS:
            vectors.add(_last(part).symbol)
    choices: dict[str, tuple[int, ...]] = {}
    for name in sorted(names, key=lambda name: unknowns[name].bold):
        unknown = unknowns[name]
        if unknown.indices is not None:
            choices[name] = (unknown.indices,)
        elif unknown.bold:
            choices[name] = (2, 1) if unknown.capital else (1, 2)
        elif name in scalars or not (arrayed or laws or (unknown.capital and capitals > 1)):
            choices[name] = (0,)
        elif unknown.capital:
            choices[name] = (0, 2) if bold and name not in vectors else (2, 0, 1)
        else:
            choices[name] = (1, 0) if name in vectors and not bold else (0, 1)
        if laws and not unknown.bold and not unknown.capital and name not in scalars:
            choices[name] = (1, 0, 2) if capitals or arrayed else (0, 1)
    bare = {part.op for part in parts if not part.args}
    choices["?identity"] = (2, 0) if "identity" in bare else (2,)
    stacked = [leaf for part in parts if part.op == "stack" for leaf in part.parts()]
    counting = any(leaf.symbol for leaf in stacked) and not arrayed
    choices["?stack"] = (0, 1) if counting else (1, 0) if stacked else (1,)
    choices["?ones"] = (1, 2) if "ones" in bare else (1,)
    return choices


def _last(term: Term) -> Term:
    while term.op in ("neg", "mul"):
        term = term.args[-1]
    return term
