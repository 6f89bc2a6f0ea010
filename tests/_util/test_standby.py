"""A stage that the standby process runs behaves as one in a process of its own."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests import projects

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there is one used")

TOY = """
import os, signal, sys, time
from functools import partial
from pathlib import Path
from asdcli._util.standby import client, server

signal.signal(signal.SIGINT, signal.default_int_handler)  # the tests may be a background job
done = []

def prepare(name):
    while name == "never" or not Path(name).exists():
        time.sleep(0.01)
    done.append(name)

def stage(code):
    exec(code)

if sys.argv[1] == "start":
    server.start(stage, [partial(prepare, name) for name in ("first", "never")])
else:
    status = client.handed_over(sys.argv[1:])
    print("status", status)
"""
SLEEP = "try: print(os.getpid()); time.sleep(60)\nfinally: print('tidied')"


class Run:
    """With this process in DVC's place."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "toy.py").write_text(TOY)
        self.output("start")

    def command(self, code, extra=None, **options):
        environment = projects.environment(PYTHONPATH=str(projects.ROOT), PYTEST_CURRENT_TEST="")
        return subprocess.Popen(
            [sys.executable, "toy.py", code],
            cwd=self.folder,
            env=environment | (extra or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def output(self, *given, **options):
        return self.command(*given, **options).communicate(timeout=60)[0]


def running_in(folder):
    there = {p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(folder.resolve())}
    return there - {psutil.Process()}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


@pytest.fixture
def run(tmp_path):
    yield Run(tmp_path)
    (tmp_path / ".checkpoints/.standby").unlink()
    assert eventually(lambda: not running_in(tmp_path))


def test_a_stage_waits_for_no_preparation_and_has_those_that_are_done(run):
    assert run.output("print(done)") == "[]\nstatus 0\n"
    (run.folder / "first").touch()
    assert eventually(lambda: run.output("print(done)") == "['first']\nstatus 0\n")
    assert run.output("print(os.nice(0))") == f"{os.nice(0)}\nstatus 0\n"


def test_a_stage_leaves_nothing_to_the_next(run):
    assert run.output("done.append(1); os.chdir('/'); print(done)") == "[1]\nstatus 0\n"
    assert run.output("print(done, Path('toy.py').exists())") == "[] True\nstatus 0\n"


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("print('é', file=sys.stderr); sys.exit(2)", "é\nstatus 2\n"),
        ("1 / 0", "ZeroDivisionError: division by zero\nstatus 1\n"),
        ("os.kill(os.getpid(), 9)", "status -9\n"),
    ],
)
def test_the_command_learns_how_the_stage_ended(run, code, ending):
    assert run.output(code).endswith(ending)


def test_a_command_with_other_surroundings_is_not_taken(run):
    import resource

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**9, 10**9))

    assert run.output("pass", {"DVC_STAGE": "other"}) == "status 0\n"
    assert run.output("pass", {"CUDA_VISIBLE_DEVICES": "7"}) == "status None\n"
    assert run.output("pass", preexec_fn=limited) == "status None\n"


def test_a_new_run_gets_the_code_as_it_is_then_and_ends_the_last_runs_process(run):
    earlier = running_in(run.folder)
    (run.folder / "toy.py").write_text(TOY.replace("done = []", "done = ['edited']"))
    run.output("start")
    assert run.output("print(done)") == "['edited']\nstatus 0\n"
    assert earlier and eventually(lambda: not earlier & running_in(run.folder))


def test_a_stage_is_not_taken_once_the_package_has_been_edited(tmp_path):
    shutil.copytree(projects.ROOT / "asdcli/_util", tmp_path / "asdcli/_util")
    (tmp_path / "asdcli/__init__.py").touch()  # beside toy.py, so it is found first
    run = Run(tmp_path)
    assert run.output("pass") == "status 0\n"
    (tmp_path / "asdcli/__init__.py").write_text("edited = True")
    assert run.output("pass") == "status None\n"
    (tmp_path / ".checkpoints/.standby").unlink()


def test_a_stage_ends_with_its_command(run):
    with run.command(SLEEP) as command:
        copy = psutil.Process(int(command.stdout.readline()))
        command.kill()
        assert eventually(lambda: copy not in running_in(run.folder))
        assert command.stdout.read() == ""


def test_an_interrupted_stage_tidies_up(run):
    with run.command(SLEEP) as command:
        for pid in (int(command.stdout.readline()), command.pid):
            os.kill(pid, signal.SIGINT)
        output = command.stdout.read()
    assert output.startswith("tidied") and output.endswith(f"status {-signal.SIGINT}\n")


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])  # only one of them stays as a parent
def test_dvc_repro_imports_once_and_leaves_no_process(tmp_path, shell):
    projects.create(tmp_path, {"validate.min_age": 100})
    output = projects.shell(tmp_path, "dvc repro", 255, SHELL=shell, PYTHONPROFILEIMPORTTIME="1")
    assert projects.stages_run(output) == ["plan", "ingest", "validate"]
    assert "no subject is left" in output and "exited with 2" in output
    assert sum(line.endswith(" pandas") for line in output.splitlines()) == 1
    assert eventually(lambda: not running_in(tmp_path))


def test_importing_the_networks_leaves_the_gpu_alone():
    """A process that has so much as counted the cards has copies that can't use one."""
    code = (
        "import torch; torch.cuda.is_available = torch.cuda.device_count = lambda: print('asked')\n"
        "from asdcli._util import fingerprint; from asdcli.stages._running import _import\n"
        "names = 'gnn', 'gat', 'tabnet', 'region_gnn'\n"
        "_import(fingerprint.imports(*(f'asdcli.classifiers.{name}' for name in names)))\n"
        "import sys; print('pytorch_tabnet' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=projects.ROOT, capture_output=True)
    assert done.stdout == b"True\n", done.stderr
