"""Flag what is wrong whatever the symbols stand for: shapes that clash, and stray indices."""

from collections.abc import Iterator
from dataclasses import replace

from mdlsym.checks.slips.edits import Edit, Site, candidates, edits
from mdlsym.checks.slips.suspicion import is_vague
from mdlsym.checks.steps import phrases, wording
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.claims import Verdict
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node, contains, walk
from mdlsym.latex.written.printing import as_written, name_as_written
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.values import Mismatch, NoValue, Unevaluable
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import arguments, free, free_set, is_name, names

_INDICES = frozenset("ijkl")


def clashing_shapes(chain: Chain, k: int) -> Verdict | None:
    """Flag a product of arrays of declared sizes that cannot be formed, and can after one edit."""
    if sum(bool(traits.sizes) for traits in chain.traits.values()) < 2:
        return None
    found = (_clash(chain, side) for side in range(k + (k > 0), k + 2))
    return next(filter(None, found), None)


def _clash(chain: Chain, side: int) -> Verdict | None:
    tree = chain.trees[side]
    if is_vague(tree):
        return None
    model = Bench(chain, tree, tree).model(Way())
    instances = [Instance(model, Setting(), seed) for seed in range(4)]

    def fits(node: Node) -> bool:
        return not any(_clashes(instance, node) for instance in instances)

    for site in (site for site in Site(tree).below() if site.node.op == "mul"):
        product = site.node
        arrays = {n: model.traits_of(n.name) for n in free(product) if model.kind(n.name)}
        may_be_entries = any(arguments(name) and "bold" not in name.name for name in arrays)
        if len(arrays) < 2 or may_be_entries or not all(traits.sizes for traits in arrays.values()):
            continue
        if not all(map(fits, product.args)) or not all(_clashes(i, product) for i in instances):
            continue
        for edit in edits(product, candidates(product), arrayed=True):
            if edit.kind in ("transpose", "order") and len(edit.site.above) < 2 and fits(edit.side):
                shapes = ", ".join(_sized(n, traits.sizes or ()) for n, traits in arrays.items())
                evidence = (
                    f"The product ${as_written(product)}$ cannot be formed, as {shapes}. "
                    f"It can with {phrases.change(edit)}."
                )
                uses = tuple(dict.fromkeys(traits.source for traits in arrays.values()))
                verdict = Verdict("suspect", evidence, uses=uses, weight=0.6)
                whole = Edit(edit.kind, site, edit.side, site.with_node(edit.side))
                return wording.with_correction(verdict, chain.origin(side), whole)
    return None


def _sized(name: Node, sizes: tuple[Node, ...]) -> str:
    size = r" \times ".join([*map(as_written, sizes), "1"][:2])
    return f"${as_written(name)}$ is ${size}$"


def _clashes(instance: Instance, node: Node) -> bool:
    try:
        instance(node)
    except Mismatch:
        return True
    except (NoValue, Unevaluable):
        pass
    return False


def stray_index(chain: Chain, k: int) -> Verdict | None:
    """Flag an index that nothing binds, or a variable outside its integral."""
    found = (e for side in range(k + (k > 0), k + 2) for e in _unbound_indices(chain, side))
    evidence = next(found, None) or _leaked_variable(*chain.trees[k : k + 2])
    return Verdict("suspect", evidence, weight=0.55) if evidence else None


def _unbound_indices(chain: Chain, side: int) -> Iterator[str]:
    """Find an index that is free only within sums, where something shows that it should not be."""
    tree, others = chain.trees[side], chain.trees[:side] + chain.trees[side + 1 :]
    if contains(tree, "atom") or chain.is_unsure:
        return
    sums = [part for part in walk(tree) if part.op in ("sum", "product")]
    outside = free_set(
        _without(tree, sums), *chain.bounds, *(end for s in sums for end in s.args[2:])
    )
    elsewhere = free_set(*others)
    loose = (free_set(tree) & _INDICES) - outside - elsewhere
    for total in sums:
        body, own = total.args[:2]
        places = {place.value for name in free(body) for place in name.args}
        start = f"The {total.op} over ${as_written(own)}$ has terms that depend on "
        outer = {other.args[1].name for other in sums if total in walk(other.args[0])}
        if own.name not in names(body) and (borrowed := sorted(outer & places)):
            yield f"{start}${borrowed[0]}$, and not on its own index."
        for letter in sorted(loose & places & free_set(total)):
            unbound = f"{start}${letter}$, which nothing binds"
            if own.name not in names(body):
                yield f"{unbound}, and not on its own index."
            elif own.name in free_set(*chain.trees[0].args) and is_name(chain.trees[0]):
                yield f"{unbound}, while ${as_written(own)}$ is free on the left."
            elif any(other.args[1].value == letter for other in sums):
                yield f"{unbound} there."


def _without(node: Node, parts: list[Node]) -> Node:
    return (
        ONE if node in parts else replace(node, args=tuple(_without(a, parts) for a in node.args))
    )


def _leaked_variable(left: Node, right: Node) -> str:
    if left.op != "integral" or not is_name(variable := left.args[1]):
        return ""
    lost = free_set(*left.args[2:]) - free_set(right)
    if variable.name not in free_set(right) - free_set(left) or len(lost) != 1:
        return ""
    return (
        f"The right side depends on ${as_written(variable)}$, which is integrated out, "
        f"and not on the limit ${name_as_written(lost.pop())}$."
    )
