import tracemalloc

import numpy as np
import pytest
from scipy.io import savemat, wavfile

from mdlsym.errors import InputError
from mdlsym.mdl.recording.reading import read_recording


def read_matrix(path, variable=None, **options):
    return read_recording(path, variable=variable, **options).matrix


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
    "labels that numbers have": "\n".join(map(",".join, zip("DEI", ROWS, strict=True))),
    "quoted": "\n".join('"' + row.replace(",", '","') + '"' for row in ROWS),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", TEXTS)
def test_tables_as_people_save_them(form, encoding, tmp_path):
    (tmp_path / "x.csv").write_bytes(TEXTS[form].encode(encoding))
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.csv"), MATRIX)


def test_a_decimal_point_shows_that_commas_group_thousands(tmp_path):
    (tmp_path / "x.csv").write_text('"-1,333.20",7.5,"2,000"\n4,"1,000,000.5",-3\n')
    wanted = [[-1333.2, 7.5, 2000], [4, 1000000.5, -3]]
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.csv"), wanted)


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
COUNT = np.arange(30)
STAMPS = 1.7e9 + np.cumsum(COUNT % 3)
SHUFFLED = np.random.default_rng(0).permutation(30)
RISING = np.c_[SERIES[:, :3], np.sort(SERIES[:, 3])]
PAIRED = SERIES.view(complex)


@pytest.fixture
def saved(tmp_path):
    def save(header, table, **options):
        options = {"delimiter": ",", "comments": "", "header": header} | options
        np.savetxt(tmp_path / "x.csv", table, **options)
        return tmp_path / "x.csv"

    return save


@pytest.mark.parametrize(
    ("header", "table", "expected", "note"),
    [
        ("stamp,a,b,c,d", np.c_[STAMPS, SERIES], SERIES, "column 1 (stamp)"),
        (",Time (s),a,b,c,d", np.c_[COUNT, STAMPS, SERIES], SERIES, "column 2 (Time (s))"),
        ("a,b,c,d,t", np.c_[SERIES, STAMPS], SERIES, "column 5 (t)"),
        ("", np.c_[COUNT / 8, SERIES], SERIES, "column 1, which is an index"),
        (",a,b,c,d", np.c_[3 * SHUFFLED**2, SERIES], SERIES, "column 1, which is an index"),
        (",0,1,2,3", np.c_[SHUFFLED, SERIES], SERIES, "column 1, which is an index"),
        ("a,b,c,d", np.r_[SERIES, [SERIES.sum(axis=0)]], SERIES, "row 31, which is the sum"),
        ("a,b,c,d,Total", np.c_[SERIES, SERIES.sum(axis=1)], SERIES, "column 5 (Total)"),
        ("dead,b,c,d,e", np.c_[np.ones(30), SERIES], np.c_[np.ones(30), SERIES], "dead, b, c"),
        ("I1,I2,I3,I4", SERIES, SERIES, "I1, I2"),
        ("time,I1,Q1,I2,Q2", np.c_[STAMPS, SERIES], PAIRED, "I2 + j Q2"),
        ("# I1 Q1 I2 Q2", SERIES, PAIRED, "Joined 4 columns"),
        ("Array test\nI1,Q1,I2,Q2\nV,mV,[V],µV", SERIES, PAIRED, "I1 + j Q1"),
        ("Rate,48000\nant1,ant1,ant2,ant2\nI,Q,I,Q", SERIES, PAIRED, "ant2 I + j ant2 Q"),
        ("a_re,b_re,b_im,a_im", SERIES, SERIES[:, :2] + 1j * SERIES[:, :1:-1], "a_re + j a_im"),
    ],
)
def test_what_is_no_sensor_is_left_out_with_a_note(header, table, expected, note, saved):
    recording = read_recording(saved(header, table, encoding="utf-8"), transpose=True)
    np.testing.assert_array_equal(recording.matrix, expected.T)
    assert note in " ".join(recording.notes)


@pytest.mark.parametrize("footer", ["Total,1,2,3,4", "Mean:,1,2,3,4", "Rows,30", "time,a,b,c,d"])
def test_lines_that_are_no_snapshots(footer, saved):
    path = saved("time,a,b,c,d", np.c_[STAMPS, SERIES], footer=footer)
    np.testing.assert_array_equal(read_matrix(path), SERIES.T)


@pytest.mark.parametrize(
    ("header", "table", "cause"),
    [
        ("a,b,c,drift", RISING, r"column 4 \(drift\) only rises"),
        ("", np.c_[SERIES, STAMPS], "column 5 only rises"),
        ("", np.c_[SHUFFLED, SERIES], "column 1 has even steps"),
        ("a,b,c,d,label", np.c_[SERIES, SHUFFLED % 3], r"\(label\) alone holds whole numbers"),
        ("ch1,ch2,ch3,heat", SERIES, r"\(heat\) is named unlike"),
        ("a,b,c,time", SERIES, r"\(time\) is named like a time"),
        ("mag1,phase1,mag2,phase2", SERIES, "like a phase"),
        ("i,j,p,q", SERIES, r"\(j\) has no partner"),
    ],
)
def test_an_unclear_column_is_named_and_can_be_kept(header, table, cause, saved):
    with pytest.raises(InputError, match=cause):
        read_matrix(saved(header, table), transpose=True)
    np.testing.assert_array_equal(read_matrix(saved(header, table), columns="*", iq=False), table.T)


@pytest.mark.parametrize(
    ("columns", "expected"), [("ch3,CH1", [2, 0]), ("ch*", [0, 1, 2]), ("3-4, ref", [1, 2, 3])]
)
def test_columns_by_name_pattern_or_place(columns, expected, tmp_path):
    lines = [f"{'n/a' if row[0] > 0 else 1},{','.join(map(str, row))}" for row in SERIES]
    (tmp_path / "x.csv").write_text("\n".join(["gain,ch1,ch2,ch3,ref", *lines]))
    found = read_matrix(tmp_path / "x.csv", columns=columns)
    np.testing.assert_array_equal(found, SERIES.T[expected])
    with pytest.raises(InputError, match=r"'ch9' is none of column 1 \(gain\), column 2"):
        read_matrix(tmp_path / "x.csv", columns="ch9")


def test_rows_get_the_same_care_as_columns(saved):
    path = saved("", np.c_[SERIES, STAMPS].T)
    with pytest.raises(InputError, match=r"row 5 only rises.*--rows"):
        read_matrix(path)
    np.testing.assert_array_equal(read_matrix(path, rows="1-4", iq=True), PAIRED.T)
    np.testing.assert_array_equal(read_matrix(saved("sorted eigenvalues", STAMPS)).T, [STAMPS])


def test_a_header_of_parts_that_does_not_fit_is_refused(saved):
    with pytest.raises(InputError, match="line 1: this names I and Q"):
        read_matrix(saved("# sample time I1 Q1 I2 Q2", np.c_[COUNT, SERIES], delimiter=" "))


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.float32])
def test_the_channels_of_a_wav_file_are_the_sensors(kind, tmp_path):
    samples = (20 * SERIES + 100).astype(kind)
    wavfile.write(tmp_path / "x.wav", 8000, samples)
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.wav"), samples.T)
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.wav", columns="2-3"), samples.T[1:3])
    wavfile.write(tmp_path / "x.wav", 8000, samples[:, 0])
    with pytest.raises(InputError, match="one channel"):
        read_matrix(tmp_path / "x.wav")


def test_arrays_inside_structs_and_cells(tmp_path):
    savemat(tmp_path / "x.mat", {"rec": {"fs": 8000, "array": {"data": MATRIX}, "note": "text"}})
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.mat"), MATRIX)
    trials = np.empty(2, object)
    trials[:] = [np.eye(2), MATRIX]
    savemat(tmp_path / "x.mat", {"rec": {"trial": trials}})
    np.testing.assert_array_equal(read_matrix(tmp_path / "x.mat", "rec.trial{2}"), MATRIX)


def test_memory_stays_near_the_size_of_the_array(saved):
    table = np.random.default_rng(0).normal(size=(20_000, 8))
    read_matrix(saved("", table[:9]), transpose=True)  # loads the modules
    path = saved("a,b,c,d,e,f,g,h", table)
    tracemalloc.start()
    try:
        read_matrix(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2.5 * table.nbytes
