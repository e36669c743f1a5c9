"""Show verdicts: in a terminal, as JSON, as Markdown and as a web page."""

from mdlsym.claims import DISPLAYS, Verdict


def _as_text(verdict: Verdict) -> str:
    from mdlsym.report.terminal import to_text

    return to_text(verdict)


def _as_html(verdict: Verdict) -> str:
    from mdlsym.report.page import to_fragment

    return to_fragment(verdict)


DISPLAYS.update(text=_as_text, html=_as_html)
