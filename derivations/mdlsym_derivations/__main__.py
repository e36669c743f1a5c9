"""Regenerate the runtime's closed forms: ``python -m mdlsym_derivations [MODULE...]``."""

import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import mdlsym
import mdlsym_derivations
from mdlsym.codegen import module
from mdlsym.errors import InputError
from mdlsym.files import write_atomically

PREFIX = "mdlsym_derivations."


def derivations() -> list[str]:
    """Name each derivation module as ``paper.module``."""
    found = walk_packages(mdlsym_derivations.__path__, PREFIX)
    names = (entry.name.removeprefix(PREFIX) for entry in found if not entry.ispkg)
    return sorted(name for name in names if name.count(".") == 1)


def generated(wanted: Sequence[str] = ()) -> Iterator[tuple[Path, str]]:
    """Yield the path and text of the generated file of each derivation with closed forms."""
    known = derivations()
    names = [name.removeprefix(PREFIX) for name in wanted]
    for name in names:
        if name not in known:
            raise InputError(f"there is no derivation {name}; choose from {', '.join(known)}")
    for name in names or known:
        closed_forms = getattr(import_module(PREFIX + name), "closed_forms", None)
        if closed_forms is not None:
            paper, stem = name.split(".")
            banner = (
                f"Generated from {PREFIX}{name}. Do not edit.\n\n"
                f"Regenerate with ``python -m mdlsym_derivations {name}``.\n"
            )
            path = Path(mdlsym.__file__).parent / paper / "generated" / f"{stem}.py"
            yield path, module(closed_forms(), banner)
        elif names:
            raise InputError(f"{name} defines no closed_forms()")


def main(wanted: Sequence[str]) -> int:
    """Write the generated files, and return the exit code."""
    try:
        for path, text in generated(wanted):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path.with_name("__init__.py"), '"""Generated closed forms."""\n')
            write_atomically(path, text)
            print(f"wrote {path}")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
