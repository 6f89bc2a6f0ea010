"""Autism against typical development from resting-state connectivity. For research only."""

import importlib
from typing import Any

# Imported on first use and by name: `--help` stays quick, and no stage's code hash follows them.
_HOMES = {
    "load_model": "predict.choice",
    "Predictor": "predict.predictor",
    "Prediction": "predict.results",
    "Connectivity": "estimators",
    "StepTransformer": "estimators",
    "Classifier": "estimators",
    "load_cohort": "estimators.cohort",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
