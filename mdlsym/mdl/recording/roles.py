"""Tell which rows or columns of a table are sensors. Nothing is left out or joined in silence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdlsym.errors import InputError
from mdlsym.mdl.counting.count import MOST_SENSORS
from mdlsym.mdl.counting.sample import Matrix
from mdlsym.mdl.recording.table import SUMMARY, Axis, Table, listing

MANY = 20  # snapshots: noise does not rise this often in a row

_PARTS = {"i": 0, "re": 0, "real": 0, "q": 1, "im": 1, "imag": 1, "imaginary": 1}
_SENSOR = re.compile(r"ch|chan|channel|sensor|mic|microphone|ant|antenna|rx|element|electrode")
_CLOCK = re.compile(r"t|time|timestamp|stamp|sec|seconds|ms|sample|snapshot|frame")
_INDEX = re.compile(r"index|idx|id|row|n|k|no|nr|unnamed|#")
_POLAR = re.compile(r"phase|angle|arg")


@dataclass(frozen=True)
class Recording:
    """Sensors x snapshots, with the sensors' names and a note on each thing that was done."""

    matrix: Matrix
    names: list[str]
    is_oriented: bool  # whether anything but the default says where the sensors are
    notes: list[str]


def sensors_of(
    table: Table, wanted: str | None, transpose: bool | None, iq: bool | None, *, is_summary: bool
) -> Recording:
    """Orient a table, and keep the ``wanted`` sensors, or else all that clearly are sensors."""
    transpose = _names_orientation(table) if transpose is None else transpose
    matrix = table.values.T if transpose else table.values
    sensors, snapshots = (table.columns, table.rows) if transpose else (table.rows, table.columns)
    notes = list(table.notes)
    kept = _without_clocks(matrix, sensors, notes) if wanted is None else sensors.select(wanted)
    matrix = _take(matrix, kept)
    times = _without_total(matrix.T, _without_clocks(matrix.T, snapshots, notes), snapshots, notes)
    matrix = _take(matrix.T, times).T
    if len(kept) > MOST_SENSORS:
        return Recording(matrix, [], transpose is not None, notes)

    names = [sensors.name(index) for index in kept]
    if wanted is None and not is_summary and (doubts := _doubts(matrix, names)):
        found = listing([f"{sensors.describe(kept[at])} {doubt}" for at, doubt in doubts.items()])
        raise InputError(
            f"the role of a {sensors.kind} is unclear: {found}. Name the sensors with "
            f"--{sensors.kind}s, by name or place, or give --{sensors.kind}s '*' to keep them all"
        )
    if iq is not False and snapshots.names:
        matrix = _joined(matrix.T, snapshots, times, None, notes)[0].T
    if iq is not False:
        matrix, names = _joined(matrix, sensors, kept, iq, notes)
    if any(names) and not is_summary:
        notes.append(f"The sensors are the {sensors.kind}s {listing(names)}.")
    elif transpose is None and len(matrix) > matrix.shape[1] > 1:
        notes.append("Took each row for a sensor.")
    return Recording(matrix, names, transpose is not None, notes)


def complex_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """The places of real and imaginary parts, by names such as I1, Q1 or a_re, a_im."""
    parts: dict[tuple[str, ...], tuple[list[int], list[int]]] = {}
    for index, name in enumerate(names):
        words = _words(name)
        if marks := [at for at, word in enumerate(words) if word in _PARTS]:
            part = _PARTS[words.pop(marks[-1])]
            parts.setdefault(tuple(words), ([], []))[part].append(index)
    return sorted(pair for both in parts.values() for pair in zip(*both, strict=False))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|#", name)]


def _names_orientation(table: Table) -> bool | None:
    """Whether the names put the sensors in the columns, or None if they do not tell."""
    for in_columns, axis in ((True, table.columns), (False, table.rows)):
        names = list(axis.names.values())[:MOST_SENSORS]
        sensors = sum(any(map(_SENSOR.fullmatch, _words(name))) for name in names)
        if sensors > 1 or any(_is_named(name, _CLOCK) for name in names):
            return in_columns
    rows, columns = table.values.shape
    is_headed = any(name[0].isalpha() for name in table.columns.names.values())
    return True if is_headed and rows > columns > 1 else None


def _is_named(name: str, role: re.Pattern[str]) -> bool:
    """Whether a name such as "Time (s)" gives the role. One of a numbered family, t1, does not."""
    words = _words(name)
    is_numbered = any(map(str.isdigit, words)) and words[0] != "unnamed"
    long = [word for word in words[1:] if len(word) > 3]
    return not is_numbered and any(map(role.fullmatch, words[:1] + long))


def _without_clocks(series: Matrix, axis: Axis, notes: list[str]) -> list[int]:
    """Leave out totals, and an index or time that both its heading and its values show."""
    left = {}
    for index in range(len(series)) if axis.names else [0]:
        name = axis.name(index)
        if SUMMARY.fullmatch(name):
            left[index] = "sums up the others"
        elif _is_named(name, _CLOCK) or _is_named(name, _INDEX) or (index == 0 and not name):
            if axis.names and (name or axis.kind == "column"):
                is_clock = _rises(series[index]) or _is_key(series[index])
            else:
                is_clock = _is_even(series[index])
            if is_clock and len(series) > 1:
                left[index] = "is an index or a time"
    notes += [f"Left out {axis.describe(index)}, which {role}." for index, role in left.items()]
    return _all_but(len(series), list(left))


def _all_but(count: int, left: list[int]) -> list[int]:
    return np.delete(np.arange(count), left).tolist()


def _without_total(series: Matrix, kept: list[int], axis: Axis, notes: list[str]) -> list[int]:
    """Leave out a last snapshot that is the sum of the others."""
    if len(kept) < 4 or len(kept) == series.shape[1]:
        return kept
    last = series[kept[-1]]
    total = series[kept[0] : kept[-1]].sum(axis=0, dtype=np.result_type(series, float))
    if not np.abs(total - last).max() < 1e-3 * np.abs(last).max():
        return kept
    notes.append(f"Left out {axis.describe(kept[-1])}, which is the sum of those before it.")
    return kept[:-1]


def _doubts(series: Matrix, names: list[str]) -> dict[int, str]:
    """The series that do not look like the others, each with the reason."""
    doubts: dict[int, str] = {}

    def doubt(flags: Sequence[bool], reason: str) -> None:
        if 2 * sum(flags) < len(flags):
            doubts.update(
                {at: reason for at, flag in enumerate(flags) if flag and at not in doubts}
            )

    live = [bool(np.any(row != row[0])) for row in series]
    if series.shape[1] >= MANY:
        doubt([_rises(row) for row in series], "only rises or falls, like a clock")
        doubt([_is_counter(row) for row in series], "has even steps, like a counter")
        whole = [is_live and _is_whole(row) for is_live, row in zip(live, series, strict=True)]
        doubt(whole, "alone holds whole numbers, like an index or a label")
    doubt([_is_named(name, _CLOCK) and len(name) > 1 for name in names], "is named like a time")
    doubt([_is_named(name, _INDEX) and len(name) > 1 for name in names], "is named like an index")
    if any(names) and not complex_pairs(names):  # among which a stranger has no partner
        doubt([not name for name in names], "has no name")
        stems = [re.sub(r"\d+", "1", name) for name in names]
        family, size = Counter(stems).most_common(1)[0]
        if size >= 0.6 * len(names):
            doubt([stem != family for stem in stems], "is named unlike the others")
    for at, name in enumerate(names):
        if any(map(_POLAR.fullmatch, _words(name))):
            doubts[at] = "is named like a phase, and only real and imaginary parts can be joined"
    return dict(sorted(doubts.items()))


def _joined(
    series: Matrix, axis: Axis, kept: list[int], iq: bool | None, notes: list[str]
) -> tuple[Matrix, list[str]]:
    """Join the parts that the names pair, or with ``iq`` each two neighbours."""
    names = [axis.name(index) for index in kept]
    pairs = complex_pairs(names)
    if iq and 2 * len(pairs) < len(names):
        pairs = [(index, index + 1) for index in range(0, len(names) - 1, 2)]
    if not pairs and not iq:
        return series, names
    if single := sorted(set(range(len(names))).difference(*pairs)):
        raise InputError(
            f"{axis.describe(kept[single[0]])} has no partner among the I and Q {axis.kind}s. "
            f"Name the right ones with --{axis.kind}s, or give --no-iq to keep them apart"
        )
    if np.iscomplexobj(series):
        raise InputError(f"the {axis.kind}s are complex already, so they are no I and Q parts")
    joined = np.empty((len(pairs), series.shape[1]), np.result_type(series, np.complex64))
    for row, (real, imaginary) in zip(joined, pairs, strict=True):
        row.real, row.imag = series[real], series[imaginary]
    notes.append(f"Joined {len(names)} {axis.kind}s of I and Q into {len(pairs)} complex ones.")
    return joined, [names[i] and f"{names[i]} + j {names[q]}" for i, q in pairs]


def _take(series: Matrix, kept: list[int]) -> Matrix:
    """Without a copy, where the kept series are neighbours."""
    if not kept:
        raise InputError("the file holds no sensors, only indices, times or totals")
    is_run = kept == list(range(kept[0], kept[0] + len(kept)))
    return series[kept[0] : kept[-1] + 1] if is_run else series[kept]


def _steps(series: Matrix) -> Matrix:
    """Of a real series that is long enough to have a trend. Any other gives no steps."""
    is_real = len(series) > 2 and not np.any(series.imag)
    return np.diff(series.real.astype(float)) if is_real else np.zeros(1)


def _rises(series: Matrix) -> bool:
    """Or falls, without ever turning."""
    steps = _steps(series)
    return bool(steps.any() and (steps.min() >= 0 or steps.max() <= 0))


def _is_even(series: Matrix) -> bool:
    steps = _steps(series)
    return bool(steps[0] > 0 and np.all(np.abs(steps - steps[0]) < 1e-4 * steps[0]))


def _is_whole(series: Matrix) -> bool:
    return bool(np.all(series[:4096] == np.rint(series[:4096].real)))


def _is_key(series: Matrix) -> bool:
    """Whether it is an index in any order."""
    ordered = np.sort(series)
    return _is_even(ordered) or (_is_whole(series) and bool(_steps(ordered).all()))


def _is_counter(series: Matrix) -> bool:
    """Whether it is shuffled from even steps, or takes them between restarts."""
    steps = _steps(series[:4096])
    usual = np.median(steps)
    restarts = usual != 0 and np.mean(np.abs(steps - usual) < 1e-4 * abs(usual)) > 0.8
    return bool(restarts or (len(series) <= 200_000 and _is_even(np.sort(series))))
