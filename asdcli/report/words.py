"""Numbers and lists as the report writes them."""

import re

import pandas as pd

from asdcli._util.prose import listing as listing

MISSING = "–"
METRIC_NAMES = {
    "auc": "AUC",
    "within_site_auc": "Within-site AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
    "brier": "Brier score",
}
COLUMN_NAMES = {
    "fiq": "full-scale IQ",
    "viq": "verbal IQ",
    "piq": "performance IQ",
    "eyes": "eye status",
}


def number(value: float, form: str = ".3f") -> str:
    unsigned_zero = form.replace(".", "z.")
    return MISSING if pd.isna(value) else format(value, unsigned_zero).replace("-", "−")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def p_clause(p: float) -> str:
    clause = f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"
    return clause.replace(" ", "\N{NO-BREAK SPACE}")


def span(low: float, high: float, form: str = ".2f") -> str:
    return MISSING if pd.isna(low) else f"{number(low, form)} to {number(high, form)}"


def estimates(
    table: pd.DataFrame, value: str = "value", between: str = "\n", form: str = ""
) -> pd.Series:
    """Each row's value with its interval. In a table's cell, a second line is set small."""
    sign = "+" if value == "difference" else ""
    fine, coarse = form or f"{sign}.3f", form or f"{sign}.2f"
    rows = table[[value, "low", "high"]].itertuples(index=False)
    texts = [
        MISSING if pd.isna(middle) else f"{number(middle, fine)}{between}{span(low, high, coarse)}"
        for middle, low, high in rows
    ]
    return pd.Series(texts, index=table.index, dtype=object)


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    """From a message, which may lack its capital and its full stop."""
    return f"{text[0].upper()}{text[1:].removesuffix('.')}."


def plain(text: str) -> str:
    """With the table's column names in ordinary words."""
    return re.sub(rf"\b({'|'.join(COLUMN_NAMES)})\b", lambda found: COLUMN_NAMES[found[0]], text)
