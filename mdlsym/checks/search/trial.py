"""A search of one relation: how points are drawn and compared, and what they have shown."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from flint import acb, acb_mat

from mdlsym.budget import MILLION, within
from mdlsym.catalogue.values import Value
from mdlsym.checks.search.comparison import Comparison
from mdlsym.checks.search.outcomes import Outcome
from mdlsym.claims import SEED
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, OPTIMA, Node, contains, free_names, walk
from mdlsym.numeric.binders.binders import depth
from mdlsym.numeric.context import Point
from mdlsym.numeric.evaluate import is_slow
from mdlsym.numeric.inference import as_means
from mdlsym.numeric.sampler import Reach, Sampler, complexity

_STEPS_FOR_A_POINT = 5 * MILLION


@dataclass
class Findings:
    """What a search saw. ``witness`` is its best point that breaks the claim."""

    witness: tuple[Point, Outcome] | None = None
    held: list[tuple[Point, Outcome]] = field(default_factory=list)
    ties: list[Point] = field(default_factory=list)
    unsettled: list[Point] = field(default_factory=list)
    obstacles: Counter[str] = field(default_factory=Counter)
    """Why the unsettled points could not be compared."""
    doubt: str = ""
    """A sign that the claim may fail, though no witness was found."""
    undefined: int = 0
    is_cut_short: bool = False
    """Whether the steps ran out before the planned points were visited."""
    too_rare: int = 0
    """At how many points a simulation did not see an event."""

    @property
    def passed(self) -> int:
        return len(self.held) + len(self.ties)

    @property
    def digits(self) -> list[float]:
        """How well an equation's sides agreed, at each point where that was not exact."""
        return [outcome.digits for _, outcome in self.held if outcome.digits is not None]


class Trial:
    """A relation under test. It raises Unknown if the relation cannot be evaluated at all.

    ``claim`` is the relation as given, and ``relation`` as it is evaluated. ``needs_value`` says
    of each side whether its having no value breaks the claim.
    """

    def __init__(
        self,
        relation: Node,
        scope: Scope,
        *,
        effort: float = 1,
        needs_value: tuple[bool, bool] = (True, True),
        most_depth: int = 2,
    ) -> None:
        self.claim = relation
        relation, scope = as_means(relation, scope)
        self.compare = Comparison(relation, scope, effort, most_depth=most_depth)
        self.relation, self.whole_scope = self.compare.relation, scope
        self.scope = free_scope(self.relation, scope)
        self.effort, self.needs_value, self.found = effort, needs_value, Findings()
        points, reach = _plan(self.relation, self.scope)
        self.points = max(3, round(points * effort))
        self.sampler = Sampler(self.scope, self.relation, reach, Random(SEED))
        self._seen: dict[str, Outcome] = {}

    @property
    def visited(self) -> int:
        return len(self._seen)

    @property
    def is_inequality(self) -> bool:
        return self.relation.op not in ("eq", "approx", "ne")

    def homes(self) -> list[Point]:
        """Return the tightest of the moderate points that held, and the simplest."""
        held = sorted(self.found.held[: self.points], key=lambda pair: pair[1].margin)
        plain = [point for point, _ in held if all(map(_is_moderate, point.values()))]
        plain = plain or [point for point, _ in held]
        return [plain[0], min(plain[:40], key=complexity)]

    def test(self, point: Point) -> Outcome:
        """Compare at a point, and record nothing."""
        steps = _STEPS_FOR_A_POINT * max(1, self.compare.depth)
        outcome = within(steps, partial(self.compare, point), count_calls=False)
        return outcome or Outcome("unknown", "the evaluation took too long")

    def visit(self, point: Point, *, is_remote: bool = False) -> Outcome:
        """Compare at a point. That a remote one cannot be evaluated counts for nothing."""
        if (key := key_of(point)) not in self._seen:
            outcome = self._seen[key] = self.test(point)
            if not (is_remote and outcome.kind == "unknown"):
                self.record(point, outcome)
        return self._seen[key]

    def record(self, point: Point, outcome: Outcome) -> None:
        """Note an outcome. A gap between two values is a better witness than a missing value."""
        found = self.found
        counts = outcome.side is None or self.needs_value[outcome.side]
        if outcome.kind == "fails" or (outcome.breaks and counts and not found.witness):
            found.witness = point, outcome
        elif outcome.kind == "holds":
            found.held.append((point, outcome))
        elif outcome.kind == "tie":
            found.ties.append(point)
        elif outcome.kind == "rare":
            found.too_rare += 1
        elif outcome.kind in ("unknown", "doubtful"):
            found.unsettled.append(point)
            found.obstacles[outcome.text] += 1
            if outcome.kind == "doubtful":
                found.doubt = found.doubt or f"at some points {outcome.text}"
        else:
            found.undefined += 1


def _is_moderate(value: Value) -> bool:
    return isinstance(value, acb_mat) or bool(0.05 < acb(value).abs_upper() < 20)


def key_of(point: Point) -> str:
    return repr([(name, x.str(20) if hasattr(x, "mid") else x) for name, x in point.items()])


def free_scope(relation: Node, scope: Scope) -> Scope:
    """Keep the variables to which a point gives a value: none averaged over, or sent to a limit."""
    scope = scope.around(relation)
    moving = {node.args[1].name for node in walk(relation) if node.op in ("order", "little_o")}
    outside = free_names(build.substitute(relation, _blank_moments(relation)))
    averaged = {name for name, v in scope.variables.items() if v.law and name not in outside}
    bound = {node.args[1].name for node in walk(relation) if node.op in {"limit", *OPTIMA}}
    gone = moving | averaged | (bound - free_names(relation))
    return replace(
        scope,
        variables={name: v for name, v in scope.variables.items() if name not in gone},
        constraints=tuple(c for c in scope.constraints if not free_names(c) & gone),
    )


def _blank_moments(relation: Node) -> dict[Node, Node]:
    """Replace each moment by a formula in its given symbols alone."""
    table = {}
    for moment in (node for node in walk(relation) if node.op in {*MOMENTS, "fisher", "crb"}):
        given = moment.args[0].args[1:] if moment.args[0].op == "given" else ()
        sizes = (
            build.make("norm", symbol, value="fro") for symbol in given if symbol.op == "symbol"
        )
        table[moment] = build.mul(*sizes, build.make("ones", *build.sizes(moment)))
    return table


def _plan(relation: Node, scope: Scope) -> tuple[int, Reach]:
    """Return how many points to draw and how far to go. Estimated errors need moderate values."""
    has_arrays = any(node.shape for node in walk(relation))
    if contains(relation, *MOMENTS):
        return 10, Reach(decades=1, size=3, count=6)
    if depth(relation) > 1:
        return 5, Reach(decades=1, size=2, count=4)
    if depth(relation) or contains(relation, "order"):
        return 20 + 6 * min(len(scope.variables), 4), Reach(decades=2, size=3, count=20)
    if contains(relation, "derivative"):
        return (30, Reach(3, 4, 6)) if has_arrays else (100, Reach(6, 4, 30))
    if contains(relation, "kron", "eigenvalue", "singular") or _nested_sums(relation) > 1:
        return 80, Reach(decades=3, size=6, count=10)
    if has_arrays:
        is_tied = any(constraint.op == "eq" for constraint in scope.constraints)
        return (80, Reach(3, 5, 20)) if is_tied else (120, Reach(6, 10, 20))
    if is_slow(relation):
        return 120, Reach(decades=3, size=4, count=60)
    return 300, Reach(decades=30, size=4, count=150)


def _nested_sums(node: Node) -> int:
    return (node.op in ("sum", "product")) + max(map(_nested_sums, node.args), default=0)
