import csv
import json

import numpy as np
import pytest
from typer import Typer
from typer.testing import CliRunner

from mdlsym import mdl
from mdlsym.commands.estimate import estimate
from mdlsym.commands.predict import predict
from mdlsym.commands.simulate import simulate
from mdlsym.errors import InputError

FIG_2 = "--sensors 10 --snapshots 100 --doas -2,2"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = Typer()
    for command in (predict, simulate, estimate):
        app.command()(command)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_predict_sweeps_a_negative_range_with_both_ends(run):
    results = json.loads(run(f"predict {FIG_2} --snr -2.3:-2:0.1 --json").stdout)["results"]
    assert [row["snr_db"] for row in results] == [-2.3, -2.2, -2.1, -2]
    assert results[-1]["miss"] == pytest.approx(0.4305, abs=0.005)


def test_predict_finds_the_snr_for_unequal_correlated_sources(run):
    printed = run(f"predict {FIG_2} --miss 0.1 --powers 4,1 --correlation -0.5 --csv").stdout
    (row,) = csv.DictReader(printed.splitlines())
    sources = {"doas_deg": [-2, 2], "source_cov": [[4, -1], [-1, 1]]}
    assert float(row["snr_db"]) == mdl.required_snr_db(0.1, sensors=10, snapshots=100, **sources)


def test_predict_sweeps_the_sizes(run, tmp_path):
    line = "predict -L 10,12 -n 60:100:40 --doas -2,2 --snr -2 --json --plot out.svg"
    rows = json.loads(run(line).stdout)["results"]
    sizes = [(row["sensors"], row["snapshots"]) for row in rows]
    assert sizes == [(10, 60), (10, 100), (12, 60), (12, 100)]
    assert rows[1]["miss"] == pytest.approx(0.4305, abs=0.005)
    assert "miss, sensors 12" in (tmp_path / "out.svg").read_text()


def test_predict_solves_for_the_size_that_is_left_out(run):
    for given, name, size in (("-L 10", "snapshots", 100), ("-n 100", "sensors", 10)):
        printed = run(f"predict {given} --doas -2,2 --snr -2 --miss 0.435 --json").stdout
        assert json.loads(printed)["results"][0][name] == size


def test_simulate_sweeps_the_sizes(run):
    printed = run("simulate -L 10 -n 20,1000 --doas -2,2 --snr -2 --trials 100 --csv").stdout
    few, many = csv.DictReader(printed.splitlines())
    assert (few["snapshots"], many["snapshots"]) == ("20", "1000")
    assert float(few["miss"]) > 0.5 > float(many["miss"])


def test_a_warning_goes_to_standard_error(run):
    result = run(f"predict {FIG_2} --snr -20 --method paper")
    assert "buried" in result.stderr
    assert result.stdout.splitlines()[-1].split() == ["-20", "0", "0"]


def test_simulate_writes_a_table_and_a_plot(run, tmp_path):
    run(f"simulate {FIG_2} --snr -2,9 --trials 2e4 --seed 4 -o out.csv --plot out.svg")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    values = mdl.signal_eigenvalues(10, [-2, 2], -2)
    expected = mdl.simulate(values, sensors=10, snapshots=100, trials=20_000, seed=4)
    assert float(rows[0]["miss"]) == expected.miss_rate
    assert float(rows[1]["miss_high"]) == pytest.approx(3.69 / 20_000, rel=0.01)
    assert "20,000 trials" in (tmp_path / "out.svg").read_text()


@pytest.mark.parametrize("snr", ["-4:4:4", "90"])
def test_predict_plots_also_a_curve_of_zeros(snr, run, tmp_path):
    run(f"predict {FIG_2} --snr {snr} --plot out.PNG")
    assert (tmp_path / "out.PNG").read_bytes().startswith(b"\x89PNG")


def test_estimate_reads_snapshots_covariances_and_eigenvalues(run, tmp_path):
    rng = np.random.default_rng(0)
    data = 3 * rng.normal(size=(5, 2)) @ rng.normal(size=(2, 400)) + rng.normal(size=(5, 400))
    np.save("rows.npy", data)
    np.savetxt("columns.csv", data.T, delimiter=",")
    np.save("covariance.npy", data @ data.T)
    np.savetxt("values.txt", np.linalg.eigvalsh(data @ data.T))
    for line in (
        "rows.npy",
        "columns.csv --transpose",
        "covariance.npy -n 400",
        "values.txt -n 400",
    ):
        found = json.loads(run(f"estimate {line} --json").stdout)["results"]
        assert found == [{"sensors": 5, "snapshots": 400, "sources": 2}]
    for line, cause in {
        "columns.csv": "give --transpose",
        "covariance.npy": "give --snapshots",
        "rows.npy -n 9": "not Hermitian",
        "rows.npy -o rows.npy": "overwrite",
        "absent.mat": "No such file",
    }.items():
        with pytest.raises(InputError, match=cause):
            run(f"estimate {line}")


def test_estimate_says_what_it_did_in_each_format(run):
    rng = np.random.default_rng(0)
    data = 3 * rng.normal(size=(400, 1)) * [1, 2, -1, 1, 0] + rng.normal(size=(400, 5)) + 128
    np.savetxt("x.csv", np.c_[np.arange(400), data], delimiter=",", header="time,a,b,c,d,e")
    notes = json.loads(run("estimate x.csv --json").stdout)["notes"]
    for words in ("column 1 (time)", "columns a, b, c, d, e", "Removed the means", "real-valued"):
        assert any(words in note for note in notes)
    assert run("estimate x.csv").stdout.splitlines()[2:] == ["      5        400        1", *notes]
    table = run("estimate x.csv --csv")
    assert (table.stdout, table.stderr.splitlines()) == (
        "sensors,snapshots,sources\n5,400,1\n",
        notes,
    )
    assert run("estimate x.csv --csv --textbook").stdout.endswith("5,400,2\n")


def test_estimate_whitens_by_a_noise_recording(run):
    rng = np.random.default_rng(0)
    noise, quiet = rng.normal(size=(6, 6)) @ rng.normal(size=(2, 6, 500))
    data = noise + 5 * rng.normal(size=(6, 1)) * rng.normal(size=500)
    np.savez("both.npz", data=data, quiet=quiet)
    np.save("quiet.npy", quiet)
    for options in ("--noise quiet.npy", "--noise-variable quiet"):
        assert run(f"estimate both.npz --variable data {options} --csv").stdout.endswith(",1\n")
    assert not run("estimate both.npz --variable data --csv").stdout.endswith(",1\n")
    with pytest.raises(InputError, match="overwrite"):
        run("estimate both.npz --noise quiet.npy -o quiet.npy")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "either --snr"),
        ("--snr 1:0", "does not go"),
        ("--snr 0:1:0", "--snr must be"),
        ("--snr 0:nan", "--snr must be"),
        ("--snr low", "--snr must be"),
        ("--snr 0 --powers 1", "--powers has 1"),
        ("--snr 0 --correlation 2", "--correlation"),
        ("--snr 0 --plot a.doc", "--plot needs"),
        ("--snr 0 --plot absent/a.png", "existing folder"),
        ("--snr 0 --json --csv", "not both"),
    ],
)
def test_bad_options_are_named_and_leave_the_output_alone(options, cause, run, tmp_path):
    (tmp_path / "kept").write_text("old")
    with pytest.raises(InputError, match=cause):
        run(f"predict {FIG_2} {options} -o kept")
    assert (tmp_path / "kept").read_text() == "old"


def test_snapshots_may_be_written_with_an_exponent(run):
    line = "predict -L 4 --doas 0 --snr -40 --json -n"
    assert run(f"{line} 1e9").stdout == run(f"{line} 1000000000").stdout != ""
    with pytest.raises(InputError, match="--snapshots must be a whole number"):
        run(f"{line} 20.5")
