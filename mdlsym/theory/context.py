"""The declarations and definitions in force at a place in a document."""

from collections.abc import Callable, Iterable, Sequence, Set
from functools import lru_cache

from mdlsym.formula.scope import Scope
from mdlsym.latex.declarations.scopes import declare
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.grammar.cursor import texts

Key = tuple[str, bool]


class Context:
    """Statements by the symbol that they speak of. The text's own keep bold and light apart."""

    def __init__(self) -> None:
        self.user: dict[str, list[Statement]] = {}
        self.text: dict[Key, list[Statement]] = {}
        self.beside: dict[Key, list[Statement]] = {}
        """What the text says of a symbol that the user has declared."""
        self.bounds: dict[str, list[Statement]] = {}
        """The user's constraints by each name that they use; limits are under ''."""
        self.recent: set[Statement] = set()
        """What was said since the last formula: such statements add to each other."""
        self.scope: Callable[[tuple[Statement, ...]], Scope] = lru_cache(256)(declare)

    def add(self, said: Iterable[Statement]) -> None:
        """Declare symbols anew. A mere bound or property keeps the symbol's set."""
        for statement in said:
            self.recent.add(statement)
            if statement.origin == "user" and statement.kind in (
                "constraint",
                "limit",
                "convention",
            ):
                stems = {name.stem for name in statement.names if name.lower}
                stems |= {stem.capitalize() for stem in stems}
                for used in statement.uses if statement.kind == "constraint" else [""]:
                    used += "_" * (used in stems)  # it bears on the stem only if that is an array
                    self.bounds.setdefault(used, []).append(statement)
            for name, subject in zip(statement.names, statement.subjects, strict=True):
                if statement.origin == "user":
                    slot = self.user.setdefault(subject, [])
                    for bold in (False, True):
                        self.beside[subject, bold] = self.text.pop((subject, bold), [])
                elif subject not in self.user:
                    slot = self.text.setdefault((subject, name.bold), [])
                else:
                    slot = self.beside.setdefault((subject, name.bold), [])
                slot[:] = [old for old in slot if self.survives(old, statement)] + [statement]

    def holds(self, statement: Statement) -> bool:
        is_kept = (statement in self.user[subject] for subject in statement.subjects)
        return statement.kind == "convention" or any(is_kept)

    def survives(self, old: Statement, new: Statement) -> bool:
        if "definition" in (old.kind, new.kind) and "user" not in (old.origin, new.origin):
            return False
        if old in self.recent:
            return (
                old.origin == "user" or old.kind != new.kind or old.kind in ("constraint", "words")
            )
        if "limit" in (old.kind, new.kind):
            return old.kind != new.kind
        if new.kind == "member" and old.origin == "text" and old.kind != "member":
            return False
        marks = texts(old.rest)
        lasting = "^" in marks or (marks[:1] in (["Z"], ["N"]) and new.kind != "law")
        return old.kind == "member" and new.kind in ("constraint", "words", "law") and lasting

    def forget(self, keep: Callable[[Statement], bool]) -> None:
        """Drop what the text said, at a heading."""
        self.text, self.beside = (
            {key: kept for key, old in said.items() if (kept := [*filter(keep, old)])}
            for said in (self.text, self.beside)
        )

    def copy(self) -> "Context":
        other = Context()
        other.text = {key: list(said) for key, said in self.text.items()}
        return other

    def shapes_of(self, statement: Statement) -> list[Statement]:
        """Return the sets that the text has given to this statement's subject."""
        pairs = zip(statement.subjects, statement.names, strict=True)
        said = (old for subject, name in pairs for old in self.text.get((subject, name.bold), ()))
        return [old for old in said if old.kind == "member"]

    def about(self, spelled: set[str], written: Set[Key] = frozenset()) -> tuple[Statement, ...]:
        """Collect what bears on these names, and on the names that it uses in turn.

        What the text says is found by how a name is ``written``. Without that, it is left out.
        """
        found: dict[Statement, None] = {}
        names, keys = {*spelled, ""}, set(written)
        pending = True
        while pending:
            fresh: Sequence[Statement] = [
                *(s for name in sorted(names & self.user.keys()) for s in self.user[name]),
                *(
                    s
                    for name in sorted(names | {n + "_" for n in names & self.user.keys()})
                    for s in self.bounds.get(name, ())
                    if self.holds(s)
                ),
                *(s for key in sorted(keys & self.text.keys()) if written for s in self.text[key]),
            ]
            fresh = [statement for statement in fresh if statement not in found]
            for statement in fresh:
                found[statement] = None
                names |= statement.uses
                keys |= statement.keys
            pending = bool(fresh)
        return tuple(found)
