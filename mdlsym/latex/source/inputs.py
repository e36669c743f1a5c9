"""The files of a document, in a folder or an archive. An archive is never unpacked to disk."""

import gzip
import posixpath
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from mdlsym.errors import InputError
from mdlsym.files import decode, read_bytes
from mdlsym.latex.source.pieces import MARKS

MAX_SIZE = 10_000_000
MAX_TEXT = 50_000_000
MAX_ARCHIVE = 200_000_000
MAX_MEMBERS = 20_000

LATEX = (".tex", ".ltx", ".latex")
MARKDOWN = (".md", ".markdown", ".rmd", ".qmd", ".mdx", ".myst")
_MAIN = re.compile(
    r"^[^%\n]{0,200}\\document(?:class|style)\b(?![^{]{0,200}\{(?:subfiles|standalone)\})",
    re.MULTILINE,
)
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/)")
Member = TypeVar("Member")


class Files:
    """The files below one root. Names are relative to ``base``, the main file's folder."""

    def __init__(self, root: Path, members: dict[str, Callable[[], bytes]] | None = None) -> None:
        self.root, self.members = root, members
        self.base = ""
        self.paths = {} if members is None else {str(root): None}
        """The files on disk that were read."""
        self.size = 0

    def inside(self, name: str) -> str | None:
        """Return a file's name from the root, or None if it would lie outside."""
        whole = posixpath.normpath(posixpath.join(self.base, name))
        if whole.startswith(("/", "../")) or "\0" in whole or len(whole) > 1000:
            return None
        if self.members is None:  # a link may lead out of the folder
            target = Path(posixpath.realpath(self.root / whole))
            return whole if target.is_relative_to(self.root.resolve()) else None
        return whole

    def find(self, *names: str) -> str | None:
        """Return the first that is there. Overleaf looks from the root, so that is tried too."""
        up = "../" * len(Path(self.base).parts)
        for name in (*names, *(up + name for name in names if up)):
            whole = self.inside(name)
            if whole and (whole in (self.members or ()) or self._is_on_disk(whole)):
                return posixpath.relpath("/" + whole, "/" + self.base)
        return None

    def _is_on_disk(self, name: str) -> bool:
        return self.members is None and posixpath.isfile(self.root / name)

    def text(self, name: str, limit: int = MAX_SIZE) -> str:
        whole = posixpath.normpath(posixpath.join(self.base, name))
        if self.members is None:
            self.paths[str(self.root / whole)] = None
            data = read_bytes(self.root / whole, limit=limit)
        else:
            with _unpacking(self.root):
                data = self.members[whole]()
        self.size += len(data)
        if len(data) > limit:
            raise InputError(f"{name} is larger than the limit of {limit:,} bytes")
        if self.size > MAX_TEXT:
            raise InputError(f"{self.root} holds more than the limit of {MAX_TEXT:,} bytes of text")
        return MARKS.sub("", decode(data, name))

    def main(self) -> str:
        """Find the one LaTeX document, or else the one notebook or Markdown file."""
        walk = (path.relative_to(self.root).as_posix() for path in self.root.rglob("*"))
        listed = list(islice(walk if self.members is None else self.members, MAX_MEMBERS + 1))
        _require_few(self.root, len(listed))
        names = sorted(name for name in listed if not _HIDDEN.search(name) and self.find(name))
        latex = [name for name in names if name.lower().endswith(LATEX)]
        found = [name for name in latex if _MAIN.search(self.text(name))] or latex
        found = found or [name for name in names if name.lower().endswith((*MARKDOWN, ".ipynb"))]
        self.size = 0
        if len(found) > 1:
            shown = ", ".join(found[:10]) + (", ..." if found[10:] else "")
            raise InputError(f"{self.root} holds several documents; name one with --main: {shown}")
        if not found:
            raise InputError(f"{self.root} holds no LaTeX file, Markdown file or notebook")
        return found[0]


def open_document(path: Path, main: str | None = None) -> tuple[Files, str]:
    """Return the files that a path stands for, and the name of the main one."""
    if path.is_dir():
        files = Files(path)
    else:
        data = read_bytes(path, limit=MAX_ARCHIVE)
        if data.startswith(b"%PDF") or path.suffix.lower() == ".pdf":
            raise InputError(
                f"{path} is a PDF, which does not say what its formulas mean; give the LaTeX "
                "source (arXiv offers it as 'TeX Source'), or the Markdown that a converter makes"
            )
        if path.suffix.lower() in (".doc", ".docx", ".odt", ".dvi", ".ps"):
            raise InputError(f"{path} is not LaTeX or Markdown; give the document's source")
        with _unpacking(path):
            members = _members(path, data)
        if members is None:
            if main:
                raise InputError(f"--main goes with a folder or an archive, and {path} is neither")
            return Files(path.parent), path.name
        files = Files(path, members)
    name = files.find(main) if main else files.main()
    if name is None:
        raise InputError(f"{path} holds no file {main}")
    files.base, name = posixpath.split(name)
    return files, name


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        *(BadZipFile, tarfile.TarError, zlib.error, OSError, EOFError),
        *(ValueError, OverflowError, RuntimeError),  # as for a name, a size or a password
    ) as error:
        raise InputError(f"cannot unpack {path}: {error}") from None


def _require_few(path: Path, count: int, size: int = 0) -> None:
    if count > MAX_MEMBERS:
        raise InputError(f"{path} holds more than the limit of {MAX_MEMBERS:,} files")
    if size > MAX_ARCHIVE:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_ARCHIVE:,} bytes")


def _members(path: Path, data: bytes) -> dict[str, Callable[[], bytes]] | None:
    """List an archive's files, or return None for other data. arXiv's have no telling suffix."""
    if data.startswith(b"PK\3\4") or path.suffix.lower() == ".zip":
        _require_few(path, data.count(b"PK\1\2"))
        zipped = ZipFile(BytesIO(data))
        infos = [info for info in zipped.infolist() if not info.is_dir()]
        _require_few(path, len(infos), sum(info.file_size for info in infos))
        if any(info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for info in infos):
            raise InputError(f"{path} is packed by a method other than zip's usual Deflate")
        return {_name(info.filename): partial(_head, zipped.open, info) for info in infos}
    is_gzipped = data.startswith(b"\x1f\x8b")
    if is_gzipped:
        data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_ARCHIVE + 1)
        _require_few(path, 1, len(data))
    if data[257:262] == b"ustar":
        tar = tarfile.TarFile(fileobj=BytesIO(data))
        entries = list(islice(tar, MAX_MEMBERS + 1))
        _require_few(path, len(entries))
        return {_name(e.name): partial(_head, tar.extractfile, e) for e in entries if e.isfile()}
    name = re.sub(r"(?i)\.gz$", "", path.name)
    name += "" if name.lower().endswith((*LATEX, *MARKDOWN, ".ipynb")) else ".tex"
    return {name: lambda: data} if is_gzipped else None


def _name(member: str) -> str:
    return posixpath.normpath(member.replace("\\", "/")).encode(errors="replace").decode()


def _head(opened: Callable[[Member], IO[bytes] | None], member: Member) -> bytes:
    file = opened(member)
    return file.read(MAX_TEXT + 1) if file else b""
