"""Try hard to break a relation: explore its domain, visit special points, and press on outward."""

from contextlib import suppress

from mdlsym.catalogue.values import Unknown
from mdlsym.checks.search.exploration import explore
from mdlsym.checks.search.outward import press_on
from mdlsym.checks.search.special_points import visit_special_points
from mdlsym.checks.search.trial import Findings, Trial
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, Node, contains

__all__ = ["first_search", "press_on", "stands", "try_to_break"]


def first_search(
    relation: Node,
    scope: Scope,
    *,
    effort: float = 1,
    needs_value: tuple[bool, bool] = (True, True),
) -> Trial:
    """Search as far as is worth it before trying a proof. Raise Unknown if there is no way to."""
    trial = Trial(relation, scope, effort=effort, needs_value=needs_value)
    explore(trial)
    found = trial.found
    is_stuck = not (found.passed or found.witness or found.doubt or trial.compare.is_simulated)
    if is_stuck and contains(relation, *MOMENTS):
        trial = Trial(relation, scope, effort=effort, needs_value=needs_value, by_quadrature=False)
        explore(trial)
    visit_special_points(trial)
    return trial


def try_to_break(
    relation: Node,
    scope: Scope,
    *,
    effort: float = 1,
    needs_value: tuple[bool, bool] = (True, True),
) -> Findings:
    """Run the whole search. ``effort`` scales the number of points and of steps."""
    with suppress(Unknown):
        trial = first_search(relation, scope, effort=effort, needs_value=needs_value)
        press_on(trial)
        return trial.found
    return Findings()


def stands(relation: Node, scope: Scope) -> bool:
    """Tell whether a relation holds at most points of a whole search, and fails at none."""
    found = try_to_break(relation, scope, effort=0.5)
    return not (found.witness or found.doubt) and found.passed > found.obstacles.total()
