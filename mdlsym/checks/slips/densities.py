"""Flag a density that does not add up to one, and would after one small edit."""

from collections.abc import Iterator
from dataclasses import replace

from mdlsym.checks.slips.edits import Edit, candidates, edits
from mdlsym.checks.steps import phrases, wording
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.claims import Verdict
from mdlsym.formula import build
from mdlsym.formula.build import INFINITY, ONE, ZERO
from mdlsym.formula.tree import Node, Op, contains, walk
from mdlsym.latex.written.printing import as_written
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.standard import is_standard
from mdlsym.theory.chains import Chain
from mdlsym.theory.implied import stated_range
from mdlsym.theory.model import font_kind
from mdlsym.theory.names import arguments, free, free_set, indices, is_name, size, stem

_MINUS_INFINITY = Node("mul", (build.MINUS_ONE, INFINITY))
_OPAQUE: tuple[Op, ...] = (
    "atom",
    "sum",
    "product",
    "integral",
    "functional",
    "derivative",
    "prime",
    "block",
)
_PROBABILITIES = ("p", "P", "Pr", "f", "Ncal")


def unnormalised(chain: Chain, k: int) -> Verdict | None:
    head, body = chain.trees[0], chain.trees[k + 1]
    if set(chain.ops[: k + 1]) - {"eq", "define"} or k + 1 < len(chain.signs):
        return None
    variable = _variable(chain, head)
    if variable is None or size(body) < 6 or not _is_concrete(body):
        return None
    ways = _ways(body)
    chain = replace(chain, premises=(), traits={}, is_complex=False)
    benches = [Bench(chain, total, ONE) for total in _totals(chain, body, variable)]
    if any(bench.outcome(way) in ("holds", "mixed") for bench in benches for way in ways):
        return None
    mentions = variable.name in free_set(body)
    known = [name for name in candidates(head, body) if not name.args]
    for edit in edits(body, known, arrayed=False):
        if mentions and _is_telling(edit, head, variable):
            for bench in benches:
                total = _with_body(bench.left, body, edit.side)
                if any(bench.holds_anywhere(way, total, ONE) for way in ways):
                    return _verdict(chain, k, variable, edit, bench)
    return None


def _ways(body: Node) -> list[Way]:
    """A density of a vector is tested in one dimension."""
    is_arrayed = contains(body, "transpose", "adjoint", "det", "norm") or any(
        map(font_kind, free_set(body))
    )
    setting = Setting("unit" if is_arrayed else "scalar", real=True, actual=True)
    return [Way((), setting), Way((), replace(setting, values="large"))]


def _variable(chain: Chain, head: Node) -> Node | None:
    """Return the one variable of which a side is said to be a density."""
    if not arguments(head):
        return None
    *others, last = head.args[len(indices(head)) :]
    is_conditioned = last.op == "given"
    variable = last.args[0] if is_conditioned else last
    variable = variable.args[1] if variable.op == "eq" else variable
    is_named = stem(head.name) in _PROBABILITIES or len(stem(head.name)) > 3
    is_said = chain.cue.density or (is_conditioned and is_named)
    return variable if is_said and not others and variable.op == "symbol" else None


def _is_concrete(body: Node) -> bool:
    calls = (name for name in free(body) if name.args and not is_standard(name))
    return not any(map(arguments, calls)) and not contains(body, *_OPAQUE)


def _totals(chain: Chain, body: Node, variable: Node) -> Iterator[Node]:
    """Yield the total over each support that a density may have."""
    others = [
        name for name in candidates(chain.trees[0], body) if name != variable and not name.args
    ]
    counted = (part for part in walk(body) if part.op in ("factorial", "binomial", "pow"))
    is_discrete = any(variable in walk(part.args[-1]) or part.op == "binomial" for part in counted)
    ranges = [(_MINUS_INFINITY, INFINITY), (ZERO, INFINITY), (ZERO, ONE), (ONE, INFINITY)]
    ranges += [(name, INFINITY) for name in others[:3]] + [(ZERO, name) for name in others[:3]]
    ranges += [(a, b) for a in others[:2] for b in others[:2] if a != b]
    ranges += [(Node("mul", (build.MINUS_ONE, end)), end) for end in (ONE, *others[:2])]
    ranges += filter(None, [stated_range(variable, chain.bounds)])
    if contains(body, "cos", "sin"):
        ranges += [(ZERO, build.PI), (ZERO, Node("mul", (build.TWO, build.PI)))]
    for ends in ranges:
        yield Node("integral", (body, variable, *ends))
        if is_discrete and ends[0] in (ZERO, ONE):
            yield Node("sum", (body, variable, *ends))
    if contains(body, "abs", "norm") or contains(body, "adjoint"):  # over the complex plane
        ring = Node("mul", (build.TWO, build.PI, variable, body))
        centred = [
            name
            for name in others
            if Node("add", (variable, Node("mul", (build.MINUS_ONE, name)))) in walk(body)
        ]
        total = Node("integral", (ring, variable, ZERO, INFINITY))
        yield Node("at", (total, centred[0], ZERO)) if centred else total


def _with_body(total: Node, body: Node, new: Node) -> Node:
    if total is body:
        return new
    args = tuple(_with_body(arg, body, new) if body in walk(arg) else arg for arg in total.args)
    return replace(total, args=args)


def _is_telling(edit: Edit, head: Node, variable: Node) -> bool:
    """Tell an edit that could not make a density of any curve, as a new scale or centre would."""
    old = edit.site.node
    if edit.kind == "symbol":
        return is_name(old) and old.name not in free_set(head) and edit.new == variable
    is_kept = edit.kind == "dropped" and old.op == "mul" and free_set(old) <= free_set(edit.side)
    is_scaled = (
        (edit.kind == "added" or is_kept) and variable in walk(edit.new) and bool(edit.site.above)
    )
    return is_scaled or (edit.is_strong and edit.kind != "function")


def _verdict(chain: Chain, k: int, variable: Node, edit: Edit, bench: Bench) -> Verdict:
    total = next(part for part in walk(bench.left) if part.op in ("sum", "integral"))
    verb = "add up" if total.op == "sum" else "integrate"
    low, high = map(as_written, total.args[2:])
    evidence = (
        f"As a density of ${as_written(variable)}$ it does not {verb} to 1 on any usual range. "
        f"With {phrases.change(edit)} it does"
    )
    evidence += (
        f", from ${low}$ to ${high}$."
        if total.args[0] is chain.trees[k + 1]
        else ", over the complex plane."
    )
    return wording.with_correction(
        Verdict("suspect", evidence, weight=0.65), chain.origin(k + 1), edit
    )
