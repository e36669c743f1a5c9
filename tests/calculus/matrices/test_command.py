"""What ``mdlsym derive`` prints."""

import pytest

from mdlsym.commands.derive import derive
from mdlsym.errors import InputError

WISHART = ["S in R^{p x p} symmetric positive definite", "W ~ W(n, S)"]


def test_prints_the_steps_the_result_and_its_condition(capsys):
    derive("E[W^{-1}]", WISHART, steps=True)
    first, *_, result = capsys.readouterr().out.splitlines()
    assert first.startswith("1. ")
    assert result == r"\frac{1}{n - p - 1} S^{-1}, \quad n \geq p + 2"


def test_states_a_convention(capsys):
    derive(r"\frac{\partial}{\partial S} \ln\det S", WISHART[:1])
    result, convention = capsys.readouterr().out.splitlines()
    assert result == "S^{-1}"
    assert "symmetric" in convention


def test_emits_code_alone_on_standard_output(capsys):
    derive("E[x^4]", ["m in R", "v > 0", "x ~ N(m, v)"], steps=True, emit="numpy")
    printed, names = capsys.readouterr(), {}
    exec(printed.out, names)
    assert names["f"](1.0, 2.0) == pytest.approx(25)
    assert "Wick" in printed.err


def test_a_divergent_moment_is_an_error():
    with pytest.raises(InputError, match="diverges"):
        derive("E[x^2]", ["x ~ t(2)"])
