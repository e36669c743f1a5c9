"""How many requests ``derive`` answers rightly, and how fast.

Each answer is set against the textbook's: by the normal form, or else by ``check``. Times are
processor time, in this process.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import TypedDict

import mdlsym
from mdlsym.algebra.normal import vanishes
from mdlsym.api.deriving import as_reading, derived, without_remainder
from mdlsym.api.inputs import declared, read
from mdlsym.calculus.scopes import all_observed, assuming, with_implied_properties
from mdlsym.checks import decide
from mdlsym.claims import Reading
from mdlsym.formula.build import make, sub, substitute

SETS = Path(__file__).with_name("requests")


class Request(TypedDict):
    latex: str
    where: list[str]
    expected: str


def is_right(derivation: mdlsym.Derivation, request: Request) -> bool:
    """Tell whether a result equals the expected one, wherever its conditions hold."""
    latex, _, regime = request["latex"].partition(r"\quad")
    regime = rf"\quad {regime}" if regime else ""
    reading = read(f"{latex} = {request['expected']} {regime}", declared(request["where"]))
    names = {d.args[0]: d.args[1] for d in reading.scope.definitions.values()}
    found, *conditions = (substitute(n, names) for n in (derivation.tree, *derivation.conditions))
    sides = without_remainder(found), without_remainder(reading.tree.args[1])
    scope = assuming(all_observed(with_implied_properties(reading.scope)), *conditions)
    if vanishes(sub(*sides), scope):
        return True
    verdict = decide(Reading(make("eq", *sides), scope))
    return verdict.status in ("proved", "supported")


def measure(path: Path) -> None:
    """Print each request that is not answered rightly, and the totals."""
    outcomes, seconds = Counter[str](), []
    for request in json.loads(path.read_text(encoding="utf-8")):
        start = time.process_time()
        try:
            derivation = derived(as_reading(request["latex"], request["where"]))
        except mdlsym.InputError as error:
            derivation, said = None, str(error).splitlines()[0]
        seconds.append(time.process_time() - start)
        outcome = "refused"
        if derivation:
            outcome, said = "right" if is_right(derivation, request) else "wrong", derivation.latex
        outcomes[outcome] += 1
        if outcome != "right":
            print(f"  {outcome}: {request['latex']}\n    {said}")
    counts = ", ".join(f"{outcomes[kind]} {kind}" for kind in ("right", "refused", "wrong"))
    print(f"{path.stem}: {counts}; median {median(seconds):.2f} s, most {max(seconds):.1f} s")


def main() -> None:
    for path in sorted(SETS.glob("*.json")):
        measure(path)


if __name__ == "__main__":
    for name in sys.argv[1:] or [path.stem for path in sorted(SETS.glob("*.json"))]:
        measure(SETS / f"{name}.json")
