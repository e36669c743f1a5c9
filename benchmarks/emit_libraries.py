"""Run emitted code in NumPy, JAX, PyTorch and Octave, against mpmath.

The formulas, their statements in mpmath and their inputs are in ``_emit_cases.py``, and share
nothing with the generator. Arguments name the targets to run; the default is all four.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import mpmath as mp
import numpy as np
from scipy.io import loadmat, savemat

import mdlsym
from mdlsym.codegen.targets.numpy import run
from mdlsym.errors import Inaccurate, InputError

TARGETS = ("numpy", "jax", "torch", "matlab")
OUTCOMES = ("right", "refused", "wrong, and says so", "wrong in silence", "function lacking")
EPSILON = 2.0**-52


def exact(value):
    return mp.matrix(value.tolist()) if np.ndim(value) else mp.mpmathify(value)


def entries(value):
    return np.array(list(value) if isinstance(value, mp.matrix | list) else [value], object)


def nudged(value, generator):
    """Move each entry by up to 100 epsilon of itself. Integers are exact."""
    if isinstance(value, int):
        return value
    noise = generator.choice([-1, 1], np.shape(value)) * generator.uniform(0.5, 1, np.shape(value))
    if np.ndim(value) == 2 and np.array_equal(value, value.conj().T):
        noise = np.triu(noise) + np.triu(noise, 1).T
    return value * (1 + 100 * EPSILON * noise)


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


def evaluate(target, source, points):
    if target == "matlab":
        return in_octave(source, points)
    if target == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
    function = run(source)["f"]
    if target == "jax":
        function = jax.jit(function)
    return [np.asarray(function(*point)) for point in points]


def judge(target, latex, where, formula, truths):
    """Return the outcome, and a remark on it."""
    try:
        with warnings.catch_warnings(action="ignore", category=mdlsym.AccuracyWarning):
            source = mdlsym.emit(latex, where, target=target)
    except InputError as error:
        is_lacking = not isinstance(error, Inaccurate) and "target lacks" in str(error)
        return OUTCOMES[4 if is_lacking else 1], str(error)
    found = evaluate(target, source, [point for point, _ in truths])
    for value, (point, true) in zip(found, truths, strict=True):
        if not is_right(value, true, formula, point):
            remark = f"{np.ravel(value)[0]} for {mp.nstr(true[0], 17)} at {point}"
            return OUTCOMES[2 if "TARGET NOT MET" in source else 3], remark
    return OUTCOMES[0], ""


def main(cases, targets):
    counts = {target: Counter() for target in targets}
    print("| Formula | Target | Outcome | Remark |\n|---|---|---|---|")
    for latex, where, formula, points, *digits in cases:
        with mp.workdps(*digits or [120]):
            values = ((point, entries(formula(*map(exact, point)))) for point in points)
            truths = [(point, true) for point, true in values if 1e-300 < max(abs(true)) < 1e300]
            for target in targets:
                outcome, remark = judge(target, latex, where.split(";"), formula, truths)
                counts[target][outcome] += 1
                if outcome != "right":
                    remark = " ".join(remark.split())[:600]
                    print(f"| `{latex}` | {target} | {outcome} | {remark} |", flush=True)
    print(f"\n| Target | {' | '.join(map(str.capitalize, OUTCOMES))} |\n{'|---' * 6}|")
    for target, count in counts.items():
        print(f"| {target} | {' | '.join(str(count[outcome]) for outcome in OUTCOMES)} |")
    print(f"\nThis took {time.process_time():.0f} s.")


if __name__ == "__main__":
    from _emit_cases import FIRST, SECOND

    for cases in (FIRST, SECOND):
        main(cases, sys.argv[1:] or TARGETS)
