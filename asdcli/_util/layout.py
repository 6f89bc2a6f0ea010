"""Where a project keeps things, relative to its root. `dvc.yaml` names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
LOCKBOX = Path("lockbox.json")
COHORT = Path("data/cohort")
PLAN = Path("data/plan")
INGEST = Path("data/ingest")
SCANS = INGEST / "scans"
VALIDATE = Path("data/validate")
CONNECTIVITY = Path("data/connectivity")
SPLIT = Path("data/split")
HARMONIZE = Path("data/harmonize")
SELECT = Path("data/select")
TRAIN = Path("data/train")
CONFOUNDS = Path("data/confounds")
EVALUATE = Path("data/evaluate")
EXPLAIN = Path("data/explain")
LEAKAGE = Path("data/leakage")
TRANSFER = Path("data/transfer_study")
MODELS = Path("models/latest")
REPORTS = Path("reports/latest")
CHECKPOINTS = Path(".checkpoints")
SHARED = CHECKPOINTS / ".shared"  # work that recipes reuse; deleting it costs only time
STUDIES = Path("studies")

# What each stage writes, and so what DVC may delete. `*` stands for a recipe's name.
OUTPUTS = {
    "plan": [PLAN],
    "ingest": [INGEST],
    "validate": [VALIDATE],
    "connectivity": [CONNECTIVITY],
    "split": [SPLIT],
    "harmonize": [HARMONIZE],
    "select": [SELECT],
    "train": [TRAIN / "*", MODELS / "*"],
    "confounds": [CONFOUNDS],
    "evaluate": [EVALUATE, REPORTS / "predictions.csv", REPORTS / "plots"],
    "explain": [EXPLAIN / "*"],
    "report": [REPORTS / name for name in ("report.html", "importance.csv", "figures", "tables")],
    "leakage": [LEAKAGE],
    "transfer": [TRANSFER],
}
SUMMARY = REPORTS / "summary.json"  # an output too, but one that git keeps and changes

RESOURCES = Path(__file__).parents[1] / "resources"
