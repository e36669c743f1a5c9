"""`mdlsym simulate`."""

from typing import Annotated, Any

from typer import Option

from mdlsym.commands import sweep


def simulate(
    sensors: sweep.Sensors,
    snapshots: sweep.Snapshots,
    doas: sweep.Doas,
    snr: Annotated[str, Option(metavar="RANGE", help=sweep.SNR_HELP)],
    trials: Annotated[float, Option(metavar="COUNT", help="Trials at each SNR, as 1e6.")] = 100_000,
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
    import numpy as np

    from mdlsym import mdl
    from mdlsym.arguments import integer

    form = sweep.output_format(as_json, as_csv, output, plot)
    directions, snr_db = sweep.number_list(doas, "--doas"), sweep.number_list(snr, "--snr")
    covariance = sweep.source_covariance(len(directions), powers, correlation)
    eigenvalues = mdl.signal_eigenvalues(sensors, directions, snr_db, source_cov=covariance)
    case: dict[str, Any] = {"sensors": sensors, "snapshots": snapshots, "model": model}
    count = integer(trials, "--trials")
    run = mdl.simulate(eigenvalues, trials=count, seed=seed, workers=workers, **case)

    settings = {**case, "doas_deg": directions, "trials": count, "seed": seed}
    settings |= sweep.source_settings(powers, correlation)
    columns = {"snr_db": np.array(snr_db)}
    for name, rate, (low, high) in (
        ("miss", run.miss_rate, run.miss_interval()),
        ("false_alarm", run.false_alarm_rate, run.false_alarm_interval()),
    ):
        columns |= {name: rate, f"{name}_low": low, f"{name}_high": high}
    sweep.write_table(settings, columns, form, output)
    if plot:
        grid = columns["snr_db"]
        curves = {"simulated false alarms": (grid, run.false_alarm_rate)}
        misses = {f"misses in {count:,} trials, with 95% intervals": (grid, run)}
        sweep.write_plot(plot, settings, curves if run.false_alarms.any() else {}, misses)
