import pytest

from mdlsym.errors import InputError
from mdlsym.files import read_text, write_atomically

TEXT = "Wirtinger’s café: $x = 1$\nand so on\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "paper.tex"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(path) == TEXT


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_text("x" * 11)
    with pytest.raises(InputError, match="limit"):
        read_text(tmp_path / "big", limit=10)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out"
    write_atomically(path, "old")
    with pytest.raises(UnicodeError):
        write_atomically(path, "\ud800")
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("text", ["", "x ∈ R", "é", "x² ≥ 0 on ℝ", '<?xml encoding="koi8-r"?> é'])
def test_valid_utf8_is_taken_at_its_word(tmp_path, text):
    (tmp_path / "short").write_bytes(text.encode())
    assert read_text(tmp_path / "short") == text
