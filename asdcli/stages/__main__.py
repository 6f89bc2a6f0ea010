"""`python -m asdcli.stages STAGE [RECIPE]`, as `dvc.yaml` calls it."""

import importlib
import sys

from asdcli.errors import reported

if __name__ == "__main__":
    with reported():
        from asdcli.project.planning import Plan

        name, *recipe = sys.argv[1:]
        stage = importlib.import_module(f"asdcli.stages.{name}")
        if name == "plan":
            stage.run()
        else:
            stage.run(Plan.load(name, *recipe))
