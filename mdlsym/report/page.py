"""Verdicts as HTML: one page that needs no network and no script, or a cell of a notebook."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mdlsym import __version__
from mdlsym.claims import SEED, Verdict
from mdlsym.report import contents, points
from mdlsym.report.contents import Section
from mdlsym.report.edits import marked
from mdlsym.report.mathml import breakable, typeset

MEANINGS = {
    "refuted": "It fails at a point that meets every premise, by more than the error of the test.",
    "suspect": "It fails under premises that were inferred, and there is evidence of a slip.",
    "undecided": "It was read, but is out of reach or short of a declaration.",
    "unread": "It could not be read without guessing, so it was not checked.",
    "supported": "A search or a simulation that tried to break it failed. This is not a proof.",
    "proved": "An exact argument shows it from the premises, and a numeric cross-check agrees.",
    "definition": "It introduces a symbol, a model or an assumption.",
    "caveat": "It stands, but breaks down where the finding says.",
}


def to_html(sections: Sequence[Section]) -> str:
    """Write the whole report."""
    sections = [section.anonymous() for section in sections]
    verdicts = [verdict for section in sections for verdict in section.verdicts]
    page = _TEMPLATES.get_template("page.html").render(
        sections=sections, verdicts=verdicts, meanings=MEANINGS, version=__version__, seed=SEED
    )
    return contents.visible(page)


def to_fragment(verdict: Verdict) -> str:
    """Write one verdict, with the styles that it needs."""
    return contents.visible(_TEMPLATES.get_template("fragment.html").render(verdict=verdict))


def _shown(latex: str, math: Element | None, *, inline: bool = False) -> Markup:
    if math is None:
        return Markup("<code>{}</code>").format(latex.strip())
    return Markup(breakable(math, inline=inline))


def _math(latex: str, *, inline: bool = False) -> Markup:
    """Typeset a formula, or else show its source."""
    return _shown(latex, typeset(latex, lenient=True), inline=inline)


def _pair(verdict: Verdict) -> tuple[Markup, Markup]:
    """Typeset the formula and its correction, with the edit marked."""
    printed, corrected = contents.printed(verdict), contents.corrected(verdict)
    before, after = marked(
        printed, corrected, None if verdict.expanded_correction else verdict.edit
    )
    return _shown(printed, before), _shown(corrected, after)


def _prose(text: str) -> Markup:
    """Typeset the mathematics in a sentence. Further lines point into a source, and stay as is."""
    first, _, others = text.partition("\n")
    runs = contents.runs(points.marked(first))
    line = Markup().join(_math(run, inline=True) if is_math else run for run, is_math in runs)
    return line + Markup('<code class="pointer">{}</code>').format(others) if others else line


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"math": _math, "pair": _pair, "prose": _prose}
_TEMPLATES.globals["contents"] = contents
