"""`scripts/setup` on pretended machines, whose commands are stand-ins that install nothing."""

import shutil
import subprocess
import tomllib
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
VERSION = (ROOT / ".python-version").read_text().strip()
PYTHON = """
case "$*" in
  *version_info*) [ -z "$UNSUPPORTED" ] ;;
  *sys.prefix*) [[ $0 = */.venv/* ]] ;;
  "-m venv .venv")
    mkdir -p ".venv/$SCRIPTS"
    cp "$0" ".venv/$SCRIPTS/python"
    echo "PATH=$PWD/.venv/$SCRIPTS:$PATH" > ".venv/$SCRIPTS/activate" ;;
  "-m pip"*)
    echo "${0#"$PWD"/} $*" >> pip.log
    [[ -z $FAILING || ! $* =~ $FAILING ]] ;;
esac
"""
COMMANDS = {
    "python3": PYTHON,
    "python": PYTHON,
    "uname": '[ "$1" = -s ] && echo "$SYSTEM" || echo "$MACHINE"',
    "sw_vers": 'echo "$MACOS"',
    "nvidia-smi": '[ -n "$CARD" ]',
}
LINUX = {"SYSTEM": "Linux", "MACHINE": "x86_64", "SCRIPTS": "bin"}
MAC = {"SYSTEM": "Darwin", "MACHINE": "arm64", "MACOS": "15.1", "HOMEBREW_PREFIX": "brew"}


@pytest.fixture
def set_up(tmp_path):
    commands, log = tmp_path / "commands", tmp_path / "pip.log"
    commands.mkdir()
    for name, body in COMMANDS.items():
        (commands / name).write_text(f"#!{shutil.which('bash')}\n{body}\n")
        (commands / name).chmod(0o755)
    for name in ("cat", "cksum", "cp", "cut", "grep", "mkdir"):
        (commands / name).symlink_to(shutil.which(name))
    for name in (".python-version", "requirements.lock", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)

    def run(**machine):
        log.write_text("")
        done = subprocess.run(
            [shutil.which("bash"), "-ec", 'source "$0"', ROOT / "scripts/setup"],
            env={"PATH": str(commands)} | LINUX | machine,
            capture_output=True,
            text=True,
        )
        return SimpleNamespace(status=done.returncode, err=done.stderr, pip=log.read_text())

    return run


def test_linux_takes_the_cpu_build_from_a_mirror_that_has_it(set_up):
    done = set_up()
    assert done.status == 0 and "+cpu" in done.pip and "--index-url" not in done.pip


def test_linux_otherwise_takes_it_from_pytorch(set_up):
    done = set_up(FAILING="no-deps torch")
    assert done.status == 0 and "/whl/cpu torch==" in done.pip and "CUDA" not in done.err


def test_the_default_build_is_the_last_resort_and_is_announced(set_up):
    done = set_up(FAILING="[+]cpu")
    assert done.status == 0 and "CUDA" in done.err and "requirements-cuda.lock" in done.pip


@pytest.mark.parametrize("reason", ["CARD", "ASDCLI_CUDA"])
def test_an_nvidia_card_gets_the_default_build(set_up, reason):
    done = set_up(**{reason: "1"})
    assert "requirements.lock" in done.pip and "+cpu" not in done.pip


def test_git_bash_installs_into_the_environment(set_up):
    done = set_up(SYSTEM="MINGW64_NT-10.0", SCRIPTS="Scripts")
    assert done.status == 0 and "+cpu" not in done.pip
    assert {line.split()[0] for line in done.pip.splitlines()} == {".venv/Scripts/python"}


def test_an_environment_that_leads_elsewhere_gets_nothing_installed(set_up, tmp_path):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/activate").touch()
    done = set_up()
    assert (done.status, done.pip) == (2, "") and "Delete it" in done.err


def test_an_environment_of_another_python_gets_nothing_installed(set_up, tmp_path):
    set_up()
    (tmp_path / ".python-version").write_text("3.99\n")
    done = set_up(UNSUPPORTED="1")
    assert (done.status, done.pip) == (2, "") and "Python 3.99. Delete it" in done.err


@pytest.mark.parametrize(
    ("machine", "remedy"),
    [
        (MAC | {"MACHINE": "x86_64"}, "Intel Macs"),
        (MAC | {"MACOS": "13.6.1"}, "macOS 14"),
        (MAC, "brew install libomp"),
        ({"UNSUPPORTED": "1"}, f"Python {VERSION},"),
        ({"ASDCLI_PYTHON": "absent"}, "none among: absent."),
    ],
)
def test_it_stops_at_once_where_it_cannot_work(set_up, tmp_path, machine, remedy):
    done = set_up(**machine)
    assert done.status == 2 and remedy in done.err and not (tmp_path / ".venv").exists()


def test_apple_silicon_with_libomp_goes_ahead(set_up, tmp_path):
    (tmp_path / "brew/opt/libomp/lib").mkdir(parents=True)
    (tmp_path / "brew/opt/libomp/lib/libomp.dylib").touch()
    done = set_up(**MAC)
    assert done.status == 0 and "requirements.lock" in done.pip and "+cpu" not in done.pip


def test_only_a_finished_install_is_remembered(set_up):
    assert set_up(FAILING="requirement").status != 0
    assert "--editable" in set_up().pip
    assert set_up().pip == ""


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_the_lock_meets_every_requirement(system):
    machine = {"python_version": VERSION, "python_full_version": VERSION, "sys_platform": system}

    def applying(lines):
        every = (Requirement(line) for line in lines if not line.startswith("#"))
        found = (each for each in every if not each.marker or each.marker.evaluate(machine))
        return {canonicalize_name(each.name): each.specifier for each in found}

    locked = applying((ROOT / "requirements.lock").read_text().splitlines())
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for name, allowed in applying(group).items():
            (pin,) = locked[name]
            assert pin.version in allowed, name


def test_the_citation_names_this_release():
    assert YAML(typ="safe").load(ROOT / "CITATION.cff")["version"] == PROJECT["version"]
