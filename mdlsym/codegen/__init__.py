"""Generate numeric code that is accurate over a formula's whole declared domain."""

from mdlsym.codegen.generator import (
    ClosedForm,
    Emitted,
    compile_function,
    emit,
    generate,
    module,
    printer_for,
)

__all__ = ["ClosedForm", "Emitted", "compile_function", "emit", "generate", "module", "printer_for"]
