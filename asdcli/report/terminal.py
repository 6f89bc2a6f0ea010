"""The ranking that ends a run in the terminal."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from asdcli.report import counts, words
from asdcli.report.run import Run


def print_ranking(run: Run, report: Path) -> None:
    auc, within, accuracy = map(run.evidence.scores, ("auc", "within_site_auc", "accuracy"))
    columns = {
        "AUC": auc["value"].map(words.number),
        "95% interval": {
            model: words.span(row["low"], row["high"]) for model, row in auc.iterrows()
        },
        **({"Within site": within["value"].map(words.number)} if run.has_sites else {}),
        "Accuracy": accuracy["value"].map(lambda value: words.number(value, ".1%")),
    }
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Model", overflow="fold")
    for name in columns:
        table.add_column(name, justify="right", no_wrap=True)
    for model in run.contenders + run.baselines:
        if [model] == run.baselines[:1]:
            table.add_row()
            table.add_row("Without imaging", style="italic")
        cells = (column[model] for column in columns.values())
        table.add_row(model, *cells, style="bold" if model == run.best else None)
    console = Console(markup=False, emoji=False, highlight=False)
    source = "SIMULATED data" if run.cohort.simulated else run.cohort.description
    console.print(f"\n{source}: {counts.headcount(run.subjects)}, {run.split}")
    console.print(table)
    if len(run.contenders) > 1:
        console.print(f"The best of {len(run.contenders)} is selected, so its score is optimistic.")
    if run.subjects["motion"].isna().all():
        console.print("Motion was not checked: the cohort has no motion values.")
    console.print(f"Report: {report}", soft_wrap=True)
