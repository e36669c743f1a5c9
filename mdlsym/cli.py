"""The command line: which commands there are, and how errors become exit codes."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Annotated, NoReturn, cast

import typer

from mdlsym import __version__
from mdlsym.commands import audit, check, derive, emit, estimate, predict, simulate
from mdlsym.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    audit.audit,
    check.check,
    derive.derive,
    emit.emit,
    predict.predict,
    simulate.simulate,
    estimate.estimate,
):
    # A formula may start with a minus sign, and is then no option.
    takes_a_formula = command in (derive.derive, emit.emit)
    app.command(context_settings={"ignore_unknown_options": takes_a_formula})(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mdlsym {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check derivations, audit a paper's equations and generate closed-form code."""


class _Stream(io.TextIOWrapper):
    """Standard output or error in UTF-8. Once it fails, it discards what it is given.

    Typer and Rich would turn some failures into exit code 1, which reports a finding. So a failure
    is only recorded here, and `main` reports it.
    """

    failure: OSError | None = None

    def __init__(self, stream: io.TextIOWrapper | None) -> None:
        # Python gives None for a closed stream. Writing to a read-only one fails as that should.
        stream = stream or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8")
        prompt = stream.line_buffering or stream.write_through
        super().__init__(stream.buffer, "utf-8", "backslashreplace", line_buffering=prompt)
        self._original = stream

    def close(self) -> None:
        """Leave the buffer open, since it belongs to the original stream."""
        self.flush()

    def write(self, text: str) -> int:
        with self._recording_failure():
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with self._recording_failure():
            super().flush()

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())


def main() -> None:
    """Run a command. Bad input exits with 2, and so does output that cannot be written."""
    output, errors = (_Stream(cast(io.TextIOWrapper, old)) for old in (sys.stdout, sys.stderr))
    with output, errors, redirect_stdout(output), redirect_stderr(errors):
        _run(output)


def _run(output: _Stream) -> None:
    try:
        app()
    except InputError as error:
        _fail(str(error))
    except SystemExit:
        output.flush()
        if isinstance(output.failure, BrokenPipeError):
            sys.exit(141)  # the reader has seen enough: what a shell reports for SIGPIPE
        if output.failure:
            _fail(f"cannot write to standard output: {output.failure.strerror}")
        raise


def _fail(message: str) -> NoReturn:
    from mdlsym.report.contents import visible

    print(f"error: {visible(message)}", file=sys.stderr)
    sys.exit(2)
