"""A function over many subjects, on every core where that pays."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from asdcli.inputs.subjects import Subject

SUBJECTS_PER_TASK = 20
SECONDS_EACH = 0.01


def for_each[Result](
    function: Callable[[Subject], Result], subjects: Sequence[Subject]
) -> list[Result]:
    if len(subjects) <= SUBJECTS_PER_TASK:
        with threadpool_limits(1):  # quicker at this size, and rounds as the workers do
            return list(map(function, subjects))
    from asdcli._util.parallel import run_tasks

    starts = range(0, len(subjects), SUBJECTS_PER_TASK)
    tasks = [subjects[start : start + SUBJECTS_PER_TASK] for start in starts]
    batch, seconds = partial(_batch, function, Path.cwd()), SECONDS_EACH * len(subjects)
    done = run_tasks(batch, tasks, "Scoring batches", seconds=seconds)
    return [result for batch in done for result in batch]


def _batch[Result](
    function: Callable[[Subject], Result], folder: Path, subjects: Sequence[Subject]
) -> list[Result]:
    os.chdir(folder)  # a worker that is reused may have started in another
    return list(map(function, subjects))
