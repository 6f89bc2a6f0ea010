import re

import pytest

from asdcli.cli import app

COMMANDS = [[command.callback.__name__] for command in app.registered_commands]


@pytest.mark.parametrize("command", [[], *COMMANDS], ids=str)
def test_help_shows_no_python_type(cli, command):
    shown = cli(*command, "--help").out
    assert re.search(r"--help +Show this message", shown)
    assert not re.search(r"<(bool|str|int|float|path|list)", shown)


def test_help_says_what_a_value_is(cli):
    shown = cli("extract", "--help").out
    for line in (r"images\.\.\. +PATH", "--tr +NUMBER", "--workers +N ", "--task +TEXT"):
        assert re.search(line, shown)
