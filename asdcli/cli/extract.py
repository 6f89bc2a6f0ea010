from pathlib import Path
from typing import Annotated

import typer

from asdcli.errors import InputError


def extract(
    images: Annotated[
        list[Path], typer.Argument(help="4D images in MNI space, or an fMRIPrep folder.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the series.")] = Path(
        "data/cohort"
    ),
    atlas: Annotated[
        list[str] | None,
        typer.Option(
            help="A catalogue atlas, or NAME=IMAGE; may be repeated.", show_default="cc200, ho"
        ),
    ] = None,
    confounds: Annotated[
        Path | None, typer.Option(help="Table to regress out of a single image.")
    ] = None,
    censor: Annotated[
        float | None,
        typer.Option(min=0, help="Censor volumes that move more than this many mm."),
    ] = None,
    task: Annotated[str | None, typer.Option(help="BIDS task.", show_default="rest")] = None,
    tr: Annotated[
        float | None,
        typer.Option(min=0.05, max=10, help="Repetition time in seconds, if the images lack it."),
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, show_default="one per core")] = None,
) -> None:
    """Turn preprocessed images into region series."""
    from asdcli.atlases.catalogue import DEFAULT_PAIR
    from asdcli.cohort.schema import listed
    from asdcli.inputs.extract.atlases import load_atlas
    from asdcli.inputs.extract.runs import find_runs
    from asdcli.inputs.extract.signals import Job, extract_all

    runs, other_tasks = find_runs(images, task, confounds)
    job = Job([load_atlas(choice) for choice in atlas or DEFAULT_PAIR], output, censor, tr, task)
    faults = extract_all(runs, job, workers)
    print(f"Extracted {len(runs) - len(faults)} of {len(runs)} runs to {output}")
    for other, count in other_tasks.items():
        print(f"Passed over {count} of task {other}; --task {other} extracts them")
    if bare := sum(run.confounds is None and run not in faults for run in runs):
        print(f"{bare} had no confounds table: only trends were removed, and motion is unknown")
    if faults:
        raise InputError(f"these could not be extracted:{listed(list(faults.values()))}")
