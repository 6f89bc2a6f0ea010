"""What `asdcli compare` prints."""

import json
from typing import Any

import pandas as pd

from asdcli.predict.display import print_table, say
from asdcli.report import words

FIGURES = ["AUC", "95% interval", "Difference in AUC", "p"]
OTHER_FOLDS = "other folds"


def show(
    table: pd.DataFrame,
    settings: dict[str, dict[str, Any]],
    data: dict[str, str],
    left_out: list[str],
) -> None:
    changes = {
        name: ", ".join(f"{key}={json.dumps(value)}" for key, value in own.items())
        for name, own in settings.items()
    }
    print_table(
        ["Experiment", "Data", "Settings that differ"],
        [],
        [(name, data[name], changes[name] or "none") for name in settings],
    )
    rows: list[list[str]] = []
    for recipe, own in table.groupby("recipe", sort=False):
        rows += [
            [str(recipe)],
            *([f"  {r['experiment']}", *_figures(r)] for _, r in own.iterrows()),
        ]
    print_table(["Recipe"], FIGURES, rows)
    if table["p"].notna().any():
        say("Differences are from a recipe's first row. p is from a paired test, Holm-corrected.")
    if any(OTHER_FOLDS in row for row in rows):
        say("Runs on other folds or other people can't be paired: compare their intervals.")
    if len(table) > 1:
        say("The best row is chosen on test folds, so its score is optimistic.")
    for reason in left_out:
        say(f"Left out: {reason}")


def _figures(row: pd.Series) -> list[str]:
    own = [
        words.number(row["auc"]),
        words.span(row["auc_low"], row["auc_high"]),
    ]
    if pd.isna(row["p"]):
        return [*own, "" if pd.isna(row["against"]) else OTHER_FOLDS, ""]
    if row["difference_low"] == row["difference_high"] == 0:
        return [*own, "no change", ""]
    span = words.span(row["difference_low"], row["difference_high"], "+.2f")
    change = f"{words.number(row['difference'], '+.3f')} ({span})"
    return [*own, change, words.p_value(row["p_holm"])]
