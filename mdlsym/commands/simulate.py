"""`mdlsym simulate`."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from mdlsym.commands import sweep


def simulate(
    sensors: Annotated[str, Option("--sensors", "-L", metavar="RANGE", help=sweep.SENSORS_HELP)],
    snapshots: Annotated[
        str, Option("--snapshots", "-n", metavar="RANGE", help=sweep.SNAPSHOTS_HELP)
    ],
    doas: sweep.Doas,
    snr: Annotated[str, Option(metavar="RANGE", help=sweep.SNR_HELP)],
    trials: Annotated[float, Option(metavar="COUNT", help="Trials a point, as 1e6.")] = 100_000,
    powers: sweep.Powers = None,
    correlation: sweep.Correlation = 0.0,
    model: sweep.Model = "stochastic",
    seed: Annotated[int, Option(help="Fixes the counts, whatever the workers.")] = 0,
    workers: Annotated[int | None, Option(help="Threads; by default one a processor.")] = None,
    as_json: sweep.Json = False,
    as_csv: sweep.Csv = False,
    output: sweep.Output = None,
    plot: sweep.Plot = None,
) -> None:
    """Count MDL's misses and false alarms in simulated trials, with 95% intervals.

    Example: mdlsym simulate --sensors 10 --snapshots 100 --doas -2,2 --snr -4:1 --trials 1e6
    """
    from mdlsym import mdl
    from mdlsym.arguments import integer

    form = sweep.output_format(as_json, as_csv, output, plot)
    directions = sweep.number_list(doas, "--doas")
    points = sweep.grid({"sensors": sensors, "snapshots": snapshots, "snr_db": snr})
    covariance = sweep.source_covariance(len(directions), powers, correlation)
    eigenvalues = mdl.signal_eigenvalues(
        points["sensors"], directions, points["snr_db"], source_cov=covariance
    )
    case: dict[str, Any] = {"model": model, **{name: points[name] for name in sweep.SIZES}}
    count = integer(trials, "--trials")
    run = mdl.simulate(eigenvalues, trials=count, seed=seed, workers=workers, **case)

    settings = sweep.fixed_sizes(points)
    columns = {name: values for name, values in points.items() if name not in settings}
    settings |= {"model": model, "doas_deg": directions, "trials": count, "seed": seed}
    settings |= sweep.source_settings(powers, correlation)
    for name, rate, (low, high) in (
        ("miss", run.miss_rate, run.miss_interval()),
        ("false_alarm", run.false_alarm_rate, run.false_alarm_interval()),
    ):
        columns |= {name: rate, f"{name}_low": low, f"{name}_high": high}
    sweep.write_table(settings, columns, form, output)
    if plot:
        across, curves = sweep.curves(points)
        lines, misses = {}, {}
        for label, rows in curves.items():
            part = replace(run, misses=run.misses[rows], false_alarms=run.false_alarms[rows])
            along = points[across][rows]
            misses[f"misses in {count:,} trials{label or ', with 95% intervals'}"] = along, part
            if part.false_alarms.any():
                lines[f"simulated false alarms{label}"] = along, part.false_alarm_rate
        sweep.write_plot(plot, settings, across, lines, misses)
