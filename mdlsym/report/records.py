"""Verdicts as JSON."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from mdlsym import __version__
from mdlsym.claims import SEED, Verdict

if TYPE_CHECKING:
    import sympy as sp


def to_json(verdicts: Iterable[Verdict]) -> str:
    """Write every field of every verdict, and what is needed to repeat the run."""
    records = [_record(verdict) for verdict in verdicts]
    return json.dumps({"verdicts": records, "version": __version__, "seed": SEED}, indent=2)


def _record(verdict: Verdict) -> dict[str, object]:
    record = {"label": verdict.label, **vars(verdict), "finding": verdict.is_finding}
    record["steps"] = [vars(step) for step in verdict.steps]
    record["parts"] = [_record(part) for part in verdict.parts]
    if verdict.witness is not None:
        record["witness"] = {name: _exact(value) for name, value in verdict.witness.items()}
    del record["expanded_latex"], record["expanded_correction"]
    if not verdict.paper:
        del record["paper"], record["paraphrase"]
    if not verdict.place:
        del record["place"]
    if not verdict.file:
        del record["file"], record["line"]
    return record


def _exact(value: "sp.Basic") -> str | list[list[str]]:
    """A number as SymPy prints it, such as ``1/2 + I``; a matrix as rows of such."""
    if hasattr(value, "rows"):
        return [[str(entry) for entry in row] for row in value.tolist()]
    return str(value)
