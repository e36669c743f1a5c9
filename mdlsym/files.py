"""Read and write the user's files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from charset_normalizer import from_bytes

from mdlsym.errors import InputError


def read_text(path: Path, *, limit: int = 20_000_000) -> str:
    """Decode a text file of at most ``limit`` bytes, with newlines as line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    # Some plain ASCII scores better as UTF-16, which always has zero bytes in a real document.
    encodings = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in data else ["utf_8", "cp1252"]
    text = from_bytes(data, cp_isolation=encodings, threshold=1.0).best()
    if text is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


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
