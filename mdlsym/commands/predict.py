"""`mdlsym predict`."""

import sys
import warnings
from typing import Annotated, Any

from typer import Option

from mdlsym.commands import sweep
from mdlsym.errors import InputError


def predict(
    doas: sweep.Doas,
    sensors: Annotated[
        str | None, Option("--sensors", "-L", metavar="RANGE", help=sweep.SENSORS_HELP)
    ] = None,
    snapshots: Annotated[
        str | None, Option("--snapshots", "-n", metavar="RANGE", help=sweep.SNAPSHOTS_HELP)
    ] = None,
    snr: Annotated[str | None, Option(metavar="RANGE", help=sweep.SNR_HELP)] = None,
    miss: Annotated[
        str | None,
        Option(metavar="LIST", help="Solve for the one of those three that is left out."),
    ] = None,
    powers: sweep.Powers = None,
    correlation: sweep.Correlation = 0.0,
    model: sweep.Model = "stochastic",
    method: Annotated[
        str, Option(metavar="auto|closed_form|paper", help="The default is the accurate one.")
    ] = "auto",
    as_json: sweep.Json = False,
    as_csv: sweep.Csv = False,
    output: sweep.Output = None,
    plot: sweep.Plot = None,
) -> None:
    """Predict how often MDL counts too few sources, or too many.

    Example: mdlsym predict --sensors 10 --snapshots 100 --doas -2,2 --snr -4:1:0.5
    """
    from mdlsym import mdl

    form = sweep.output_format(as_json, as_csv, output, plot)
    directions = sweep.number_list(doas, "--doas")
    covariance = sweep.source_covariance(len(directions), powers, correlation)
    given = {"sensors": sensors, "snapshots": snapshots, "snr_db": snr}
    missing = [name for name, text in given.items() if text is None]
    if len(missing) != (miss is not None):
        raise InputError(
            "give --sensors, --snapshots and either --snr or --miss. To solve for the sensors or "
            "the snapshots, give both --snr and --miss, and leave that one out"
        )
    solved = missing[0] if missing else None
    points = sweep.grid({**given, "miss": miss})
    settings: dict[str, Any] = sweep.fixed_sizes(points)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", mdl.RangeWarning)
        if solved:
            points[solved] = getattr(mdl, f"required_{solved}")(
                **points, doas_deg=directions, source_cov=covariance, model=model, method=method
            )
        case: dict[str, Any] = {"model": model, **{name: points[name] for name in sweep.SIZES}}
        eigenvalues = mdl.signal_eigenvalues(
            points["sensors"], directions, points["snr_db"], source_cov=covariance
        )
        misses = mdl.miss_probability(eigenvalues, method=method, **case)
        false_alarms = mdl.false_alarm_probability(eigenvalues, **case)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"warning: {message}", file=sys.stderr)

    columns = {name: points[name] for name in given if name not in settings}
    settings |= {"model": model, "doas_deg": directions, "method": method}
    settings |= sweep.source_settings(powers, correlation)
    sweep.write_table(
        settings, columns | {"miss": misses, "false_alarm": false_alarms}, form, output
    )
    if plot:
        across, curves = sweep.curves(points, solved)
        lines = {
            f"{name}{label}": (points[across][rows], values[rows])
            for name, values in (("miss", misses), ("false alarm", false_alarms))
            for label, rows in curves.items()
            if name == "miss" or values[rows].any()
        }
        sweep.write_plot(plot, settings, across, lines, {})
