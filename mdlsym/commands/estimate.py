"""`mdlsym estimate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mdlsym.commands import sweep
from mdlsym.errors import InputError


def estimate(
    file: Annotated[Path, Argument(help="Sensors x snapshots, as .npy, .npz, .mat or CSV.")],
    criterion: Annotated[str, Option(metavar="mdl|aic", help="The criterion.")] = "mdl",
    transpose: Annotated[bool, Option("--transpose", help="Each row is a snapshot.")] = False,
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
    variable: Annotated[
        str | None, Option(metavar="NAME", help="Which array of a .mat or .npz file.")
    ] = None,
    as_json: sweep.Json = False,
    as_csv: sweep.Csv = False,
    output: sweep.Output = None,
) -> None:
    """Count the sources in recorded data.

    Example: mdlsym estimate recording.mat --variable X
    """
    import numpy as np

    from mdlsym import mdl
    from mdlsym.mdl.recording import read_matrix

    form = sweep.output_format(as_json, as_csv, output)
    if output and output.resolve() == file.resolve():
        raise InputError(f"--output would overwrite the data in {file}")
    matrix = read_matrix(file, variable)
    matrix = matrix.T if transpose else matrix
    rows, columns = matrix.shape
    hermitian = (
        rows == columns and np.abs(matrix - matrix.conj().T).max() < 1e-4 * np.abs(matrix).max()
    )
    summarised = hermitian or 1 in matrix.shape
    if snapshots is None:
        if summarised:
            raise InputError(f"{file} looks like a covariance or its eigenvalues: give --snapshots")
        if rows > columns:
            raise InputError(
                f"{file} gives {rows} sensors and only {columns} snapshots, so its covariance is "
                f"singular. To swap the two, {'drop' if transpose else 'add'} --transpose"
            )
        sensors, snapshots = rows, columns
        sources = mdl.estimate_sources_from_data(matrix, criterion=criterion)
    elif summarised:
        eigenvalues = np.linalg.eigvalsh(matrix) if hermitian else matrix.ravel()
        sensors = len(eigenvalues)
        sources = mdl.estimate_sources(eigenvalues, snapshots=snapshots, criterion=criterion)
    else:
        raise InputError(
            f"--snapshots is for a covariance or its eigenvalues, but {file} holds a {rows} x "
            f"{columns} matrix that is not Hermitian"
        )
    found = {"sensors": [sensors], "snapshots": [snapshots], "sources": [int(sources)]}
    sweep.write_table({"criterion": criterion}, found, form, output)
