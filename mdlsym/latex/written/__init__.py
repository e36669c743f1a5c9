"""Read a document's mathematics as it is written, with nothing declared.

The tree has no shapes, and keeps every name. A name with indices or arguments is an ``apply``
whose value has an ``@`` for each index: ``c_i(n)`` is ``apply["c_@"](i, n)``. What the grammar
refuses becomes an ``atom``, and a sum or integral with no usable range a ``functional``.
"""

from mdlsym.latex.written.clauses import Clause, Side, read_clauses, read_side
from mdlsym.latex.written.habits import Habits, habits_of

__all__ = ["Clause", "Habits", "Side", "habits_of", "read_clauses", "read_side"]
