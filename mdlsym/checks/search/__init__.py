"""Try hard to break a relation: explore its domain, visit special points, and press on outward."""

from contextlib import suppress

from mdlsym.catalogue.values import Unknown
from mdlsym.checks.search.exploration import explore
from mdlsym.checks.search.outward import glance_outward, press_on
from mdlsym.checks.search.special_points import visit_special_points
from mdlsym.checks.search.trial import Findings, Trial
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, Node, contains
from mdlsym.numeric.inference import INFERENCE

__all__ = ["first_search", "press_on", "stands", "try_to_break"]


def first_search(
    relation: Node,
    scope: Scope,
    *,
    effort: float = 1,
    needs_value: tuple[bool, bool] = (True, True),
    most_depth: int = 2,
) -> Trial:
    """Search as far as is worth it before trying a proof. Raise Unknown if there is no way to.

    Moments that defeat quadrature are simulated.
    """
    for depth in (most_depth, 0):
        trial = Trial(relation, scope, effort=effort, needs_value=needs_value, most_depth=depth)
        explore(trial)
        found = trial.found
        is_settled = found.witness or found.doubt or found.passed > found.obstacles.total()
        if is_settled or trial.compare.is_simulated or not contains(relation, *MOMENTS, *INFERENCE):
            break
    visit_special_points(trial)
    glance_outward(trial)
    return trial


def try_to_break(relation: Node, scope: Scope, *, effort: float = 1) -> Findings:
    """Run the whole search. ``effort`` scales the number of points and of steps."""
    with suppress(Unknown):
        press_on(trial := first_search(relation, scope, effort=effort))
        return trial.found
    return Findings()


def stands(relation: Node, scope: Scope) -> bool:
    """Tell whether a relation holds at most points of a whole search, and fails at none."""
    found = try_to_break(relation, scope, effort=0.5)
    return not (found.witness or found.doubt) and found.passed > found.obstacles.total()
