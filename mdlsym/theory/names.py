"""The names in a written tree, and the places where they stand."""

from collections.abc import Iterator
from dataclasses import replace

from mdlsym.catalogue import LAWS
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, walk
from mdlsym.latex.grammar.vocabulary import LAWS as FAMILIES

NAMES = ("symbol", "apply")
BINDING = BINDERS | {"functional"}
UP_TO = ("change", "truncated", "profile")
"""What a side is wrapped in, if it is compared up to a constant or a remainder, or in law."""
RUNNING = frozenset([*"ijklmnt", "ell"])
"""The letters that, as an index on the left of an equation, stand for any index."""
GAUSSIAN_DENSITIES = {"Ncal": 0.5, "N": 0.5, "Normal": 0.5, "CNcal": 1.0}
"""The names of Gaussian densities, each with the factor of its quadratic form."""
_DENSITIES = frozenset({"p", "q", "P", "Pr", "Prob", "Pbb"})


def is_name(node: Node) -> bool:
    return node.op in NAMES


def names(*nodes: Node) -> set[str]:
    """Return every name that occurs, bound or free."""
    return {part.name for node in nodes for part in walk(node) if part.op in NAMES}


def indices(node: Node) -> tuple[Node, ...]:
    return node.args[: node.name.count("@")] if node.op == "apply" else ()


def arguments(node: Node) -> tuple[Node, ...]:
    """Return what a function is called with, conditions included."""
    return flattened(node.args[len(indices(node)) :]) if node.op == "apply" else ()


def is_density(node: Node) -> bool:
    return node.op == "apply" and stem(node.name) in _DENSITIES and bool(arguments(node))


def is_chance(node: Node) -> bool:
    """Tell the probability of an inequality."""
    return is_density(node) and arguments(node)[0].op in ("lt", "le", "gt", "ge")


def is_average(node: Node) -> bool:
    return node.op in (*MOMENTS, "profile") or is_chance(node)


def law_called(node: Node) -> Node | None:
    """Return the law that a call such as N(m, S) or chi^2_n names."""
    if node.op == "pow" and str(node.args[0].value).startswith("chi_") and node.args[0].args:
        return Node("law", node.args[0].args, "chi2")
    word = stem(node.name).removesuffix("cal") if node.op == "apply" else ""
    parameters, family = arguments(node), FAMILIES.get(word)
    is_whole = family is not None and len(parameters) in LAWS[family].arities
    return Node("law", parameters, family) if is_whole else None


def is_gaussian(node: Node) -> bool:
    """Tell a Gaussian density with its point, its mean and its covariance."""
    return node.value in GAUSSIAN_DENSITIES and len(arguments(node)) == 3


def flattened(args: tuple[Node, ...]) -> tuple[Node, ...]:
    return tuple(part for arg in args for part in (arg.args if arg.op == "given" else (arg,)))


def stem(name: str) -> str:
    """Return a name without its scripts."""
    return name.partition("_")[0].partition("^")[0]


def light(name: str) -> str:
    return name.replace("bold", "", 1)


def emboldened(node: Node, written: set[str]) -> Node:
    """Give each light name the bold form in which alone it is written."""
    args = tuple(emboldened(arg, written) for arg in node.args)
    is_light = is_name(node) and node.name not in written
    bold = (name for name in sorted(written) if is_light and light(name) == node.name)
    return replace(node, args=args, value=next(bold, node.value))


def free(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Node]:
    """Yield each occurrence of a name that no sum, integral or limit binds."""
    if node.op in NAMES and node.name not in bound:
        yield node
    for k, arg in enumerate(node.args):
        binds = k < 2 and node.op in BINDING and is_name(node.args[1])
        yield from free(arg, bound | {node.args[1].name} if binds else bound)


def free_set(*nodes: Node) -> set[str]:
    return {part.name for node in nodes for part in free(node)}


def size(node: Node) -> int:
    """Count the operations, taking a name with its indices as one."""
    if node.op == "apply":
        return 1 + sum(map(size, node.args[len(indices(node)) :]))
    return 1 + (0 if node.op == "atom" else sum(map(size, node.args)))
