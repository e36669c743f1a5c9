"""Flag arrays whose declared sizes do not fit together."""

from mdlsym.checks.slips.edits import Edit, Site, candidates, edits
from mdlsym.checks.slips.suspicion import is_vague
from mdlsym.checks.steps import phrases, wording
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.claims import Verdict
from mdlsym.formula.tree import Node
from mdlsym.latex.written.printing import as_written
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.values import Mismatch, NoValue, Unevaluable
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import arguments, free


def clashing_shapes(chain: Chain, k: int) -> Verdict | None:
    """Flag a product of arrays of declared sizes that cannot be formed, and can after one edit."""
    if sum(bool(traits.sizes) for traits in chain.traits.values()) < 2:
        return None
    sizes = {size for traits in chain.traits.values() for size in traits.sizes or ()}
    if any(premise.left in sizes for premise in (*chain.premises, *chain.recent)):
        return None  # two of them may be equal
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
        may_be_entries |= all(model.kind(n.name) == 1 and "bold" not in n.name for n in arrays)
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
