"""The report, as Chromium shows it."""

import base64

import pytest

from mdlsym import __version__
from mdlsym.claims import SEED, STATUSES, Step, Verdict
from mdlsym.report.contents import Figure, Section
from mdlsym.report.drawing import draw
from mdlsym.report.page import to_html

LONG = "y = " + " + ".join(rf"\frac{{x^{{{k}}}}}{{{k}!}}" for k in range(40))
WIDE = r"y = \frac{1}{" + " + ".join(f"x_{{{k}}}" for k in range(28)) + "}"
MARKUP = "</pre></title><script>document.title='ran'</script><img src=x.png>\"'><b>"


def line(figure):
    figure.subplots().plot([0, 1], [0, 1])
    return "Fig. 1. A line."


def written(folder, *sections):
    path = folder / "report.html"
    path.write_text(to_html(sections), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    steps = (Step("Expand", LONG), Step("Invert", WIDE))
    verdicts = [
        Verdict(status, f"It is {status}.", str(k), LONG, LONG, ("x > 0",), steps=steps, paper="t")
        for k, status in enumerate(STATUSES[1:], 1)
    ]
    wrong = {"witness": {"x": 7}, "correction": r"\frac{1}{x}", "consequence": "Little."}
    verdicts.append(Verdict("refuted", "Off.", "6", r"\frac{2}{x}", "x", paper="t", **wrong))
    section = Section("A toy", verdicts, ["A note."], [draw(line, "t")], "t")
    return written(tmp_path_factory.mktemp("page"), section)


def test_needs_nothing_but_itself(browser, page):
    browser.open(page)
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert requests == [page.as_uri()]
    assert browser.seen("Log.entryAdded") == []
    assert all(browser.each("a", "!!document.querySelector(e.getAttribute('href'))"))
    assert f"mdlsym {__version__} · seed {SEED}" in browser.value("document.body.innerText")


def test_findings_come_first_with_the_correction_beside_the_printed_form(browser, page):
    browser.open(page)
    assert browser.each("h2", "e.innerText")[:2] == ["Findings", "Every equation"]
    (finding,) = browser.each(".finding", "e.textContent.replace(/\\s/g, '')")
    assert "EvidenceOff.Witnessx=7ConsequenceLittle." in finding
    printed, corrected = browser.each(".pair > div", "e.getBoundingClientRect().toJSON()")
    assert printed["top"] == corrected["top"]
    assert printed["right"] < corrected["left"]


def test_mathematics_is_typeset(browser, page):
    browser.open(page)
    top, bottom = browser.each(".printed mfrac > *", "e.getBoundingClientRect().toJSON()")
    assert top["bottom"] <= bottom["top"]
    assert browser.each(".formula code", "e.innerText") == []


def test_the_figure_is_drawn_with_its_caption(browser, page):
    browser.open(page)
    assert browser.each("figure svg", "e.getBoundingClientRect().height > 200") == [True]
    assert browser.each("figcaption", "e.innerText") == ["Fig. 1. A line."]


def test_filters_by_verdict(browser, page):
    browser.open(page)
    for choice, wanted in [*((status, {status}) for status in STATUSES), ("all", set(STATUSES))]:
        browser.value(f"document.getElementById('only-{choice}').click()")
        shown = browser.each(".equation", "e.checkVisibility() && e.dataset.status")
        assert set(filter(None, shown)) == wanted


def test_steps_are_folded_until_opened(browser, page):
    browser.open(page)
    assert not any(browser.each(".steps", "e.checkVisibility()"))
    browser.value("document.querySelector('summary').click()")
    assert browser.each(".steps", "e.checkVisibility()")[:2] == [True, False]


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_never_scrolls_sideways(browser, page, width):
    browser.open(page, width)
    browser.each("details", "e.open = true")
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert not any(browser.each(".equation > .formula", "e.scrollWidth > e.clientWidth"))


def test_prints_unfolded_and_within_the_paper(browser, page):
    browser.open(page, 688, "print")  # A4 inside the margins
    assert all(browser.each(".steps", "e.checkVisibility()"))
    assert max(browser.each("math", "e.getBoundingClientRect().right")) <= 688
    assert base64.b64decode(browser.send("Page.printToPDF")["data"]).startswith(b"%PDF")


@pytest.mark.parametrize("paper", ["", "toy"])
@pytest.mark.parametrize("latex", [MARKUP, r"\text{%s}" % MARKUP, r"\href{x.html}{<b>}"])  # noqa: UP031
def test_a_users_text_stays_text(browser, tmp_path, paper, latex):
    texts = dict.fromkeys(("evidence", "label", "caveat", "consequence", "script", "file"), MARKUP)
    formulas = dict.fromkeys(("latex", "reading", "correction"), latex)
    others = {"premises": (latex,), "steps": (Step(MARKUP, latex),), "witness": {"<b>": 1}}
    verdict = Verdict("refuted", paper=paper, **texts, **formulas, **others)
    browser.open(written(tmp_path, Section(MARKUP, [verdict], [MARKUP], [Figure("", MARKUP)])))
    assert browser.each("script, img, b:not(.counts b), a:not([href^='#'])", "e.outerHTML") == []
    assert browser.each("h1, .note, .evidence, figcaption", "e.textContent") == [MARKUP] * 4
    assert browser.value("document.title").startswith(MARKUP)


def test_a_document_shows_the_reading_of_its_macros_and_their_source(browser, tmp_path):
    verdict = Verdict("refuted", "No.", "1", r"\vec{x} = \half", r"x = \frac{1}{2}", file="p.tex")
    browser.open(written(tmp_path, Section("p.tex", [verdict])))
    assert browser.each(".finding math *", "e.localName").count("mfrac") == 1
    assert browser.each(".finding mover", "e.localName") == []
    assert browser.each(".finding code", "e.innerText") == [r"\vec{x} = \half"]


def test_nothing_refuted_does_not_hide_nothing_read():
    html = to_html([Section("p.tex", [Verdict("unread", "Why.", "1", r"\x", file="p.tex")])])
    assert "Nothing was refuted." in html
    assert "1 could not be read" in html
