"""Turn the passages of a display into chains, and a chain into what it gives to later ones."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from mdlsym.errors import ReadError
from mdlsym.formula.tree import Node, operation
from mdlsym.latex.declarations import remarks
from mdlsym.latex.declarations.statements import Statement, statement_of
from mdlsym.latex.grammar.names import spellings
from mdlsym.latex.grammar.tokens import Refusal, Token, tokenize
from mdlsym.latex.prose import Cue, sentences
from mdlsym.latex.source import Source, Text
from mdlsym.latex.source.macros import expand_formula
from mdlsym.latex.source.rows import flattened
from mdlsym.latex.written import Clause, Habits, read_clauses
from mdlsym.latex.written.clauses import SIGNS
from mdlsym.theory.chains import Chain, Entry
from mdlsym.theory.loose import loose_premises
from mdlsym.theory.names import free_set, is_name, size
from mdlsym.theory.premises import Origin, Premise, premises_of

_CONSTRAINS = re.compile(r"s\.\s*t\.|subject\W+to|such\W+that")
EQUALITIES = ("eq", "define", "defined")
ORDERS = ("lt", "le", "gt", "ge", "ne")


def all_tokens(source: Source) -> Iterator[list[Token]]:
    for event in source.events:
        if isinstance(event, Text):
            found = [f for sentence in sentences(event.text) for f in sentence.formulas]
        else:
            found = [passage.source for passage in event if not passage.fault]
        for latex in found:
            with suppress(Refusal):
                yield tokenize(latex)


def read(
    entries: list[Entry], start: int, habits: Habits, cue: Cue
) -> tuple[list[Chain], list[Entry]]:
    """Read the entries of one display, which will stand at this position and after it."""
    chains: list[Chain] = []
    bounds: list[Node] = []
    parts: list[remarks.Display | None] = []
    cases: dict[int, frozenset[Node]] = {}
    done = []
    for position, entry in enumerate(entries, start):
        if entry.restated:
            source = expand_formula(entry.restated)
            entry = replace(
                entry, passage=replace(entry.passage, source=source, macros=[], fault="")
            )
        clauses, part, fault = _clauses(entry, habits)
        done.append(entry := replace(entry, fault=fault))
        parts.append(part)
        remarked = (c for c in clauses[1:] if c.is_remark or _is_bound(c))
        cases[position] = frozenset(r for c in remarked for r in _relations(c, (*ORDERS, "eq")))
        for k, clause in enumerate(clauses):
            homes, is_unsure = (position,) * len(clause.sides), entry.passage.unsure
            if k and _is_bound(clause):
                bounds += _relations(clause, ORDERS)
            elif clause.continues and chains and not done[-1 - (k == 0)].fault:
                chains[-1] = _extended(chains[-1], clause, homes, entry)
            else:
                signs = clause.signs[clause.continues :]
                chain = Chain(clause.sides, signs, homes, {position: entry}, 0, cue)
                leads = k + 1 < len(clauses) and clauses[k + 1].is_implied
                is_given = clause.is_remark or (k and _is_a_case(clause, clauses[0]))
                is_constraint = _CONSTRAINS.search(entry.passage.source) is not None
                own = replace(cue, poses=True) if leads or is_given or is_constraint else cue
                own = replace(own, poses=leads, follows=True) if clause.is_implied else own
                chains.append(
                    replace(
                        chain,
                        cue=own,
                        is_implied=clause.is_implied,
                        is_unsure=is_unsure or clause.has_words,
                        is_remark=bool(is_given or leads),
                    )
                )
    shared = _shared(parts)
    chains = [replace(c, case=cases[c.homes[-1]], is_complex=habits.is_complex) for c in chains]
    return [
        replace(c, display=shared, bounds=tuple(b for b in bounds if not c.excludes([b])))
        for c in chains
    ], done


def _clauses(entry: Entry, habits: Habits) -> tuple[list[Clause], remarks.Display | None, str]:
    passage = entry.passage
    if passage.fault:
        return [], None, passage.fault
    try:
        tokens = flattened(tokenize(passage.source))
        clauses = read_clauses(tokens, habits)
    except Refusal as refusal:
        return [], None, str(refusal.placed(passage.source))
    fault = "" if clauses else "there is no formula"
    with suppress(ReadError):
        return clauses, remarks.part(tokens), fault
    return clauses, None, fault


def _shared(parts: list[remarks.Display | None]) -> remarks.Display | None:
    """A remark on any step of a chain holds for all."""
    found = [part for part in parts if part]
    if len(found) < len(parts):
        return None
    return replace(
        found[0],
        remarks=[remark for part in found for remark in part.remarks],
        limit=next((part.limit for part in found if part.limit), None),
        universal=any(part.universal for part in found),
    )


def _extended(chain: Chain, clause: Clause, homes: tuple[int, ...], entry: Entry) -> Chain:
    return replace(
        chain,
        sides=chain.sides + clause.sides,
        signs=chain.signs + clause.signs,
        homes=chain.homes + homes,
        entries={**chain.entries, homes[0]: entry},
        is_unsure=chain.is_unsure or clause.has_words or entry.passage.unsure,
    )


def _is_bound(clause: Clause) -> bool:
    """Tell a side remark such as x > 0, or n -> oo, from a second claim."""
    ops = {SIGNS[sign.text] for sign in clause.signs}
    is_small = any(is_name(side.tree) for side in clause.sides) or clause.is_remark
    return not clause.is_implied and is_small and ops <= {*ORDERS, "in", "tends", "versus"}


def _is_a_case(clause: Clause, first: Clause) -> bool:
    """Tell a remark such as n = 1, which gives a number to a symbol of the formula before it."""
    left, *others = (side.tree for side in clause.sides)
    used = free_set(*(side.tree for side in first.sides[1:]))
    return is_name(left) and left.name in used and len(others) == 1 and not free_set(*others)


def _relations(clause: Clause, wanted: tuple[str, ...]) -> Iterator[Node]:
    for sign, left, right in zip(clause.signs, clause.sides, clause.sides[1:], strict=False):
        if (op := SIGNS[sign.text]) in wanted:
            yield Node(operation(op), (left.tree, right.tree))


def is_a_value(chain: Chain) -> bool:
    """Tell an equation that gives a number to a name, as an example or a special case does."""
    return is_name(chain.trees[0]) and not free_set(chain.trees[-1])


def citation(chain: Chain) -> str:
    return cited(chain.entries[chain.homes[-1]].label)


def cited(label: str) -> str:
    return label if label.startswith("line") else f"({label})"


def premises(chain: Chain, source: str) -> list[Premise]:
    is_assumed = chain.role == "assumption" or (chain.cue.poses and chain.role is None)
    loose = (
        replace(premise, is_assumed=is_assumed, is_local=chain.cue.changes)
        for premise in loose_premises(chain, source)
    )
    found = (*_exact_premises(chain, source, is_assumed=is_assumed), *loose)
    return [replace(premise, case=chain.case) for premise in found]


def _exact_premises(chain: Chain, source: str, *, is_assumed: bool) -> list[Premise]:
    """Set the first side equal to the second and to the last, as far as the chain is exact."""
    ops = chain.ops
    is_skipped = all(entry.role == "skip" for entry in chain.entries.values())
    if is_skipped or chain.cue.disowns or not ops:
        return []
    if ops[0] in ORDERS and is_assumed and len(ops) == 1:
        return [
            Premise.condition(chain.sides[0], chain.signs[0], chain.sides[1], source, chain.place)
        ]
    skipped = {k for k, home in enumerate(chain.homes[1:]) if chain.entries[home].role == "skip"}
    count = next((k for k, op in enumerate(ops) if op not in EQUALITIES or k in skipped), len(ops))
    pairs = [(0, k) for k in dict.fromkeys((1, count)) if count]
    if ops[-1] in ("defined", "define") and len(ops) > 1 and is_name(chain.trees[-1]):
        pairs.append((len(ops), len(ops) - 1))
    elif count > 1 and not is_name(chain.trees[0]) and size(chain.trees[0]) < 3:
        pairs.append((1, count))
    elif count > 1 and size(chain.trees[count]) == 1 and not any(map(is_name, chain.trees[:count])):
        pairs += [(k, count) for k in range(1, count)]
    inner = (k for k in range(1, len(ops)) if k < count or ops[k] == "define")
    pairs += [(k, k + 1) for k in inner if is_name(chain.trees[k]) and (k, k + 1) not in pairs]
    is_explicit = chain.role == "definition" or chain.cue.defines or ops[0] in ("define", "defined")
    return [
        replace(
            premise,
            origin=_origin(chain, b, premise),
            is_assumed=is_assumed,
            is_explicit=is_explicit,
            is_local=chain.cue.changes,
        )
        for a, b in pairs
        for premise in premises_of(chain.sides[a], chain.sides[b], source, chain.place)
    ]


def _origin(chain: Chain, k: int, premise: Premise) -> Origin | None:
    is_given = any(part is chain.trees[k] for part in (premise.right, *premise.right.args))
    return chain.origin(k) if is_given else None


def declared(chain: Chain) -> list[Statement]:
    """Read a displayed law or membership as the declaration that it is."""
    if chain.ops not in (["follows"], ["in"]) or not is_name(chain.trees[0]):
        return []
    tokens = [*chain.sides[0].tokens, *chain.signs, *chain.sides[1].tokens]
    return [statement_of(tokens, "text", "")] if chain.signs[0].text in (r"\sim", r"\in") else []


def narrowed(chain: Chain, spoken: list[Statement]) -> Chain:
    """Keep what the formula's own sentence declares, which may narrow the user's declarations."""
    used = spellings([token for side in chain.sides for token in side.tokens])
    return replace(chain, spoken=tuple(s for s in spoken if used.issuperset(s.subjects)))
