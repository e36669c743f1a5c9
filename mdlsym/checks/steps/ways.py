"""Look for a way in which a step holds: which premises it needs, and what goes without saying."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product

from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.checks.steps.selection import premise_ways
from mdlsym.formula.tree import MOMENTS, OPTIMA, Node, walk
from mdlsym.numeric.forward.setting import SIZE_LETTERS
from mdlsym.numeric.forward.standard import is_standard, named_law
from mdlsym.theory.model import font_kind
from mdlsym.theory.names import indices, is_chance, is_density, is_gaussian, is_name, names
from mdlsym.theory.premises import reach, solved
from mdlsym.theory.reach import may_apply, primitives

_MOST_WAYS, _NEAR, _MOST_SIZINGS = 10, 3, 16
_ON_ARRAYS = ("transpose", "adjoint", "trace", "det", "norm", "kron", "vec", "diag", "entry")
_SCALED = ("Gamma", "Exp")


def has_arrays(bench: Bench, way: Way) -> bool:
    model = bench.model(way)
    return any(map(model.kind, model.names)) or model.has("identity", "ones", "array")


def nearest(bench: Bench) -> list[Way]:
    """List the sets of premises under which the sides come down to the most alike names."""
    if not bench.ranked:
        plain, *others = premise_ways(bench)
        others.sort(key=lambda way: distance(bench, way) + bool(way.implicit))
        is_far = [
            distance(bench, way) > _NEAR and (k > 2 or way.implicit) for k, way in enumerate(others)
        ]
        kept = [way for way, far in zip(others, is_far, strict=True) if not far]
        widest = sorted(
            kept[_MOST_WAYS:], key=lambda way: (distance(bench, way), -len(way.premises))
        )
        kept = kept[:_MOST_WAYS] + widest[:3]
        bench.ranked = sorted([plain, *kept], key=lambda way: distance(bench, way))
    return bench.ranked


def with_spares(bench: Bench, way: Way) -> Way:
    """Add the equations for other members of a step's families, which an edit may bring in."""
    parts = bench.model(way).parts
    heads = {p.head for p in bench.chain.premises if indices(p.left)} & {*bench.model(way).names}
    spare = [p for p in bench.chain.premises if p.head in heads and isinstance(p.head, str)]
    spare = [p for p in spare if not any(may_apply(p, part) for part in parts)]
    first = {premise.left: premise for premise in sorted(spare, key=lambda premise: -premise.place)}
    return replace(way, premises=tuple(dict.fromkeys([*way.premises, *first.values()])))


def fitting(bench: Bench, way: Way) -> Way:
    """Find sizes for the undeclared arrays under which the shapes fit, or else make all equal."""
    if bench.outcome(way) != "mismatch":
        return way
    model = bench.model(way)
    unsized = [
        n
        for n in model.names
        if model.kind(n) and not model.traits_of(n).sizes and n not in model.rules
    ]
    declared = (size for name in model.names for size in model.traits_of(name).sizes or ())
    numbers = sorted({str(size.value) for size in declared if size.op == "number"} - {"1"})
    sizes = [*model.dimensions, *numbers]
    choices = product(sizes, repeat=len(unsized)) if numbers or len(sizes) > 1 else iter(())
    sized = (
        way.where(sizes=tuple(zip(unsized, choice, strict=True)))
        for choice in islice(choices, _MOST_SIZINGS)
    )
    tried = (*sized, way.where(arrays="square"))
    return next((other for other in tried if bench.outcome(other) != "mismatch"), way)


def worked_out(bench: Bench, way: Way) -> Iterator[Way]:
    """Yield the costly settings, in which integrals, series, optima and moments are computed."""
    model, way = bench.model(way), fitting(bench, way)
    is_endless = any(p.op == "sum" and p.args[3].value == "infinity" for p in model.parts)
    is_weighted = model.has("exp") or any(map(is_gaussian, model.parts))
    is_open = is_weighted and any(part.value == r"\int" for part in model.parts)
    if is_endless or is_open or model.has("integral", *OPTIMA):
        way = way.where(actual=True)
        if not bench.has_points(way) and bench.has_points(way.where(values="large")):
            way = way.where(values="large")  # it converges only for large parameters
        yield way
    is_lawful = model.is_averaged and any(model.traits_of(name).law for name in model.random)
    if is_lawful and not way.implicit and distance(bench, way) <= 1:
        exact = way.where(simulated=True, cubature=True)
        yield exact if bench.has_points(exact) else way.where(simulated=True)
        laws = (model.traits_of(name).law for name in sorted(model.random))
        if bench.left.value in _SCALED or any(law and law.name in _SCALED for law in laws):
            yield way.where(simulated=True, inverted_scale=True)


def faithful(bench: Bench, way: Way) -> list[Way]:
    """List the settings that assume nothing beyond the document."""
    return [fitting(bench, way), *worked_out(bench, way)]


def unsaid(bench: Bench, way: Way) -> Iterator[Way]:
    """Yield the settings that assume one thing which authors leave unsaid, then the weaker ones."""
    model, arrayed = bench.model(way), has_arrays(bench, way)
    if arrayed:
        yield way.where(symmetric=True)
        if len(model.dimensions) < 2:
            yield way.where(arrays="square", symmetric=True)
        yield way.where(symmetric=True, transposed_too=True)
    if model.flipped - model.rules.keys():
        yield way.where(arrays="square", unitary=True)
    if model.complex:
        yield way.where(real=True)
    if model.has("abs", "sqrt", "cases", "min", "max", "floor", "sign", "pow", "log"):
        yield way.where(values="large")
    if model.has("pow", "sin", "cos", "exp", "gamma"):
        yield way.where(values="whole")
    if "sinc" in model.names:
        yield way.where(plain_sinc=True)
    if model.has("log"):
        yield from (way.where(log_base=base) for base in (2, 10))
    if model.has(*MOMENTS) and not way.setting.simulated:
        yield way.where(uncorrelated=True, symmetric=arrayed)
        yield way.where(centred=True, symmetric=arrayed)
    if any(law and law.name in _SCALED for law in map(named_law, model.parts)):
        yield way.where(inverted_scale=True)
    if any(map(is_density, model.parts)):
        yield way.where(independent=True)
    if arrayed or model.has("det", "trace", "abs"):
        yield way.where(arrays="scalar", real=True)
        yield way.where(arrays="unit", real=True)


def is_weak(bench: Bench, way: Way) -> bool:
    """Tell a setting that assumes too much for a step that holds in it to count as checked."""
    setting = way.setting
    if setting.real and bench.model(way).has("adjoint", "conj"):
        return True
    if setting.arrays == "square" and len(bench.model(way).dimensions) > 1 and way.premises:
        return True
    is_unfounded = (setting.uncorrelated or setting.centred) and not bench.chain.speaks_of_noise
    is_unfounded |= setting.centred and bench.left.op in MOMENTS and is_name(bench.left.args[0])
    is_flattened = setting.arrays in ("scalar", "unit") and _shows_arrays(bench, way)
    return is_flattened or is_excused(way) or is_unfounded


def _shows_arrays(bench: Bench, way: Way) -> bool:
    """Tell whether some name is an array for a better reason than a guess that does not fit."""
    model = bench.model(way)
    operands = (part.args[0] for part in model.parts if part.op in _ON_ARRAYS and part.args)
    is_guessed = not any(font_kind(name) or model.traits_of(name).kind for name in model.names)
    if way.setting.arrays == "unit" or not is_guessed or model.has("identity"):
        return True
    clashes = bench.outcome(way.where(arrays="square")) in ("mismatch", "void")
    return not clashes or any(operand.op != "block" and names(operand) for operand in operands)


def is_excused(way: Way) -> bool:
    """Tell an assumption that the text may well have made, in words that we did not read."""
    return way.setting.independent or way.setting.unitary or way.setting.transposed_too


def holding(bench: Bench) -> Way | None:
    """Return a way in which the step holds, with no premise that it does not need."""
    held = (way for way in _ways_to_try(bench) if bench.outcome(way) == "holds")
    found = next((way for way in held if not is_degenerate(bench, way)), None)
    return found and fewest(bench, found, bench.left, bench.right)


def _ways_to_try(bench: Bench) -> Iterator[Way]:
    """Yield the cheap and likely ways first, and those that assume something last."""
    starts = nearest(bench)
    near = [way for way in starts if distance(bench, way) <= _NEAR]
    yield from (fitting(bench, way) for way in starts)
    costly = [way for start in (near or starts)[:4] for way in worked_out(bench, start)]
    yield from costly
    for way in (way for way in costly[:2] if has_arrays(bench, way)):
        sized = way.where(arrays="square") if lacks_a_size(bench, way) else way
        yield sized.where(symmetric=True)
    lenient = (
        way for start in near[:4] or starts[:1] for way in unsaid(bench, fitting(bench, start))
    )
    yield from sorted(lenient, key=partial(is_weak, bench))


def is_degenerate(bench: Bench, way: Way) -> bool:
    """Tell a way that empties a step: an approximation cancels, something random was left
    constant, or a named correlation vanishes because its variables were drawn apart."""
    if (instance := bench.first(way)) is None or not way.premises:
        return False
    sums = (part for part in walk(bench.left) if part.op == "add")
    if any(p.serves for p in instance.used) and any(bench.vanishes(way, part) for part in sums):
        return True
    named = (p.right for p in instance.used if is_name(p.left) and p.right.op in MOMENTS)
    is_emptied = "moment" in instance.printed and any(bench.vanishes(way, n) for n in named)
    return is_emptied or "constant moment" in instance.printed


def is_half_drawn(bench: Bench, way: Way) -> bool:
    """Tell a way that averages a name without the equation which makes it of random ones."""
    model, premises, instance = bench.model(way), bench.chain.premises, bench.first(way)
    averaged = model.reach(names(*(part for part in model.parts if part.op in MOMENTS)))
    constant = averaged & instance.generic_names if instance else set()
    return any(
        model.traits_of(name).law
        for premise in premises
        if premise.head in constant and premise.right.op not in MOMENTS
        for name in reach(premise.brings, premises)
    )


def fewest(bench: Bench, way: Way, left: Node, right: Node) -> Way:
    """Leave out the premises that were not used, and then those that are not needed."""
    used = set().union(*(instance.used for instance in bench.instances(way)))
    trimmed = replace(way, premises=tuple(premise for premise in way.premises if premise in used))
    way = trimmed if trimmed != way and bench.compare(trimmed, left, right) == "holds" else way
    for premise in () if way.setting.simulated else reversed(way.premises):
        fewer = replace(
            way, premises=tuple(other for other in way.premises if other is not premise)
        )
        if bench.compare(fewer, left, right) == "holds" and not is_degenerate(bench, fewer):
            way = fewer
    return way


def apart(bench: Bench, way: Way) -> set[str]:
    """Return the names that only one side comes down to. One slip changes few."""
    left, right = bench.primitives(way)
    if way.implicit:
        sides = (way.implicit.left, way.implicit.right)
        left, right = left | right, set[str]().union(*(primitives(s, way.premises) for s in sides))
        right &= left if sides[0].op == "derivative" else right  # a slope loses constants
    model = bench.model(way)
    usual = {part.name for part in model.parts if is_standard(part)} | {"Ncal"}
    left, right = ({model.holders.get(name, name) for name in side} for side in (left, right))
    odd = (left ^ right) - {*usual, *model.indices, *model.counts}
    odd -= {p.left.name for p in way.premises if is_name(p.left) and not p.is_definition}
    if len(left) == 1 and left < right and is_name(solved(bench.left, bench.right)[0]):
        return set()  # it inverts an earlier equation, so the other names cancel
    odd -= SIZE_LETTERS if way.setting.arrays == "square" else set()
    if odd and model.is_averaged:
        odd -= {part.name for part in model.parts if is_chance(part)}
        laws = (law for name in model.random for law in model.law_of(name))
        undefined = model.random - {premise.head for premise in bench.chain.premises}
        return odd - undefined - (names(*laws) if left & model.random else set())
    return odd


def lacks_a_size(bench: Bench, way: Way) -> bool:
    """Tell a step in which a letter on one side only may be the size of its arrays."""
    return not bench.model(way).dimensions and not SIZE_LETTERS.isdisjoint(apart(bench, way))


def distance(bench: Bench, way: Way) -> int:
    return len(apart(bench, way))


def is_surely_arrayed(bench: Bench, way: Way) -> bool:
    """Tell whether every array is one by its font or its declaration, and none by a guess."""
    model = bench.model(way)
    kinds = (name for name in model.names if model.kind(name))
    return all(font_kind(name) or model.traits_of(name).kind for name in kinds)


def is_comparable(bench: Bench, way: Way) -> bool:
    """Tell whether a step fails with nothing unknown on either side that could explain it."""
    instance = bench.first(way)
    if instance is None or bench.outcome(way) != "fails" or not bench.fails_throughout(way):
        return False
    left, right = bench.primitives(way)
    return instance.printed <= {"estimate"} and right - instance.standard <= left
