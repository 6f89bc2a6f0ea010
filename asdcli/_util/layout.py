"""Where a project keeps things, relative to its root. `dvc.yaml` names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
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
MODELS = Path("models/latest")
REPORTS = Path("reports/latest")
CHECKPOINTS = Path(".checkpoints")
STUDIES = Path("studies")

RESOURCES = Path(__file__).parents[1] / "resources"
