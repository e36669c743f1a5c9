"""The commands of common packages, which hold wherever the author defines none of that name.

Each has a signature and a body. In a signature, ``s`` is an optional star, ``o`` an optional
argument in square brackets, ``m`` a mandatory one, and ``g`` an optional one in braces.
"""

from collections.abc import Callable

Body = str | Callable[..., str]


def _derivative(sign: str) -> Callable[..., str]:
    def body(
        _: str | None, order: str | None, top: str, x: str | None, y: str | None = None
    ) -> str:
        power = f"^{{{order}}}" if order else ""
        if y is not None:
            return rf"\frac{{{sign}^2 {top}}}{{{sign} {x} {sign} {y}}}"
        top, x = ("", top) if x is None else (top, x)
        return rf"\frac{{{sign}{power} {top}}}{{{sign} {x}{power}}}"

    return body


def _mean(_: str | None, body: str, state: str | None) -> str:
    return rf"\langle {body if state is None else f'{state} | {body} | {state}'} \rangle"


def _each(names: str, signature: str, body: Body) -> dict[str, tuple[str, Body]]:
    return {"\\" + name: (signature, body) for name in names.split()}


COMMANDS: dict[str, tuple[str, Body]] = {
    # physics and commath
    **_each("abs absolutevalue envert", "som", r"\left|#3\right|"),
    **_each("norm enVert", "som", r"\left\|#3\right\|"),
    **_each("dv derivative odv", "somg", _derivative(r"\mathrm{d}")),
    **_each("pdv partialderivative pderivative", "somgg", _derivative(r"\partial")),
    **_each("od dod tod", "somg", _derivative(r"\mathrm{d}")),
    **_each("pd dpd tpd", "somg", _derivative(r"\partial")),
    **_each("md dmd tmd", "mmmmmm", r"\frac{\partial^{#2} #1}{\partial #3^{#4} \partial #5^{#6}}"),
    **_each("dd differential", "g", r"\,\mathrm{d}#1"),
    **_each("dif", "", r"\,\mathrm{d}"),
    **_each("qty quantity", "g", lambda inside: "" if inside is None else rf"\{{{inside}\}}"),
    **_each("pqty del", "om", r"\left(#2\right)"),
    **_each("bqty sbr", "om", r"\left[#2\right]"),
    **_each("Bqty cbr", "om", r"\left\{#2\right\}"),
    **_each("vqty", "m", r"\left|#1\right|"),
    **_each("pmqty", "m", r"\begin{pmatrix}#1\end{pmatrix}"),
    **_each("bmqty", "m", r"\begin{bmatrix}#1\end{bmatrix}"),
    **_each("vmqty mdet", "m", r"\begin{vmatrix}#1\end{vmatrix}"),
    **_each("vb vectorbold", "sm", r"\mathbf{#2}"),
    **_each("expval ev expectationvalue", "smg", _mean),
    **_each("order", "sm", r"\mathcal{O}\left(#2\right)"),
    **_each("comm commutator", "smm", "((#2)(#3) - (#3)(#2))"),
    **_each("acomm anticommutator", "smm", "((#2)(#3) + (#3)(#2))"),
    **_each("flatfrac", "mm", "(#1)/(#2)"),
    **_each("eval evaluated", "som", r"\left(#3\right)|"),
    **_each("grad", "", r"\nabla"),
    **_each("qq qqtext", "sm", r"\quad\text{#2}\quad"),
    **_each("qc qcomma", "", r",\quad"),
    **{rf"\q{word}": ("", rf"\quad\text{{{word}}}\quad") for word in ("for", "if", "and")},
    # Blackboard letters, as KaTeX and most preambles have them.
    **{"\\" + letter: ("", rf"\mathbb{{{letter}}}") for letter in "RCNZE"},
    **_each("mathchoice", "mmmm", "#1"),
    **_each("texorpdfstring", "mm", "#1"),
    **_each("shoveleft shoveright cancel bcancel mathllap mathrlap", "om", "{#2}"),
    **_each("smash", "om", "{#2}"),
    **_each("IEEEeqnarraymulticol", "mmm", "#3"),
    **_each("operatornamewithlimits", "", r"\operatorname*"),
    **_each("Aboxed", "m", "#1"),
    **_each("xspace", "", " "),
    # What only changes the looks of its last argument.
    **_each("scalebox raisebox rotatebox colorbox", "omoom", "{#5}"),
    **_each("resizebox fcolorbox", "smmm", "{#4}"),
    **_each("adjustbox", "mm", "{#2}"),
    **_each("tcbhighmath tcboxmath", "om", "{#2}"),
    **_each("textcolor", "omm", "{#3}"),
    **_each("hyperref", "om", "{#2}"),
    # What prints nothing that bears on a formula.
    **_each("unskip noindent ignorespaces ignorespacesafterend long protected outer", "", ""),
    **_each("MoveEqLeft footnotemark displaybreak allowdisplaybreaks pagebreak linebreak", "o", ""),
    **_each(
        "cite citep citet citealp citealt citeauthor citeyear nocite parencite textcite autocite "
        "index todo includegraphics vspace color bibliography bibliographystyle pagestyle "
        "thispagestyle pagenumbering pageref hypersetup tikzset pgfplotsset lstset captionsetup "
        "graphicspath typeout message epsfig lstinputlisting tikzmark",
        "soom",
        "",
    ),
    **_each(
        "setlength addtolength markboth fontsize settoheight settowidth rule addtocontents",
        "omm",
        "",
    ),
    **_each("addcontentsline definecolor", "ommm", ""),
    # The environments of amsmath, as other environments' definitions call them.
    **{
        f"\\{prefix}{name}{star}": ("", rf"\{end}{{{name}{star}}}")
        for name in ("equation", "align", "alignat", "gather", "multline", "eqnarray")
        for prefix, end in (("", "begin"), ("end", "end"))
        for star in ("", "*")
    },
}
