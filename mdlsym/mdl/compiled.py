"""The Numba settings that the simulator's loops share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Innermost loops run over this many trials at once, which LLVM turns into vector instructions.
LANES = 64

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def compiled(function: Function, *, inline: bool = False) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    dispatcher = numba.njit(forceinline=inline, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile into the caller: a call would spend longer counting references than working."""
    return compiled(function, inline=True)
