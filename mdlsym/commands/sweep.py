"""What `predict` and `simulate` share: a swept scenario, and its table and plot."""

import json
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal, DecimalException
from io import BytesIO
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from mdlsym.errors import InputError
from mdlsym.files import write_atomically

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from mdlsym.arguments import Floats, Integers
    from mdlsym.mdl import Simulation

MOST_POINTS = 10_000
PICTURES = (".png", ".svg", ".pdf")
SNR_HELP = "SNR of a source at one sensor, in dB: START:STOP:STEP with both ends, or a list."
SENSORS_HELP = "Sensors of the half-wavelength array: a number, a list or a range."
SNAPSHOTS_HELP = "Snapshots in one sample: a number, a list or a range."
SIZES = ("sensors", "snapshots")
AXES = {"sensors": "sensors", "snapshots": "snapshots", "snr_db": "SNR (dB)"}


def count(text: str) -> int:
    """Read a whole number, which may be written as 1e6."""
    with suppress(ValueError):
        if float(text).is_integer():
            return int(float(text))
    raise BadParameter(f"{text!r} is not a whole number, such as 100 or 1e6")


Doas = Annotated[str, Option(metavar="LIST", help="Directions in degrees from broadside: -2,2.")]
Powers = Annotated[
    str | None, Option(metavar="LIST", help="The sources' powers, which the SNR multiplies: 1,0.5.")
]
Correlation = Annotated[float, Option(help="Correlation coefficient of each pair of sources.")]
Model = Annotated[str, Option(metavar="stochastic|deterministic", help="The signal model.")]
Json = Annotated[bool, Option("--json", help="Give JSON.")]
Csv = Annotated[bool, Option("--csv", help="Give CSV.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here; .csv or .json sets the format."),
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the curve: .png, .svg or .pdf.")]


def number_list(text: str, option: str) -> list[float]:
    """Read numbers separated by commas or spaces, or one range."""
    plain = text.strip("[] ").replace("−", "-")
    try:
        if ":" not in plain:
            return [float(word) for word in plain.replace(",", " ").split() or [""]]
        parts = plain.split(":")
        start, stop, step = map(Decimal, parts if len(parts) > 2 else [*parts, "1"])
        steps = (stop - start) / step
        fits = 0 <= steps < MOST_POINTS
    except (ValueError, DecimalException):
        raise InputError(
            f"{option} must be numbers, such as -2,2, or START:STOP:STEP, not {text!r}"
        ) from None
    if not fits:
        raise InputError(
            f"{option} {text} does not go from START to STOP in under {MOST_POINTS:,} steps; "
            "the order is START:STOP:STEP"
        )
    return [float(start + index * step) for index in range(int(steps) + 1)]


def grid(given: Mapping[str, str | None]) -> dict[str, "NDArray[Any]"]:
    """Every combination of the options that were given, as columns. The last varies fastest."""
    import numpy as np

    from mdlsym.arguments import integers

    axes: dict[str, NDArray[Any]] = {}
    for name, text in given.items():
        if text is not None:
            option = f"--{name.removesuffix('_db')}"
            values = number_list(text, option)
            axes[name] = integers(values, option) if name in SIZES else np.array(values)
    if (points := prod(map(len, axes.values()))) > MOST_POINTS:
        raise InputError(f"the sweep has {points:,} points, and the limit is {MOST_POINTS:,}")
    columns = np.meshgrid(*axes.values(), indexing="ij")
    return {name: column.ravel() for name, column in zip(axes, columns, strict=True)}


def fixed_sizes(columns: Mapping[str, "NDArray[Any]"]) -> dict[str, Any]:
    """The sizes that do not vary, which are settings of the table and not its columns."""
    sizes = {name: set(columns[name].tolist()) for name in SIZES if name in columns}
    return {name: values.pop() for name, values in sizes.items() if len(values) == 1}


def curves(
    columns: Mapping[str, "NDArray[Any]"], solved: str | None = None
) -> tuple[str, dict[str, "Integers"]]:
    """What to draw along the horizontal axis, and the rows of each curve by its label."""
    import numpy as np

    swept = [name for name in AXES if len(set(columns[name].tolist())) > 1]
    across = solved or (swept[-1] if swept else "snr_db")
    rows: dict[str, list[int]] = {}
    for row in range(len(columns[across])):
        label = "".join(f", {name} {columns[name][row]:g}" for name in swept if name != across)
        rows.setdefault(label, []).append(row)
    return across, {label: np.array(members) for label, members in rows.items()}


def source_covariance(sources: int, powers: str | None, correlation: float) -> "Floats":
    """The covariance that --powers and --correlation describe."""
    import numpy as np

    from mdlsym.arguments import reals

    given = [1.0] * sources if powers is None else number_list(powers, "--powers")
    if len(given) != sources:
        raise InputError(f"--powers has {len(given)} values for the {sources} of --doas")
    amplitudes = np.sqrt(reals(given, "--powers", at_least=0))
    reals(correlation, "--correlation", at_least=-1 / max(sources - 1, 1), at_most=1)
    return np.asarray(np.outer(amplitudes, amplitudes) * np.where(np.eye(sources), 1, correlation))


def source_settings(powers: str | None, correlation: float) -> dict[str, Any]:
    """Those two options for the record, where they were given."""
    given = {"powers": powers and number_list(powers, "--powers"), "correlation": correlation}
    return {name: value for name, value in given.items() if value}


def output_format(
    as_json: bool, as_csv: bool, output: Path | None, plot: Path | None = None
) -> str:
    """Choose the format, and refuse destinations that would fail only after the work."""
    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    if plot and plot.suffix.lower() not in PICTURES:
        raise InputError(f"--plot needs a name that ends in {', '.join(PICTURES)}, not {plot}")
    for path in (output, plot):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise InputError(f"cannot write {path}: it is not a file in an existing folder")
    return ".json" if as_json else ".csv" if as_csv else output.suffix.lower() if output else ""


def write_table(
    settings: Mapping[str, Any], columns: Mapping[str, "ArrayLike"], form: str, output: Path | None
) -> None:
    """Print or save columns of numbers. JSON and the table also give the settings."""
    import numpy as np

    rows = list(zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True))
    if form == ".json":
        results = [dict(zip(columns, row, strict=True)) for row in rows]
        lines = [json.dumps({**settings, "results": results}, indent=2)]
    elif form == ".csv":
        lines = [",".join(map(str, row)) for row in [columns, *rows]]
    else:
        cells = [list(columns), *([_short(value) for value in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [", ".join(f"{name} {value}" for name, value in settings.items())]
        lines += ["  ".join(map(str.rjust, row, widths)) for row in cells]
    if output:
        write_atomically(output, "\n".join(lines) + "\n")
    else:
        print(*lines, sep="\n")


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def write_plot(
    path: Path,
    settings: Mapping[str, Any],
    across: str,
    lines: Mapping[str, tuple["Floats", "Floats"]],
    simulations: Mapping[str, tuple["Floats", "Simulation"]],
) -> None:
    """Save the picture, in the format that its name asks for."""
    from matplotlib.figure import Figure

    from mdlsym.mdl.plot import draw

    figure, picture = Figure(figsize=(9, 4), dpi=150), BytesIO()
    directions = ", ".join(f"{doa:g}°" for doa in settings["doas_deg"])
    sizes = "".join(f"{settings[name]} {name}, " for name in SIZES if name in settings)
    title = f"MDL with {sizes}{settings['model']} sources at {directions}"
    draw(figure, title, lines, simulations, across=AXES[across])
    figure.savefig(picture, format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue())
