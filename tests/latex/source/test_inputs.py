import gzip
import io
import tarfile
import zipfile

import pytest

from mdlsym.errors import InputError
from mdlsym.latex.source import inputs, read_source

MAIN = r"\documentclass{article}\begin{document}\input{parts/one}\end{document}"
PAPER = {
    "paper/main.tex": MAIN,
    "paper/parts/one.tex": r"\[ 1 = 1 \]",
    "paper/figure.tex": r"\documentclass{standalone}",
    "paper/old.tex": r"% \documentclass{article}",
    "__MACOSX/paper/main.tex": MAIN,
}


def as_zip(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def as_tar(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo("./" + name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


@pytest.fixture(params=["folder", "paper.zip", "paper.tar.gz", "2401.01234"])
def packed(request, tmp_path):
    def packed(files):
        path = tmp_path / request.param
        if request.param != "folder":
            path.write_bytes((as_zip if path.suffix == ".zip" else as_tar)(files))
            return path
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)
        return path

    return packed


def places(source):
    return [(p.file, p.source) for chain in source.events if isinstance(chain, list) for p in chain]


def test_the_main_file_is_found_and_nothing_is_written(packed, tmp_path):
    path = packed(PAPER)
    before = set(tmp_path.rglob("*"))
    source = read_source(path)
    assert (source.name, places(source)) == ("main.tex", [("parts/one.tex", "1 = 1")])
    assert set(tmp_path.rglob("*")) == before


def test_of_several_documents_one_must_be_named(packed):
    path = packed(PAPER | {"letter.tex": r"\documentclass{letter} \[ 2 = 2 \]"})
    with pytest.raises(InputError, match=r"--main: letter\.tex, paper/main\.tex"):
        read_source(path)
    assert places(read_source(path, "letter.tex")) == [("letter.tex", "2 = 2")]
    with pytest.raises(InputError, match=r"no file absent\.tex"):
        read_source(path, "absent.tex")


def test_nothing_outside_is_read(packed, tmp_path):
    (tmp_path / "outside.tex").write_text(r"\[ 0 = 1 \]")
    names = ["../outside", f"{tmp_path}/outside", "absent"]
    source = read_source(packed({"a.tex": "".join(rf"\input{{{name}}}" for name in names)}))
    assert (places(source), source.missing) == ([], names)


def test_a_link_does_not_lead_outside(read, tmp_path):
    (tmp_path / "outside.tex").write_text(r"\[ 0 = 1 \]")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / "link.tex").symlink_to(tmp_path / "outside.tex")
    source = read(r"\input{link}", "paper/main.tex")
    assert (places(source), source.missing) == ([], ["link"])


def test_a_gzipped_file(tmp_path):
    (tmp_path / "paper.tex.gz").write_bytes(gzip.compress(rb"\[ 1 = 1 \]"))
    assert places(read_source(tmp_path / "paper.tex.gz")) == [("paper.tex", "1 = 1")]


def test_imports_and_subfiles(read):
    others = {
        "a/one.tex": r"\input{two} \subimport{b/}{three}",
        "a/two.tex": "\\[ 2 = 2 \\] \\endinput\n\\[ 0 = 1 \\]",
        "a/b/three.tex": r"\[ 3 = 3 \]",
        "four.tex": r"\documentclass[paper]{subfiles}\begin{document} \[ 4 = 4 \] \end{document}",
        "five.tex": r"\[ 5 = 5 \]",
    }
    text = r"\begin{document} \import{a/}{one} \subfile{four} \input five \input{glyphtounicode}"
    source = read(text, others=others)
    assert [file for file, _ in places(source)] == list(others)[1:]
    assert not source.missing


@pytest.mark.parametrize("pack", [as_zip, as_tar])
@pytest.mark.parametrize(("limit", "past"), [("MAX_ARCHIVE", 20_000), ("MAX_MEMBERS", 3)])
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, pack, limit, past):
    (tmp_path / "paper").write_bytes(pack(PAPER | {"data.csv": "0" * 30_000}))
    monkeypatch.setattr(inputs, limit, past)
    with pytest.raises(InputError, match="more than the limit"):
        read_source(tmp_path / "paper")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("paper.pdf", b"%PDF-1.5", "give the LaTeX source .* or the Markdown"),
        ("paper.zip", as_zip(PAPER)[:100], "cannot unpack"),
        ("paper.tar.gz", as_tar(PAPER)[:100], "cannot unpack"),
        ("paper.zip", as_zip({"paper.pdf": ""}), "holds no LaTeX file"),
        ("paper.tex", "x".encode("utf-16-le"), "byte-order mark"),
    ],
    ids=["pdf", "zip", "tar", "empty", "utf-16"],
)
def test_other_files_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_source(tmp_path / name)
