"""The committed closed forms are what the derivations give today."""

from pathlib import Path

import mdlsym
from mdlsym_derivations.__main__ import generated, main


def test_the_committed_code_is_up_to_date():
    fresh = dict(generated())
    committed = set(Path(mdlsym.__file__).parent.glob("*/generated/[!_]*.py"))
    assert fresh.keys() == committed
    for path, text in fresh.items():
        assert path.read_text(encoding="utf-8") == text, "run python -m mdlsym_derivations"


def test_an_unknown_module_is_named(capsys):
    assert main(["mdl.nothing"]) == 2
    assert "mdl.threshold" in capsys.readouterr().err
