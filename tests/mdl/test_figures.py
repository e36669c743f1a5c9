import re

import pytest
from matplotlib.figure import Figure

from mdlsym_verify.mdl.figures import FIGURES


def test_there_are_eight_and_the_first_matches_its_density():
    assert len(FIGURES) == 8
    gaps = re.findall(r"0\.\d{4}", FIGURES[0](Figure()))
    assert len(gaps) == 2
    assert max(map(float, gaps)) < 0.005


def test_captions_give_each_curve_s_error():
    caption = FIGURES[2](Figure())
    errors = dict(re.findall(r"(mdlsym|paper|\[\d\]) ([-+]\d\.\d\d)", caption))
    expected = {"mdlsym": 0, "paper": 0, "[3]": -0.25, "[8]": 0.38}
    assert caption.startswith("Fig. 3.")
    assert {name: float(value) for name, value in errors.items()} == pytest.approx(
        expected, abs=0.05
    )


def test_the_low_snr_figure_finds_the_collapse():
    assert re.search(r"From -26.0 to -13.\d dB.* ([\d,]+) of the \1 trials", FIGURES[-1](Figure()))
