"""From a file to sensors x snapshots."""

from pathlib import Path

from mdlsym.errors import InputError
from mdlsym.mdl.recording import arrays
from mdlsym.mdl.recording.roles import Recording, sensors_of


def read_recording(
    path: Path,
    *,
    variable: str | None = None,
    columns: str | None = None,
    rows: str | None = None,
    transpose: bool | None = None,
    iq: bool | None = None,
    is_summary: bool = False,
) -> Recording:
    """Read a file as the options of `mdlsym estimate` say. A summary is a covariance."""
    suffix = path.suffix.lower()
    is_sound = suffix == ".wav"
    in_columns = columns is not None or transpose or is_sound
    in_rows = rows is not None or transpose is False
    if in_columns and in_rows:
        raise InputError(
            "the sensors cannot be both the rows (--rows, --no-transpose) and the columns "
            "(--columns, --transpose, or the channels of a WAV file)"
        )
    if variable is not None and suffix not in (".mat", ".npz"):
        raise InputError(f"--variable is for .mat and .npz files, not {path}")
    if suffix in arrays.SUFFIXES:
        table = arrays.read_array(path, variable)
    else:
        from mdlsym.mdl.recording.text import read_table

        table = read_table(path, None if columns == "*" else columns)
    if is_sound and len(table.values) == 1:
        raise InputError(f"{path} has one channel, and counting needs two or more")
    wanted = rows if in_rows else "*" if is_sound and columns is None else columns
    orientation = True if in_columns else False if in_rows else None
    try:
        return sensors_of(table, wanted, orientation, iq, is_summary=is_summary)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
