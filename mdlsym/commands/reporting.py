"""What `audit` and `check` share: their options, their progress bar and their files."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

from typer import Option

from mdlsym.errors import InputError

Json = Annotated[bool, Option("--json", help="Print the verdicts as JSON, and nothing else.")]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Also write a report: one page that works offline.")
]


def require_writable(path: Path, others: Iterable[Path | None] = ()) -> None:
    """Refuse a destination that would fail only after the work, or replace one of ``others``."""
    try:
        for other in filter(None, others):
            exist = path.exists() and other.exists()
            if path.samefile(other) if exist else path.resolve() == other.resolve():
                raise InputError(f"cannot write {path}: that would overwrite {other}")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        if path.suffix.lower() in (".tex", ".sty"):
            raise InputError(f"cannot write {path}: that is the name of a LaTeX source")
        TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def tell(message: str) -> None:
    """Print a line on standard error."""
    from mdlsym.report.terminal import Screen, sentence

    Screen(stderr=True).show([sentence(message)])


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[], object]]:
    """Show progress on standard error: a bar on a terminal, and else a line now and then."""
    from rich import progress as bars
    from rich.console import Console

    columns = doing, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    console = Console(stderr=True)
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_interactive
    ) as bar:
        task, told = bar.add_task(doing, total=total), 0.0

        def advance() -> None:
            nonlocal told
            bar.advance(task)
            state = bar.tasks[task]
            if bar.disable and state.elapsed and state.elapsed > told + 5:
                told = state.elapsed
                print(f"{doing} {state.completed:.0f}/{total}", file=sys.stderr)

        yield advance
