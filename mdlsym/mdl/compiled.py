"""The Numba settings that the simulator's loops share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Innermost loops run over this many trials at once, which LLVM turns into vector instructions.
LANES = 64

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile into the caller: a call would spend longer counting references than working."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))
