"""`python -m asdcli.stages STAGE [RECIPE]`, as `dvc.yaml` calls it."""

import gc
import importlib
import sys

from asdcli._util.forking import keep_freed_memory
from asdcli.errors import reported
from asdcli.project import outputs
from asdcli.project.planning import Plan


def run_stage(name: str, recipe: str | None = None) -> None:
    stage = importlib.import_module(f"asdcli.stages.{name}")
    if name == "plan":
        stage.run()
    else:
        # People go on working with the last report while a long run is under way.
        outputs.check(outputs.of(["report"]))
        with outputs.recorded(name, recipe):
            stage.run(Plan.load(name, recipe))


if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing makes many objects, and no garbage
    keep_freed_memory()
    with reported():
        run_stage(*sys.argv[1:])
    gc.freeze()  # nor is any worth collecting at the exit
