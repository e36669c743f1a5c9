"""Run the command line in this process, in a folder of its own."""

import sys
from collections import namedtuple

import pytest

from mdlsym import cli

Run = namedtuple("Run", "code out err")


@pytest.fixture
def mdlsym(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mdlsym", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return Run(stop.value.code, *capsys.readouterr())

    return run
