import pytest

from mdlsym.latex.source import read_source


@pytest.fixture
def read(tmp_path):
    """Read a text as a file of this name, beside other files given by theirs."""

    def read(text, name="paper.tex", others=None):
        for file, content in {name: text, **(others or {})}.items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(content, encoding="utf-8")
        return read_source(tmp_path / name)

    return read


@pytest.fixture
def listed(read):
    def listed(*args, **options):
        chains = (event for event in read(*args, **options).events if isinstance(event, list))
        return [passage for chain in chains for passage in chain]

    return listed
