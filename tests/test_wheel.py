"""The built wheel works away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_audits_from_a_folder_with_a_verify_py_of_its_own(tmp_path):
    site, folder = tmp_path / "site", tmp_path / "work"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    options = ["--no-deps", "--no-index", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *options, wheel], check=True)

    folder.mkdir()
    for name in ("verify", "derivations"):
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    # With -S no .pth file is read, so an editable install cannot stand in for the wheel.
    libraries = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    path = os.pathsep.join(map(str, (folder, site, *libraries)))
    main = "import sys, mdlsym.cli; print(mdlsym.__file__, file=sys.stderr); mdlsym.cli.main()"
    arguments = ["audit", "--equation", "29", "--json", "--html", "report.html"]
    run = subprocess.run(
        [sys.executable, "-S", "-c", main, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stderr
    assert run.stderr.startswith(str(site))
    (verdict,) = json.loads(run.stdout)["verdicts"]
    assert verdict["status"] == "refuted"
    assert "<math" in (folder / "report.html").read_text(encoding="utf-8")
    (points,) = site.glob("*.dist-info/entry_points.txt")
    assert "mdlsym = mdlsym.cli:main" in points.read_text()
