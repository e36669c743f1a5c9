"""`mdlsym predict`."""

import sys
import warnings
from typing import Annotated, Any

from typer import Option

from mdlsym.commands import sweep
from mdlsym.errors import InputError


def predict(
    sensors: sweep.Sensors,
    snapshots: sweep.Snapshots,
    doas: sweep.Doas,
    snr: Annotated[str | None, Option(metavar="RANGE", help=sweep.SNR_HELP)] = None,
    miss: Annotated[
        str | None, Option(metavar="LIST", help="Instead, find the SNR for these probabilities.")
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
    import numpy as np

    from mdlsym import mdl

    form = sweep.output_format(as_json, as_csv, output, plot)
    directions = sweep.number_list(doas, "--doas")
    covariance = sweep.source_covariance(len(directions), powers, correlation)
    case: dict[str, Any] = {"sensors": sensors, "snapshots": snapshots, "model": model}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", mdl.RangeWarning)
        if snr is not None and miss is None:
            snr_db = np.array(sweep.number_list(snr, "--snr"))
        elif miss is not None and snr is None:
            targets = sweep.number_list(miss, "--miss")
            snr_db = mdl.required_snr_db(
                targets, doas_deg=directions, source_cov=covariance, method=method, **case
            )
        else:
            raise InputError("give either --snr, for the probabilities, or --miss, for the SNR")
        eigenvalues = mdl.signal_eigenvalues(sensors, directions, snr_db, source_cov=covariance)
        misses = mdl.miss_probability(eigenvalues, method=method, **case)
        false_alarms = mdl.false_alarm_probability(eigenvalues, **case)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"warning: {message}", file=sys.stderr)

    settings = {**case, "doas_deg": directions, "method": method}
    settings |= sweep.source_settings(powers, correlation)
    columns = {"snr_db": snr_db, "miss": misses, "false_alarm": false_alarms}
    sweep.write_table(settings, columns, form, output)
    if plot:
        curves = {"miss": (snr_db, misses)}
        if false_alarms.any():
            curves["false alarm"] = snr_db, false_alarms
        sweep.write_plot(plot, settings, curves, {})
