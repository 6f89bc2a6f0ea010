"""Finished folds, kept outside DVC's outputs so that an interrupted stage goes on from them."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asdcli._util import fingerprint, layout
from asdcli._util.parallel import run_tasks
from asdcli.fitting.project import Project
from asdcli.params import Compute

Task = Callable[[Path], None]  # writes its result to that path, whole or not at all


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    @classmethod
    def of(cls, name: str, plan_key: str, project: Project) -> Checkpoints:
        """Keyed by the settings, the code, the data and the folds."""
        folds = [(f.train.tolist(), f.inner.tolist()) for f in project.folds.outer]
        key = fingerprint.digest(plan_key, project.store.views_key, folds)
        return cls((layout.CHECKPOINTS / name / key).resolve())

    def complete(
        self,
        tasks: dict[str, Task],
        label: str,
        compute: Compute,
        task_bytes: float,
        threads: bool = False,
        on_gpu: bool = False,
    ) -> None:
        """Run the tasks whose files aren't there yet."""
        waiting = [(task, self.folder / name) for name, task in tasks.items()]
        waiting = [(task, target) for task, target in waiting if not target.exists()]
        if len(waiting) < len(tasks):
            print(
                f"{label}: going on from {len(tasks) - len(waiting)} of {len(tasks)} finished fits"
            )
        done = run_tasks(
            _call, waiting, label, compute, task_bytes=task_bytes, threads=threads, on_gpu=on_gpu
        )
        list(done)

    def discard(self) -> None:
        """With those of earlier settings, and nothing else that lies beside them."""
        for folder in self.folder.parent.glob("[0-9a-f]" * len(self.folder.name)):
            shutil.rmtree(folder)
        with suppress(OSError):
            self.folder.parent.rmdir()


def _call(waiting: tuple[Task, Path]) -> None:
    task, target = waiting
    task(target)
