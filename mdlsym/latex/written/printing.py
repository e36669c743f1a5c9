"""Print a written tree, whose names may have indices and whose arrays have no shapes."""

from mdlsym.formula.printing import ATOM, CALL, OPEN, POWER, SUM, Printed, Printer
from mdlsym.formula.scope import Scope
from mdlsym.formula.spelling import name_to_latex
from mdlsym.formula.tree import Node
from mdlsym.latex.written.trees import SLOT

_SIGNS = {"becomes": r"\gets", "in": r"\in", "tends": r"\to", "versus": r"\lessgtr"}


def as_written(node: Node, level: int = SUM) -> str:
    return _Written(set(), Scope()).text(node, level)


def name_as_written(name: str) -> str:
    """Print a name with letters for its indices."""
    if SLOT in name:
        return name.replace(SLOT, r"\cdot")
    return _filled(name, list("ijkl" * name.count("@")))


def _filled(template: str, indices: list[str]) -> str:
    text = name_to_latex(template)
    for index in indices:
        text = text.replace("@", index, 1)
    return text


class _Written(Printer):
    def show(self, node: Node) -> Printed:
        args = node.args
        match node.op:
            case "atom":
                return node.name, SUM if node.text else ATOM
            case "apply" if node.name == "*":
                return f"* {self.text(args[0], POWER)}", POWER
            case "apply" if node.name.count(SLOT) == 1:
                return node.name.replace(SLOT, self.listed(args)), ATOM
            case "apply" if SLOT in node.name:
                first, *marks = node.name.split(SLOT)
                parts = (self.text(arg) + mark for arg, mark in zip(args, marks, strict=True))
                return first + "".join(parts), ATOM if first else SUM
            case "transpose" if node.value == "row":
                return self.text(args[0]).removesuffix("^{T}"), ATOM
            case "apply":
                count = node.name.count("@")
                head = _filled(node.name, [self.text(index) for index in args[:count]])
                if args[count:]:
                    return rf"{head}\left({self.listed(args[count:])}\right)", CALL
                return head, POWER if "^" in head else ATOM
            case "prime":
                assert isinstance(node.value, int)
                head, bracket, rest = self.text(args[0]).partition(r"\left(")
                return f"{{{head}}}" + "'" * node.value + bracket + rest, CALL
            case "functional":
                term, below = args[:2]
                if term.op == "cases" and len(term.args) == 3 and term.args[2].op == "number":
                    term, below = term.args[:2]
                body, variable = self.text(term, OPEN), self.text(below)
                if "@" in node.name:
                    return f"{node.name.replace('@', variable)} {body}", OPEN
                return rf"{node.name} {body} \, \mathrm{{d}}{variable}", OPEN
            case "at":
                body, variable, point = map(self.text, args)
                return rf"\left. {body} \right|_{{{variable}={point}}}", POWER
            case "change" | "truncated" | "profile":
                return self.show(args[0])
            case "identity" | "ones" if not args:
                return "I" if node.op == "identity" else r"\mathbf{1}", ATOM
            case "norm" if not node.value:
                order = f"_{{{self.listed(args[1:])}}}" if args[1:] else ""
                return rf"\left\|{self.text(args[0])}\right\|{order}", ATOM
            case "order" if not args:
                return r"\ldots", ATOM
            case "order" | "little_o":
                return (
                    rf"{'O' if node.op == 'order' else 'o'}\left({self.text(args[0])}\right)",
                    CALL,
                )
        return super().show(node)
