"""Run emitted code in NumPy, JAX, PyTorch and Octave, against mpmath.

Usage: python benchmarks/emit_libraries.py [SET...] [TARGET...]

The sets of formulas are first, second, third and fourth; the default is all, for all targets. The
formulas, their statements in mpmath and their inputs share nothing with the generator. JAX runs
under ``jit``, and both it and PyTorch run point by point and under ``vmap``. Their gradients get
rows of their own.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from itertools import starmap
from pathlib import Path

import mpmath as mp
import numpy as np
from scipy.io import loadmat, savemat

import mdlsym
from mdlsym.codegen.targets.numpy import run
from mdlsym.errors import InputError

TARGETS = ("numpy", "jax", "torch", "matlab")
OUTCOMES = RIGHT, REFUSED, LACKING, STATED, SILENT, CRASH = (
    "right",
    "refused",
    "function lacking",
    "wrong, not promised",
    "wrong in silence",
    "crash",
)
EPSILON = 2.0**-52


def exact(value):
    return mp.matrix(value.tolist()) if np.ndim(value) else mp.mpmathify(value)


def entries(value):
    return np.array(list(value) if isinstance(value, mp.matrix | list) else [value], object)


def direction(value, generator):
    """Return a random change of each entry by about itself, which keeps a matrix Hermitian."""
    noise = generator.choice([-1, 1], np.shape(value)) * generator.uniform(0.5, 1, np.shape(value))
    if np.ndim(value) == 2 and np.array_equal(value, value.conj().T):
        noise = np.triu(noise) + np.triu(noise, 1).T
    return value * noise


def nudged(value, generator):
    """Move each entry by up to 100 epsilon of itself. Integers are exact."""
    return value if isinstance(value, int) else value + 100 * EPSILON * direction(value, generator)


def is_right(found, true, formula, point):
    """Allow 1e-12 of the largest entry, or what moving the arguments by 100 epsilon changes."""
    size, found = max(abs(true)), np.ravel(found)
    if found.size != true.size or np.isnan(found).any():
        return False
    error, generator = max(abs(true - found.astype(object))), np.random.default_rng(0)
    moved = ([exact(nudged(value, generator)) for value in point] for _ in range(12))
    changes = (max(abs(entries(formula(*arguments)) - true)) for arguments in moved)
    return error <= 1e-12 * size or any(error <= change for change in changes)


def in_octave(source, points):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.m").write_text(source)
        cells = np.empty((len(points), len(points[0])), object)
        for place in np.ndindex(cells.shape):
            cells[place] = points[place[0]][place[1]] * 1.0
        savemat(Path(folder, "in.mat"), {"points": cells})
        script = (
            "load in.mat; for k = 1:rows(points) found{k} = f(points{k, :}); end; "
            "save -v7 out.mat found"
        )
        subprocess.run(
            ["octave-cli", "--eval", script], cwd=folder, capture_output=True, check=True
        )
        return list(loadmat(Path(folder, "out.mat"))["found"][0])


def total(value):
    """Weigh the entries of a result into one real number, to differentiate."""
    return sum(entry.real / (k + 1) for k, entry in enumerate(value))


def in_jax(function, points):
    import jax

    jax.config.update("jax_enable_x64", True)
    columns, compiled = (
        [np.array(column) for column in zip(*points, strict=True)],
        jax.jit(function),
    )
    yield [compiled(*point) for point in points], jax.jit(jax.vmap(function))(*columns)
    gradient = jax.grad(lambda args: total(function(*args).ravel()), allow_int=True)
    yield list(zip(*jax.jit(jax.vmap(gradient))(columns), strict=True))


def in_torch(function, points):
    import torch

    columns = [torch.tensor(np.array(column)) for column in zip(*points, strict=True)]
    yield [function(*point) for point in points], torch.func.vmap(function)(*columns)
    gradients = []
    for point in points:
        args = [torch.tensor(np.array(x * 1.0), requires_grad=True) for x in point]
        found = torch.autograd.grad(total(function(*args).ravel()), args, materialize_grads=True)
        gradients.append([part.numpy(force=True).conj() for part in found])
    yield gradients


def evaluate(target, source, points):
    """Yield the values from each way of calling the code, and then any gradients."""
    if target == "matlab":
        yield [in_octave(source, points)]
    elif target == "numpy":
        yield [list(starmap(run(source)["f"], points))]
    else:
        yield from (in_jax if target == "jax" else in_torch)(run(source)["f"], points)


def wrong_values(runs, formula, truths):
    for found in runs:
        for value, (point, true) in zip(found, truths, strict=True):
            if not is_right(np.asarray(value), true, formula, point):
                yield f"{np.ravel(np.asarray(value))[0]} for {mp.nstr(true[0], 17)} at {point}"


@mp.extradps(60)
def rate(formula, point, change):
    """Differentiate along a change of the arguments, by a central difference."""
    step = mp.mpf(10) ** -40
    pairs = [(exact(x), step * exact(d)) for x, d in zip(point, change, strict=True)]
    low, high = (total(entries(formula(*(x + s * d for x, d in pairs)))) for s in (-1, 1))
    return (high - low) / (2 * step)


def wrong_gradients(gradients, formula, truths):
    """Compare along two random changes. Entries of 0 or 1 stay, since they may be on an edge.

    Allow 1e-9 of the larger rate, 1e-12 of the value, or what a nudge of the arguments changes.
    """
    generator = np.random.default_rng(0)
    for gradient, (point, true) in zip(gradients, truths, strict=True):
        moving = [np.not_equal(x, 1) * (not isinstance(x, int)) for x in point]
        changes = [
            [direction(x, generator) * moves for x, moves in zip(point, moving, strict=True)]
            for _ in range(2)
        ]
        rates = [rate(formula, point, change) for change in changes]
        allowed = 1e-9 * max(map(abs, rates)) + 1e-12 * max(abs(true))
        for change, expected in zip(changes, rates, strict=True):
            pairs = zip(map(np.ravel, gradient), map(np.ravel, change), strict=True)
            found = sum((g[d != 0] * d[d != 0]).real.sum() for g, d in pairs if d.any())
            error = abs(float(found) - expected)
            others = ([nudged(x, generator) for x in point] for _ in range(12))
            gaps = (abs(rate(formula, other, change) - expected) for other in others)
            if not (error <= allowed or any(error <= gap for gap in gaps)):
                yield f"{found} for {mp.nstr(expected, 17)} at {point}"


def judge(target, latex, where, formula, truths):
    """Yield the row, the outcome and a remark on it, for the values and for any gradients."""
    rows = [target, f"{target} gradient"][: 1 + (target in ("jax", "torch"))]
    try:
        with warnings.catch_warnings(action="ignore", category=mdlsym.AccuracyWarning):
            source = mdlsym.emit(latex, where, target=target)
    except Exception as error:
        refusal = LACKING if "target lacks" in str(error) else REFUSED
        outcome = refusal if isinstance(error, InputError) else CRASH
        yield from ((row, outcome, str(error)) for row in rows)
        return
    text, cautions = " ".join(source.split()), ["TARGET NOT MET"]
    stages = evaluate(target, source, [point for point, _ in truths])
    for row, wrong in zip(rows, (wrong_values, wrong_gradients), strict=False):
        try:
            found = next(stages)
        except Exception as error:  # whatever the library raises
            yield from ((later, CRASH, repr(error)) for later in rows[rows.index(row) :])
            return
        remark = next(wrong(found, formula, truths), "")
        outcome = STATED if any(caution in text for caution in cautions) else SILENT
        yield row, outcome if remark else RIGHT, remark
        cautions += ["Derivatives were not measured", "has no closed form", "Nothing was measured"]


def main(cases, targets):
    counts = defaultdict(Counter)
    print("| Formula | Target | Outcome | Remark |\n|---|---|---|---|")
    for latex, where, formula, points, *digits in cases:
        with mp.workdps(*digits or [120]):
            values = ((point, entries(formula(*map(exact, point)))) for point in points)
            truths = [(point, true) for point, true in values if 1e-300 < max(abs(true)) < 1e300]
            for target in targets:
                for row, outcome, remark in judge(target, latex, where.split(";"), formula, truths):
                    counts[row][outcome] += 1
                    if outcome != RIGHT:
                        remark = " ".join(remark.split())[:600]
                        print(f"| `{latex}` | {row} | {outcome} | {remark} |", flush=True)
    print(f"\n| Target | {' | '.join(map(str.capitalize, OUTCOMES))} |\n{'|---' * 7}|")
    for row, count in counts.items():
        print(f"| {row} | {' | '.join(str(count[outcome]) for outcome in OUTCOMES)} |")
    print(f"\nThis took {time.process_time():.0f} s.")


if __name__ == "__main__":
    from _emit_cases import FIRST, SECOND
    from _emit_later_cases import FOURTH, THIRD

    sets = {"first": FIRST, "second": SECOND, "third": THIRD, "fourth": FOURTH}
    for name in [word for word in sys.argv[1:] if word in sets] or sets:
        main(sets[name], [word for word in sys.argv[1:] if word not in sets] or TARGETS)
