import numpy as np
import pytest
from scipy.io import savemat

from mdlsym.errors import InputError
from mdlsym.mdl.recording import read_matrix

MATRIX = np.array([[1.5 + 2j, -0.25 - 1e-3j, 7], [3j, 4 - 1j, -2.5], [0.5, 9, 1 + 1j]])
ROWS = ["1.5+2i,-0.25-1e-3i,7", "3i,4-1i,-2.5", "0.5,9,1+1i"]
PLAIN = "\n".join(ROWS)
TEXTS = {
    "matlab": PLAIN,
    "matlab's display": PLAIN.replace("+", " + ").replace("4-", "4 - ").replace(",", "   "),
    "semicolons": PLAIN.replace(",", ";").replace(".", ","),
    "tabs and capitals": PLAIN.replace(",", "\t").upper(),
    "title and header": f"Recorded in 2024\n\nt1,t2,t3\n{PLAIN}\n,,\nEnd of data\n",
    "comment": f"# 3 by 3\n{PLAIN}".replace("\n", "\r\n"),
    "pandas": ",0,1,2\n" + "\n".join(f"{index},{row}" for index, row in enumerate(ROWS)),
    "labels and remarks": "\n".join(f"mic {index},{row},fine," for index, row in enumerate(ROWS)),
    "quoted": "\n".join('"' + row.replace(",", '","') + '"' for row in ROWS),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", TEXTS)
def test_tables_as_people_save_them(form, encoding, tmp_path):
    (tmp_path / "x.csv").write_bytes(TEXTS[form].encode(encoding))
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.csv"), MATRIX)


WRITERS = {
    "x.csv": lambda path: np.savetxt(path, MATRIX, delimiter=","),
    "x.txt": lambda path: np.savetxt(path, MATRIX, header="1 2 4"),
    "x.npy": lambda path: np.save(path, MATRIX),
    "x.npz": lambda path: np.savez(path, x=MATRIX, times=[1, 2, 3]),
    "x.MAT": lambda path: savemat(path, {"X": MATRIX, "fs": 8000, "note": "text"}, appendmat=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_files_as_libraries_write_them(name, tmp_path):
    WRITERS[name](tmp_path / name)
    np.testing.assert_array_equal(read_matrix(tmp_path / name), MATRIX)


def test_one_of_several_matrices_must_be_named(tmp_path):
    savemat(tmp_path / "x.mat", {"A": np.eye(2), "X": MATRIX})
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.mat", "X"), MATRIX)
    with pytest.raises(InputError, match=r"--variable: A \(2, 2\), X"):
        read_matrix(tmp_path / "x.mat")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.csv", b"", "no table"),
        ("x.csv", b"5,2,3\n4,5\n9,1,1", "line 2: a value is missing"),
        ("x.csv", b"5,2,3\n4,NaN,6", "line 2: 'NaN'"),
        ("x.csv", b"#DIV/0!,2,3\n4,5,6", "line 1: '#DIV/0!'"),
        ("x.csv", b"1,234;5\n6;7", "decimals or thousands"),
        ("x.csv", b"(1.5),5\n6,7", "negative"),
        ("x.npy", b"\x93NUMPY\x01", "cannot read"),
        ("x.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), "-v7"),
    ],
)
def test_unsound_files_are_refused_with_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_matrix(tmp_path / name)


SERIES = np.random.default_rng(0).normal(size=(30, 4))
STAMPS = 1.7e9 + np.cumsum(np.arange(30) % 3)


@pytest.mark.parametrize(
    ("header", "table", "expected"),
    [
        ("stamp,a,b,c,d", np.c_[STAMPS, SERIES], SERIES),
        (",time,a,b,c,d", np.c_[np.arange(30), STAMPS, SERIES], SERIES),
        ("a,b,c,d,time", np.c_[SERIES, STAMPS], SERIES),
        ("", np.c_[STAMPS, SERIES].T, SERIES.T),
        ("dead,b,c,d,e", np.c_[np.ones(30), SERIES], np.c_[np.ones(30), SERIES]),
        ("sorted eigenvalues", STAMPS, [STAMPS]),
        ("time,I1,Q1,I2,Q2", np.c_[STAMPS, SERIES], SERIES.view(complex)),
        ("a_re,b_re,a_im,b_im", SERIES, SERIES[:, :2] + 1j * SERIES[:, 2:]),
        ("i,j,p,q", SERIES, SERIES),
    ],
)
def test_clocks_and_imaginary_parts_are_not_sensors(header, table, expected, tmp_path):
    np.savetxt(tmp_path / "x.csv", table, delimiter=",", header=header, comments="")
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.csv"), expected)
