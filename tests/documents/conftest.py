from functools import partial

import pytest

from mdlsym.checks.steps.judging import judge_chain
from mdlsym.latex.source import read_source
from mdlsym.theory.document import read_document
from mdlsym.theory.verdicts import judge_document


@pytest.fixture
def read(tmp_path):
    def read(text, name="paper.tex", where=(), declarations=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        path = None if declarations is None else tmp_path / "where.txt"
        if path:
            path.write_text(declarations, encoding="utf-8")
        return read_document(read_source(tmp_path / name), where, path)

    return read


@pytest.fixture
def judge(read):
    """Check a document in this process, so that a fault shows its traceback."""
    return lambda *args, **options: judge_document(
        read(*args, **options), partial(map, judge_chain)
    )
