import pytest

from asdcli._util import fingerprint
from asdcli.project.watching import start_state


@pytest.mark.parametrize(
    ("edited", "reruns"),
    [("steps.tolerate", True), ("classifiers.ridge", True), ("classifiers.xgboost", False)],
)
def test_a_transfer_reruns_when_code_that_its_start_uses_changes(monkeypatch, edited, reruns):
    before, code = start_state("shipped"), fingerprint.code
    monkeypatch.setattr(
        fingerprint, "code", lambda *names: code(*names) + "!" * (f"asdcli.{edited}" in names)
    )
    assert (start_state("shipped") != before) == reruns
