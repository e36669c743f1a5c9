"""The phrases in which verdicts say what a step used, what was assumed, and where it fails."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdlsym.checks.slips.edits import Edit
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.tree import Node, walk
from mdlsym.latex.written.printing import as_written, name_as_written
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.values import Mismatch, NoValue, Unevaluable, is_plain, solid
from mdlsym.theory.names import free, free_set
from mdlsym.theory.premises import Premise

_CHANGES = {
    "added": "a symbol added",
    "dropped": "a symbol dropped",
    "one": "a count changed by one",
    "order": "two factors exchanged",
}


def listed(words: Iterable[str]) -> str:
    words = list(dict.fromkeys(words))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sources(premises: Iterable[Premise]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(p.source for p in sorted(premises, key=lambda p: p.place)))


def cited(source: str) -> str:
    """Name a source without quoting it."""
    return source.partition(":")[0]


def uses(bench: Bench, way: Way) -> tuple[str, ...]:
    model = bench.model(way)
    told = filter(None, (model.traits_of(name).source for name in model.names))
    return tuple(dict.fromkeys([*sources(way.all_premises), *told]))


def given(way: Way) -> str:
    found = sources(way.all_premises)
    return f", given {listed(map(cited, found))}" if found else ""


def conditions(setting: Setting) -> list[str]:
    """List what a setting assumes that the document does not say."""
    clauses = {
        "its vectors and matrices are scalars": setting.arrays in ("scalar", "unit"),
        "its square matrices are symmetric": setting.symmetric,
        "the matrices that it transposes are unitary": setting.unitary,
        "all its sizes are equal": setting.arrays == "square",
        "its quantities are real": setting.real and setting.arrays not in ("scalar", "unit"),
        "its scalars are above 1": setting.values == "large",
        "letters such as n and k are whole": setting.values == "whole",
        f"log is to base {setting.log_base:g}": setting.log_base,
        "sinc x is sin(x)/x": setting.plain_sinc,
        "Gamma has a rate and Exp a mean": setting.inverted_scale,
        "its random variables are independent": setting.independent,
        "its random variables are uncorrelated": setting.uncorrelated or setting.centred,
        "have zero mean": setting.centred,
    }
    return [words for words, holds in clauses.items() if holds]


def assumed(bench: Bench, way: Way) -> tuple[str, ...]:
    return tuple(_assumed(bench, way))


def _assumed(bench: Bench, way: Way) -> Iterator[str]:
    """Yield, in LaTeX, what was taken of the names that no equation gives."""
    model, instance = bench.model(way), bench.first(way)
    assert instance
    found = free_set(*model.formulas, *(premise.right for premise in way.premises))
    aside = {*model.rules, *model.indices, *model.counts, *instance.standard, *instance.printed}
    plain = [name for name in model.names if name in found - aside]
    for kind, word in enumerate(("scalar", "vector", "matrix")):
        if group := [name_as_written(name) for name in plain if model.kind(name) == kind]:
            yield rf"\text{{{word} }} {', '.join(group)}"
    if len({*model.indices} & free_set(*model.formulas)) > 1 and not model.has("cases"):
        yield r"\text{its free indices differ}"
    yield from (rf"\text{{{words}}}" for words in conditions(way.setting))


def _number(value: complex) -> str:
    return f"{value.real:.6g}" + (f" {value.imag:+.6g}i" if abs(value.imag) > 1e-9 else "")


def values(bench: Bench, instance: Instance) -> str:
    try:
        sides = [np.asarray(solid(instance(s), instance.size)) for s in (bench.left, bench.right)]
        left, right = np.broadcast_arrays(*sides)
    except (Mismatch, ValueError):
        return "the shapes do not fit"
    worst = np.abs(left - right).argmax()
    first, second = _number(left.flat[worst]), _number(right.flat[worst])
    if bench.left.op == "change":
        return f"the left side changes by {first} and the right side by {second}"
    if bench.left.op == "profile":
        return f"a moment or a quantile is {first} on the left and {second} under the law"
    part = "one entry of " * (left.size > 1) + "the series of " * (bench.left.op == "truncated")
    return f"{part}the left side is {first} and the right side is {second}"


def witness(bench: Bench, way: Way) -> str:
    """Give the values at the first point, if a person could put them in by hand."""
    instance = bench.first(way)
    assert instance
    trees = (bench.left, bench.right, *(premise.right for premise in way.premises))
    known = {*instance.model.rules, *instance.standard}
    names = dict.fromkeys(name for tree in trees for name in free(tree) if name.name not in known)
    if not names:
        return f"{values(bench, instance).capitalize()}."
    is_few = instance.printed <= {"estimate"} and len(names) < 7 and not any(n.args for n in names)
    with suppress(NoValue, Unevaluable):
        if is_few and all(is_plain(instance(name)) for name in names):
            point = ", ".join(f"${as_written(name)} = {_number(instance(name))}$" for name in names)
            return f"At {point}, {values(bench, instance)}."
    return f"At a random point, {values(bench, instance)}."


def change(edit: Edit) -> str:
    """Say what an edit puts for what. A number or an index is shown with what it stands in."""
    old, new = edit.site.node, edit.new
    if (edit.site.is_index or old.op == "number") and edit.site.above and not edit.everywhere:
        parent, k = edit.site.above[-1]
        if _length(parent) < 12:
            old, new = parent, replace(parent, args=(*parent.args[:k], new, *parent.args[k + 1 :]))
    throughout = " throughout" * edit.everywhere
    if _length(old) > 20:
        return _CHANGES.get(edit.kind, f"one {edit.kind} changed") + throughout
    return f"${as_written(new)}$ for ${as_written(old)}${throughout}"


def _length(node: Node) -> int:
    return sum(1 for _ in walk(node))
