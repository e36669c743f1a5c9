"""The report, as Chromium and Firefox show it."""

import base64
import re
from dataclasses import replace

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


def follow(browser, address):
    browser.value(f"document.querySelector('a[href=\"{address}\"]').click()")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    steps = (Step("Expand", LONG), Step("Invert", WIDE))
    verdicts = [
        Verdict(status, f"It is {status}.", str(k), LONG, LONG, ("x > 0",), steps=steps, paper="t")
        for k, status in enumerate(STATUSES[1:], 1)
    ]
    verdicts[3] = replace(verdicts[3], caveat="It has a pole at $x = 1$. " + "Long. " * 40)
    wrong = {"witness": {"x": 7}, "correction": r"\frac{1}{x}", "consequence": "Little."}
    verdicts.append(Verdict("refuted", "Off.", "7", r"\frac{2}{x}", "x", paper="t", **wrong))
    section = Section("A toy", verdicts, ["A note."], [draw(line, "t")], "t")
    return written(tmp_path_factory.mktemp("page"), section)


def test_needs_nothing_but_itself(chromium, page):
    chromium.open(page)
    requests = [event["request"]["url"] for event in chromium.seen("Network.requestWillBeSent")]
    assert requests == [page.as_uri()]
    assert chromium.seen("Log.entryAdded") == []
    assert all(chromium.each("a", "!!document.querySelector(e.getAttribute('href'))"))
    assert f"mdlsym {__version__} · seed {SEED}" in chromium.value("document.body.innerText")


def test_findings_come_first_with_the_correction_beside_the_printed_form(browser, page):
    browser.open(page)
    assert browser.each("h2", "e.innerText")[:2] == ["Findings", "Every equation"]
    finding, *_ = browser.each(".finding", "e.textContent.replace(/\\s/g, '')")
    assert "EvidenceOff.Witnessx=7ConsequenceLittle." in finding
    printed, corrected, *_ = browser.each(".pair > div", "e.getBoundingClientRect().toJSON()")
    assert printed["top"] == corrected["top"]
    assert printed["right"] < corrected["left"]


def test_mathematics_is_typeset(browser, page):
    browser.open(page)
    top, bottom, *_ = browser.each(".printed mfrac > *", "e.getBoundingClientRect().toJSON()")
    assert top["bottom"] <= bottom["top"]
    assert browser.each(".formula code", "e.innerText") == []
    assert browser.each(".gist math", "e.textContent") == ["x=1"]


def test_the_figure_is_drawn_with_its_caption(browser, page):
    browser.open(page)
    assert browser.each("figure svg", "e.getBoundingClientRect().height > 200") == [True]
    assert browser.each("figcaption", "e.innerText") == ["Fig. 1. A line."]


def test_filters_by_verdict(browser, page):
    browser.open(page)
    for choice in (*STATUSES, "caveat"):
        browser.value("scrollTo(0, 1e6)")
        follow(browser, f"#only-{choice}")
        (shown,) = filter(None, browser.each(".equation", "e.checkVisibility() && e.dataset.kinds"))
        assert choice in shown.split()
        assert abs(browser.each("#equations", "e.getBoundingClientRect().top")[0]) < 2
    follow(browser, "#equations")
    assert all(browser.each(".equation", "e.checkVisibility()"))


def test_each_label_is_a_link_that_works_under_a_filter(browser, page):
    browser.open(page)
    assert browser.each(".equation a.label", "e.innerText") == [f"({k})" for k in range(1, 8)]
    follow(browser, "#only-refuted")
    follow(browser, "#eq-t-2")
    assert browser.each(":target", "e.checkVisibility() && e.dataset.kinds") == ["undecided"]


def test_the_first_screen_lists_the_findings_and_what_was_not_checked(browser, page):
    browser.open(page)
    assert browser.each(".index a", "e.hash") == [f"#finding-t-{k}" for k in (7, 1, 4)]
    assert max(browser.each(".index li", "e.getBoundingClientRect().bottom")) < 500
    assert max(browser.each(".index li", "e.offsetHeight")) < 35
    assert browser.each(".coverage", "e.innerText") == [
        "Decided 4 of 6 claims; 2 are neither confirmed nor refuted."
    ]


@pytest.mark.parametrize("width", [360, 1200])
def test_the_filter_covers_nothing(browser, page, width):
    browser.open(page, width)
    follow(browser, "#eq-t-4")
    bar, row = browser.each(".filter, #eq-t-4", "e.getBoundingClientRect().toJSON()")
    assert bar["right"] <= row["left"] or bar["bottom"] <= 0


def test_follows_the_readers_dark_mode(browser, page):
    red = "[getComputedStyle(e).color, getComputedStyle(e).backgroundColor].map(c => parseInt(c.slice(4)))"  # noqa: E501
    for scheme, sign in (("light", 1), ("dark", -1)):
        browser.open(page, scheme=scheme)
        ((ink, paper),) = browser.each("body", red)
        assert sign * (paper - ink) > 180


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


def test_prints_unfolded_and_within_the_paper(chromium, page):
    chromium.open(page, 688, "print")  # A4 inside the margins
    assert all(chromium.each(".steps", "e.checkVisibility()"))
    assert max(chromium.each("math", "e.getBoundingClientRect().right")) <= 688
    assert base64.b64decode(chromium.send("Page.printToPDF")["data"]).startswith(b"%PDF")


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


def test_the_printed_formula_stands_apart_from_its_reading(browser, tmp_path):
    verdict = Verdict("suspect", "No.", "1", "(AB)C = A(CB)", "A B C = A C B", file="p.tex")
    unread = Verdict("unread", "Why.", "2", r"\frac{\mystery}{2}", file="p.tex")
    browser.open(written(tmp_path, Section("p.tex", [verdict, unread])))
    assert browser.each(".finding .formula", "e.textContent") == ["(AB)C=A(CB)", "ABC=ACB"]
    assert browser.each(".finding dt", "e.textContent")[-1] == "Read as"
    assert browser.each("#eq-2 mfrac", "e.textContent") == [r"\mystery2"]


@pytest.mark.parametrize(
    ("printed", "correction", "edit", "marks"),
    [
        ("y = a + b + b", "y = a - b + b", (6, 7), ["+", "−"]),
        ("y = a + b^2", "y = a + b", (9, 9), ["2"]),
        (r"y = \frac{a}{b} + c", r"y = \frac{a}{2b} + c", (11, 14), ["2"]),
        ("y = a + b", "y = a + 2b", None, ["2"]),
        ("y = x", r"y = \sum_k (c_k + d_k)", (4, 10), ["∑", "k"]),
        ("y = x", r"y = \sum_k (c_k + d_k)", None, []),
    ],
)
def test_the_edit_is_highlighted(browser, tmp_path, printed, correction, edit, marks):
    verdict = Verdict("suspect", "No.", "1", printed, correction=correction, edit=edit)
    browser.open(written(tmp_path, Section("p.tex", [verdict])))
    assert browser.each(".pair .edit", "e.textContent") == marks


def test_an_authors_macros_are_typeset_as_they_print(browser, tmp_path):
    expanded = {"expanded_latex": r"y = \hat{x} + b", "expanded_correction": r"y = \hat{x} - b"}
    own = {"latex": r"y = \est + b", "correction": r"y = \est - b", "edit": (9, 10)}
    verdict = Verdict("suspect", "No.", "1", **own, **expanded)
    browser.open(written(tmp_path, Section("p.tex", [verdict])))
    assert not any("est" in text for text in browser.each(".formula", "e.textContent"))
    assert browser.each(".pair .edit", "e.textContent") == ["+", "−"]
    assert browser.each("code mark", "e.parentNode.textContent") == [own["correction"]]


def test_no_step_hides_another(browser, tmp_path):
    first = Verdict("refuted", "The first is off.", latex="a = b")
    second = Verdict("suspect", "So is the second.", latex="b = c", correction="b = 2c")
    chain = replace(first, label="1", latex="a = b = c", parts=(first, second))
    browser.open(written(tmp_path, Section("p.tex", [chain])))
    (text,) = browser.each(".finding", "e.innerText")
    assert (text.count("The first is off."), text.count("So is the second.")) == (1, 1)
    assert browser.each(".finding .chain .edit", "e.textContent") == ["2"]


def test_no_folder_gives_the_referee_away(tmp_path):
    folder = tmp_path / "Ann Referee"
    evidence = f"It differs from {folder}/parts/b.tex:3."
    verdicts = [
        Verdict("suspect", evidence, "1", "a = b", file=str(folder / name), line=2)
        for name in ("a.tex", "parts/b.tex")
    ]
    notes = [f"{folder}/c.tex is missing", "/home/ann/where.txt: there is no equation 9"]
    html = to_html([Section("a.tex", verdicts, notes)])
    assert not re.search(f"Referee|/ann/|{tmp_path.name}", html)
    assert all(text in html for text in (">parts/b.tex:2<", ">c.tex is", ">where.txt: there"))


def test_the_points_and_ranges_in_evidence_are_typeset(browser, tmp_path):
    evidence = "At lambda_1 = 1/2, R = [[1], [2 - i]], it fails, with |rho_i| from 0 to 1e-8."
    browser.open(written(tmp_path, Section("p.tex", [Verdict("undecided", evidence, "1", "a")])))
    found = browser.each(".evidence math", "e.textContent")
    assert found == ["λ1=1/2", "R=[12−i]", "|ρi|", "10−8"]


def test_the_findings_of_two_papers_share_the_first_screen(browser, tmp_path):
    verdicts = [Verdict("refuted", "Off.", str(k), "a = b") for k in range(24)]
    browser.open(written(tmp_path, *(Section(name, verdicts, name=name) for name in "ab")))
    assert max(browser.each(".index li", "e.getBoundingClientRect().bottom")) < 800
    assert browser.value("document.documentElement.scrollWidth") <= 1200


def test_an_excerpt_says_so():
    section = Section("A toy", [Verdict("proved", "Exact.", "1")], name="t", left_out=8)
    assert "An excerpt: 1 of the 9 statements." in to_html([section])


def test_no_finding_does_not_hide_nothing_read():
    html = to_html([Section("p.tex", [Verdict("unread", "Why.", "1", r"\x", file="p.tex")])])
    assert "No finding. Decided 0 of 1 claim; 1 is neither confirmed nor refuted." in html
