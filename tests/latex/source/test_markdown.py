import json

import pytest

from mdlsym.errors import InputError
from mdlsym.latex.source import Text, read_text_source


def prose(source):
    return " ".join(" ".join(e.text for e in source.events if isinstance(e, Text)).split())


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("> $$\n> a = b\n> + c\n> $$", 1),
        ("1. One\n\n   - Two $$a = b\n+ c$$", 3),
        ("- One\n\n      $$a = b + c$$", 3),
        ("Words\n$$\na\n=\nb\n+ c\n$$\nmore", 2),
        ("$$\n\na = b\n\n    + c\n$$", 1),
        ("\\\\[ a = b + c \\\\]", 1),
        ("So \\[ a = b + c \\]", 1),
        ("\n\\begin{align*}\na = b\n+ c\n\\end{align*}", 3),
        ("````{note}\n:class: tip\n\n```{math}\n:nowrap:\na = b + c\n```\n````", 4),
        (":::{math}\na = b\n+ c\n:::", 1),
        ("::: {.callout}\n$$a = b + c$$\n:::", 2),
        ('!!! note "A"\n\n    $$a = b + c$$', 3),
        ("<div>\n<p>$$a = b + c$$</p>\n</div>", 2),
        ("---\ntitle: $$0 = 1$$\n---\n`$$0 = 1$$` costs $5.\n$$a = b + c$$", 5),
        ("```{r}\n'$$0 = 1$$'\n```\n<!--\n\n$$0 = 1$$\n-->\n$$a = b + c$$", 8),
        ("```{code-cell} python\n'$$0 = 1$$'\n```\n\\[1\\] $$a = b + c$$", 4),
        ("$\\newcommand{\\f}{b + c}$\n\n$$a = \\f$$", 3),
        ("\\newcommand{\\f}[1]{#1\n+ c}\n\n$$a = \\f{b}$$", 4),
    ],
)
def test_a_display_is_found_wherever_it_stands(listed, text, line):
    (passage,) = listed(text, "notes.md")
    assert (passage.source, passage.line, passage.fault) == ("a = b + c", line, "")


@pytest.mark.parametrize(
    ("display", "reference", "key"),
    [
        ("$$ a = b $$ (sum)", "{eq}`sum`", "sum"),
        ("```{math}\n:label: sum\n\na = b\n```", "{eq}`sum`", "sum"),
        ("$$ a = b $$ {#eq-sum}", "@eq-sum", "eq-sum"),
        ("\\begin{equation}\na = b (\\#eq:sum)\n\\end{equation}", "\\@ref(eq:sum)", "eq:sum"),
        ("$$ \\label{sum}\na = b $$", "\\eqref{sum}", "sum"),
        ("$$ a = b $$\n:eqlabel:`sum`", ":eqref:`sum`", "sum"),
    ],
)
def test_labels_and_references(read, display, reference, key):
    source = read(f"$$ 1 = 1 $$\n\nSo\n\n{display}\n\nBy {reference}.", "notes.md")
    (passage,) = source.events[2]
    assert (passage.quoted, passage.key, passage.number) == ("a = b", key, "1")
    assert not passage.number_is_sure
    assert prose(source) == "So By (1)."


def test_prose_has_no_markup():
    source = read_text_source(
        "# The *model* {#sec}\n\nLet **$x_1$ and** {math}`y_1` be [real](a_b.html) ![f](f.png), "
        "`code` 5% & <b>more</b>[^1].\n\n[^1]: Or $x = 0$."
    )
    assert prose(source) == "The model Let $x_1$ and $y_1$ be real , 5% & more."


def test_jekyll_s_double_dollars_are_inline_within_a_sentence():
    source = read_text_source("# A\n\nLet $$x$$ be real and $$y = 2x$$. Then\n\n$$ y > x $$")
    assert prose(source) == "A Let $x$ be real and $y = 2x$. Then"
    assert source.events[-1][0].source == "y > x"


@pytest.mark.parametrize(
    "text",
    [
        "```{prf:theorem} Title\n:label: t\nA\n```",
        "::: {#thm-sum}\nA\n:::",
        ":::{theorem}\nA\n:::",
        '```{theorem, name="Title"}\nA\n```',
        "```{theorem-start}\n```\nA\n```{theorem-end}\n```",
    ],
)
def test_directives_begin_and_end(read, text):
    events = [(event.kind, event.text.strip()) for event in read(text, "notes.md").events]
    assert events == [("begin", "theorem"), ("prose", "A"), ("end", "theorem")]


def test_a_stray_display_costs_only_itself(listed):
    first, second = listed("$$ a = b\n\nSome words that follow it.\n\n$$ 1 = 1 $$", "notes.md")
    assert (first.fault, second.source) == ("this display is never closed", "1 = 1")


def test_a_display_that_is_shown_as_code_is_listed_as_unread(listed):
    (passage,) = listed("Words\n\n    $$ a = b $$", "notes.md")
    assert (passage.line, "indented" in passage.fault) == (3, True)


def test_deep_nesting_is_refused(read):
    with pytest.raises(InputError, match="nested at most"):
        read("> " * 100 + "$$ 0 = 1 $$", "notes.md")


def test_a_notebook_s_places_are_cells(listed):
    cells = [
        ("markdown", ["$\\def\\f{x}$\n"]),
        ("code", ["'$$0 = 1$$'"]),
        ("markdown", ["Then\n", "$$\\f = x$$"]),
        ("code", ["%%latex\n", "\\[ 1 = 1 \\]"]),
    ]
    cells = [{"cell_type": kind, "metadata": {}, "source": lines} for kind, lines in cells]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells})
    found = [(p.source, p.cell, p.line) for p in listed(notebook, "notes.ipynb")]
    assert found == [("x = x", 3, 2), ("1 = 1", 4, 2)]


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"nbformat": 4, "cells": [1]}'])
def test_a_broken_notebook_is_named(read, text):
    with pytest.raises(InputError, match="not a Jupyter notebook"):
        read(text, "notes.ipynb")
