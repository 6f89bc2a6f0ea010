"""A throwaway project, and its stages run one by one."""

import os
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

import pandas as pd
import psutil
from ruamel.yaml import YAML

from asdcli import params
from asdcli._util import download, layout
from asdcli.atlases.catalogue import DEFAULT_PAIR
from asdcli.errors import InputError
from asdcli.inputs.sources import abide1
from asdcli.project import scaffold

SAMPLING_S = 0.2
HEADING = "| Name | Wall, s | Processor, s | Peak memory, GB |\n|---|---:|---:|---:|"


class Cost(NamedTuple):
    name: str
    seconds: float
    processor_seconds: float
    peak_bytes: int

    def markdown(self) -> str:
        times = f"{self.seconds:.2f} | {self.processor_seconds:.2f}"
        return f"| {self.name} | {times} | {self.peak_bytes / 1e9:.2f} |"


def defaults() -> params.Params:
    return params.load(scaffold.template("params.yaml"))


def has_abide() -> bool:
    """Whether the pipeline would find every file, and so download nothing."""
    table, folder = download.abide_folder() / abide1.TABLE, abide1.folder(defaults().data.abide1)
    return table.exists() and all(
        (folder / f"{name}_rois_{atlas}.1D").exists()
        for name in set(pd.read_csv(table)["FILE_ID"]) - {"no_filename"}
        for atlas in DEFAULT_PAIR
    )


@contextmanager
def temporary(changes: dict[str, Any]) -> Iterator[Path]:
    """The default project, with these values for dotted keys."""
    with TemporaryDirectory(prefix="asdcli-benchmark-") as name:
        folder = Path(name)
        scaffold.create(folder, git=False)
        settings = params.read_yaml(folder / layout.PARAMS)
        for dotted, value in changes.items():
            *parents, key = dotted.split(".")
            section = settings
            for parent in parents:
                if not isinstance(section := section.setdefault(parent, {}), dict):
                    raise InputError(f"{dotted}: {parent} is a value, not a section")
            section[key] = value
        params.checked(params.Params, settings)
        writer = YAML()  # keeps the atlases in their order
        writer.dump(settings, folder / layout.PARAMS)
        yield folder


def run_stages(
    folder: Path, only: Collection[str] | None = None, with_memory: bool = False
) -> Iterator[Cost]:
    """In `dvc.yaml`'s order, each as a command of its own, as DVC runs them."""
    models = params.load(folder / layout.PARAMS).models
    for name, stage in params.read_yaml(folder / "dvc.yaml")["stages"].items():
        if only is None or name in only:
            for arguments in (
                [[name, model] for model in models] if "foreach" in stage else [[name]]
            ):
                command = [sys.executable, "-m", "asdcli.stages", *arguments]
                yield measured("@".join(arguments), command, folder, with_memory)


def measured(name: str, command: list[str], folder: Path, with_memory: bool = True) -> Cost:
    """Watching the memory takes a few percent of the processors."""
    start, peak, before = time.monotonic(), 0, _busy_seconds()
    environment = os.environ | {"DVC_ROOT": str(folder)}
    with TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        with process:
            while with_memory and process.poll() is None:
                peak = max(peak, _memory(folder))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SAMPLING_S)
        if process.returncode:
            log.seek(0)
            raise InputError(f"{name} ended with status {process.returncode}:\n{log.read()}")
    return Cost(name, time.monotonic() - start, _busy_seconds() - before, peak)


def _busy_seconds() -> float:
    """The whole machine's, since the standby process is no child of a stage's command."""
    times = psutil.cpu_times()
    return float(times.user + times.system)


def _memory(folder: Path) -> int:
    """Of all that runs there: PSS, which counts a shared page once. Outside Linux, USS."""
    total, place = 0, str(folder.resolve())
    for process in psutil.process_iter(["cwd"]):
        with suppress(psutil.Error):
            if process.info["cwd"] == place:
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
    return total
