import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import settings

from asdcli import load_model
from asdcli.cli import main
from tests.toy import Toy

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """Real data that lies beside the repository and is never committed."""
    folder = ROOT.parent / "shared"
    if not (folder / "samples").is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture(autouse=True)
def outside_any_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shipped():
    return load_model("shipped")


@pytest.fixture(scope="session")
def example():
    return pd.read_csv(ROOT / "subject.csv").to_numpy()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command as the shell would, errors and exit status included."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["asdcli", *map(str, arguments)])
        monkeypatch.setenv("COLUMNS", "200")
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=end.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return Toy(tmp_path_factory.mktemp("toy"))
