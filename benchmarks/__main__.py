"""`python -m benchmarks [--json] [NAME ...]`: time asdcli beside the stock libraries."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any

import joblib
import torch

from asdcli.classifiers.networks.processor import has_bfloat16
from asdcli.errors import InputError, reported
from asdcli.params import unknown
from benchmarks.rows import ROWS
from benchmarks.workload import Workload, at_abide_size


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--json", action="store_true", help="print JSON instead of Markdown")
    parser.add_argument("--float32", action="store_true", help="train networks without bfloat16")
    given = parser.parse_args()
    for name in set(given.names) - set(ROWS):
        raise InputError(unknown("row", name, list(ROWS)))
    with redirect_stdout(sys.stderr), at_abide_size(not given.float32) as workload:
        results = [measure(name, workload) for name in given.names or ROWS]
    print(json.dumps(results, indent=2) if given.json else markdown(results))
    for row in (row for row in results if row["ratio"] < row["target"]):
        print(f"{row['name']} is under its target of {row['target']:,}×", file=sys.stderr)
    if differing := [result["name"] for result in results if not result["agrees"]]:
        sys.exit(f"The answers differ from the peer's in {', '.join(differing)}")


def measure(name: str, workload: Workload) -> dict[str, Any]:
    print(f"Timing {name}", file=sys.stderr)
    cores, row = joblib.cpu_count(), ROWS[name]
    torch.set_num_threads(cores)  # an earlier row's importance leaves it at one
    comparison = row.compare(workload)
    is_reduced = workload.settings.train.bfloat16 and has_bfloat16()
    target = row.target if is_reduced else row.float32_target or row.target
    context = {"peer": row.peer, "target": target, "data": workload.description, "cores": cores}
    return {"name": name, "ratio": comparison.ratio, **asdict(comparison), **context}


def markdown(results: list[dict[str, Any]]) -> str:
    lines = [
        f"On {results[0]['data']}, with {results[0]['cores']} cores.",
        "",
        "| Row | Peer | Peer, s | Ours, s | Ratio | Agreement |",
        "|---|---|---:|---:|---:|---|",
    ]
    for row in results:
        peer_s, ours_s, ratio = (_figure(row[key]) for key in ("peer_s", "ours_s", "ratio"))
        check = "**Differs:** " * (not row["agrees"]) + row["check"]
        cells = [f"`{row['name']}`", row["peer"], peer_s, ours_s, f"{ratio}×", check]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([*lines, "", *(f"- `{row['name']}`: {row['method']}" for row in results)])


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    with reported():
        main()
