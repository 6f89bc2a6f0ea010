"""With stand-ins for a card, since the tests run without one."""

import pytest

from asdcli.fitting import gpu
from asdcli.params import Compute


@pytest.mark.parametrize(
    ("classifier", "given", "free", "workers"),
    [
        ("gnn", {}, 8e9, 4),
        ("gnn", {"workers": 16}, 8e9, 4),
        ("gnn", {"workers": 2}, 8e9, 2),
        ("gnn", {}, 1e9, 1),
        ("gnn", {}, 80e9, None),
        ("gnn", {}, None, None),
        ("gnn", {"device": "cpu"}, 1e9, None),
        ("ridge", {}, 1e9, None),
    ],
)
def test_workers_are_cut_back_to_what_the_card_holds(
    toy, monkeypatch, classifier, given, free, workers
):
    monkeypatch.setattr(gpu.shutil, "which", lambda _: "nvidia-smi")
    monkeypatch.setattr(gpu.joblib, "cpu_count", lambda: 16)
    monkeypatch.setattr("asdcli.classifiers.networks.device.free_bytes", lambda _: free)
    assert gpu.within_card(Compute(**given), toy.job(classifier=classifier)).workers == workers
