"""`mdlsym estimate`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mdlsym.commands import sweep
from mdlsym.errors import InputError


def estimate(
    file: Annotated[
        Path, Argument(help="Sensors x snapshots, as .npy, .npz, .mat, .wav or a text table.")
    ],
    criterion: Annotated[str, Option(metavar="mdl|aic", help="The criterion.")] = "mdl",
    noise: Annotated[
        Path | None, Option(metavar="FILE", help="A recording of the noise alone, to whiten by.")
    ] = None,
    textbook: Annotated[
        bool, Option("--textbook", help="Apply the criterion to the data as they are.")
    ] = False,
    snapshots: Annotated[
        int | None,
        Option(
            "--snapshots",
            "-n",
            parser=sweep.count,
            metavar="COUNT",
            help="The file is a covariance of this many, or its eigenvalues.",
        ),
    ] = None,
    transpose: Annotated[
        bool | None, Option(help="Each row is a snapshot, or each is a sensor.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="LIST", help="The columns that are sensors: ch*,ref or 2-9.")
    ] = None,
    rows: Annotated[str | None, Option(metavar="LIST", help="The rows that are sensors.")] = None,
    iq: Annotated[
        bool | None, Option(help="Join each two channels as I and Q, or none despite their names.")
    ] = None,
    variable: Annotated[
        str | None, Option(metavar="NAME", help="Which array of a .mat or .npz file: rec.data.")
    ] = None,
    noise_variable: Annotated[
        str | None, Option(metavar="NAME", help="The same for the noise's file.")
    ] = None,
    as_json: sweep.Json = False,
    as_csv: sweep.Csv = False,
    output: sweep.Output = None,
) -> None:
    """Count the sources in recorded data, and say what that took.

    Example: mdlsym estimate recording.mat --variable X
    """
    from mdlsym import mdl
    from mdlsym.mdl.recording.reading import read_recording

    form = sweep.output_format(as_json, as_csv, output)
    noise = noise or (file if noise_variable else None)
    for source in filter(None, (file, noise)):
        if output and output.resolve() == source.resolve():
            raise InputError(f"--output would overwrite the data in {source}")
    read = partial(read_recording, columns=columns, rows=rows, transpose=transpose, iq=iq)
    data = read(file, variable=variable, is_summary=snapshots is not None)
    reference = read(noise, variable=noise_variable) if noise else None
    if (
        reference
        and reference.names != data.names
        and sorted(reference.names) == sorted(data.names)
    ):
        raise InputError(f"{noise} has the sensors in another order: name them with --columns")
    count = mdl.count_sources(
        data.matrix,
        criterion=criterion,
        noise=reference.matrix if reference else None,
        textbook=textbook,
        snapshots=snapshots,
        transpose=False if data.is_oriented else None,
    )
    notes = [*data.notes, *count.notes]
    if reference:
        notes += [f"In the noise: {note}" for note in reference.notes if note not in notes]
    settings: dict[str, object] = {"criterion": criterion}
    if form == ".json":
        details = "method", "noise", "rank", "effective_snapshots"
        settings |= {name: getattr(count, name) for name in details} | {"notes": notes}
    found = {name: [getattr(count, name)] for name in ("sensors", "snapshots", "sources")}
    sweep.write_table(settings, found, form, output)
    if form != ".json":
        from mdlsym.report.contents import visible

        for note in notes:
            print(visible(note), file=sys.stderr if form == ".csv" or output else sys.stdout)
