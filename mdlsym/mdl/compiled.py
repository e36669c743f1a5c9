"""The one Numba setting that the simulator's loops share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Innermost loops run over this many trials at once, which LLVM turns into vector instructions.
LANES = 64


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
    return cast(Function, jit(function))
