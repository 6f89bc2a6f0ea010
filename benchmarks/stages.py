"""`python -m benchmarks.stages`: each stage's time and peak memory, in a temporary project."""

import argparse
from typing import Any

from ruamel.yaml import YAML, YAMLError

from asdcli.errors import InputError, reported
from benchmarks import projects


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stages", description=__doc__)
    cohort = parser.add_mutually_exclusive_group()
    cohort.add_argument("--subjects", type=int, help="how many to simulate")
    cohort.add_argument("--source", choices=["simulated", "abide1"], default="simulated")
    parser.add_argument("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()

    changes = {"data.source": given.source}
    if given.subjects is not None:
        changes["data.simulated.subjects"] = given.subjects
    changes |= dict(given.set)
    if changes["data.source"] == "abide1" and not projects.has_abide():
        raise InputError("nilearn's data folder lacks ABIDE I, and benchmarks download nothing")
    with projects.temporary(changes) as folder:
        print(projects.HEADING)
        costs = []
        for cost in projects.run_stages(folder, with_memory=True):
            costs.append(cost)
            print(cost.markdown(), flush=True)
    _, seconds, processor_seconds, peaks = zip(*costs, strict=True)
    print(projects.Cost("all", sum(seconds), sum(processor_seconds), max(peaks)).markdown())


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    try:
        if equals:
            return key, YAML(typ="safe").load(value)
    except YAMLError:
        pass
    raise argparse.ArgumentTypeError(f"expected KEY=VALUE with a YAML value, not {text!r}")


if __name__ == "__main__":
    with reported():
        main()
