import logging
from typing import NamedTuple

import pytest

from headweight.cli.main import main


class CommandResult(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process."""
    monkeypatch.setattr("headweight.cli.main.gc.freeze", lambda: None)
    log = logging.getLogger("headweight")

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CommandResult(exit_info.value.code or 0, *capsys.readouterr())

    yield run
    log.handlers = []
    log.propagate = True
    log.setLevel(logging.NOTSET)
