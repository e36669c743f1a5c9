"""Read a matrix from a NumPy, MATLAB or WAV file."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mdlsym.errors import InputError
from mdlsym.mdl.counting.sample import Matrix
from mdlsym.mdl.recording.table import Table, listing, unnamed

SUFFIXES = (".npy", ".npz", ".mat", ".wav")


def read_array(path: Path, variable: str | None) -> Table:
    """The named array, or else the only matrix, or else the only vector, which becomes a row."""
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            arrays = dict(_members(_content(path), ""))
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB 7.3 file: save it again with -v7") from None
    except Exception as error:  # the readers raise many kinds on a damaged file
        cause = getattr(error, "strerror", None) or f"not a sound {path.suffix} file of numbers"
        raise InputError(f"cannot read {path}: {cause}") from None
    if not arrays:
        raise InputError(f"{path} holds no array of numbers")
    rank = max(value.ndim for value in arrays.values())
    likely = [name for name, value in arrays.items() if value.ndim >= min(rank, 2)]
    name = likely[0] if variable is None and len(likely) == 1 else variable
    if name not in arrays:
        choices = listing([f"{name} {value.shape}" for name, value in arrays.items()], 40)
        raise InputError(f"choose one of the arrays in {path} with --variable: {choices}")
    if arrays[name].ndim > 2 or arrays[name].size == 0:
        raise InputError(f"{path} holds an array of shape {arrays[name].shape}, not a matrix")
    notes = [f"Read the array {name}."] if len(arrays) > 1 else []
    if any("EOF" in str(warning.message) for warning in caught):
        notes.append("The file ends before its header says. Read what is there.")
    return unnamed(np.atleast_2d(arrays[name]), tuple(notes))


def _content(path: Path) -> dict[str, object]:
    from scipy.io import loadmat, wavfile

    with path.open("rb") as file:
        if path.suffix.lower() == ".mat":
            # The stubs omit open files.
            return dict(loadmat(file, simplify_cells=True))  # type: ignore[arg-type]
        if path.suffix.lower() == ".wav":
            return {path.stem: wavfile.read(file)[1]}
        content = np.load(file, allow_pickle=False)
        return {path.stem: content} if isinstance(content, np.ndarray) else dict(content)


def _members(value: object, name: str) -> Iterator[tuple[str, Matrix]]:
    """The arrays of numbers within structs and cells, under names such as ``rec.trial{2}``."""
    if isinstance(value, dict):
        for key, member in value.items():
            if not key.startswith("__"):
                yield from _members(member, f"{name}.{key}" if name else key)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "iufc":
        yield name, np.squeeze(value)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        members = value if isinstance(value, list) else value.ravel(order="F")
        for place, member in enumerate(members, 1):
            index = f"({place})" if isinstance(member, dict) else f"{{{place}}}"
            yield from _members(member, name + index)
