"""Declarations files."""

import pytest

from mdlsym.errors import InputError
from mdlsym.theory.drafts import draft

PAPER = r"""\begin{equation} y = x^2 \end{equation}
\begin{equation} \label{odd} \odd{y} = 1 \end{equation}
\begin{equation} \sqrt{y} = x \end{equation}
\begin{equation} z = \mathbf{a}^T \mathbf{B} \mathbf{a} \end{equation}"""


def statuses(verdicts):
    return [verdict.status for verdict in verdicts]


def test_a_restatement_is_checked_and_disclosed(judge):
    verdict = judge(PAPER, declarations="x in R\n[odd]\nread: y \\ge 0")[1]
    assert verdict.status == "proved"
    assert "restate" in verdict.evidence


def test_a_role_overrides_the_reader(judge):
    assert judge(PAPER, declarations="x, y in R")[0].status == "definition"
    assert judge(PAPER, declarations="x, y in R\n[1]\nrole: claim")[0].status == "refuted"
    assert judge(PAPER, declarations="[2]\nROLE: Skip")[1].status == "definition"


def test_from_names_the_only_premises(judge):
    assert judge(PAPER, declarations="x > 0\n[3]\nfrom: (1)")[2].uses[0] == "(1)"
    assert judge(PAPER, declarations="x > 0\n[3]\nfrom: 4")[2].status not in ("proved", "supported")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("role: claim", "put its .LABEL."),
        ("[1]\nrole: lemma", "the roles are"),
        ("[1]\nread:", "nothing follows"),
    ],
)
def test_a_bad_directive_is_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(PAPER, declarations=text)


def test_a_label_that_names_nothing_is_reported(read):
    assert "labelled 9" in read(PAPER, declarations="[9]\nx > 0").warnings[0]
    assert "9" in read(PAPER, declarations="[3]\nfrom: 9").warnings[0]


def test_a_draft_changes_nothing_and_its_guesses_can_be_declared(read, judge):
    text = draft(read(PAPER))
    assert statuses(judge(PAPER, declarations=text)) == statuses(judge(PAPER))
    assert statuses(judge(PAPER, declarations=text.replace("\n# ", "\n")))[2] == "refuted"


def test_a_file_of_the_first_release_still_opens(judge):
    saved = "# Declarations, one a line.\n% where: x > 0\n\n[3]\n# \\sqrt{y} = x\nx \\in \\mathbb{R}\nx > 0\n"
    assert judge(PAPER, declarations=saved)[2].status == "proved"
