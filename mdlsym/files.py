"""Read and write the user's files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mdlsym.errors import InputError


def read_bytes(path: Path, *, limit: int) -> bytes:
    """Read a file of at most ``limit`` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def decode(data: bytes, name: str) -> str:
    """Decode by a byte-order mark, else as UTF-8, else as Windows-1252. Lines end in newlines."""
    from bs4.dammit import UnicodeDammit

    if not data:  # the library would log that it found no text
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{name} is not text, or is UTF-16 without a byte-order mark")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, *, limit: int = 20_000_000) -> str:
    """Read and decode a text file of at most ``limit`` bytes."""
    return decode(read_bytes(path, limit=limit), str(path))


def write_atomically(path: Path, data: str | bytes) -> None:
    """Replace a file in one step, so that a failed run leaves the old one whole."""
    target = path.resolve()
    try:
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(data.encode() if isinstance(data, str) else data)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
