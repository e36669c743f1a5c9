"""Verdicts as HTML: one page that needs no network and no script, or a cell of a notebook."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mdlsym import __version__
from mdlsym.claims import SEED, Verdict
from mdlsym.report import contents
from mdlsym.report.contents import Section
from mdlsym.report.mathml import breakable, typeset

MEANINGS = {
    "refuted": "It fails at a point of its domain, by more than the error of the evaluation.",
    "undecided": "It was read, but is out of time, out of reach or short of a declaration.",
    "unread": "It could not be read without guessing, so it was not checked.",
    "supported": "A search or a simulation that tried to break it failed. This is not a proof.",
    "proved": "It reduces to an identity exactly, and a numeric cross-check agrees.",
    "definition": "It introduces a symbol or a model.",
}


def to_html(sections: Sequence[Section]) -> str:
    """Write the whole report."""
    verdicts = [verdict for section in sections for verdict in section.verdicts]
    page = _TEMPLATES.get_template("page.html").render(
        sections=sections, verdicts=verdicts, meanings=MEANINGS, version=__version__, seed=SEED
    )
    return contents.visible(page)


def to_fragment(verdict: Verdict) -> str:
    """Write one verdict, with the styles that it needs."""
    return contents.visible(_TEMPLATES.get_template("fragment.html").render(verdict=verdict))


def _math(latex: str) -> Markup:
    """Typeset a formula, or else show its source."""
    math = typeset(latex)
    return Markup("<code>{}</code>").format(latex) if math is None else Markup(breakable(math))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["math"] = _math
_TEMPLATES.globals["contents"] = contents
