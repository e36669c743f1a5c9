"""Generate numeric code that is accurate over a formula's whole declared domain."""

from mdlsym.codegen.generator import (
    ClosedForm,
    Emitted,
    compile_function,
    emit,
    module,
    printer_for,
)
from mdlsym.codegen.problem import pose

__all__ = ["ClosedForm", "Emitted", "compile_function", "emit", "module", "pose", "printer_for"]
