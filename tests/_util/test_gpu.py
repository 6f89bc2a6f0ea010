"""With a stand-in for a card. `tests/test_on_a_gpu.py` needs a real one."""

import threading
import time
from types import SimpleNamespace

import pytest
import torch

from asdcli._util import gpu, parallel
from asdcli.errors import InputError
from asdcli.fitting import dataset
from asdcli.params import Compute


@pytest.fixture
def card(monkeypatch):
    state = SimpleNamespace(free=8e9, fault=None)

    def ones(*shape, device):
        if state.fault:
            raise RuntimeError(state.fault)
        return torch.zeros(shape)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (state.free, 80e9))
    monkeypatch.setattr(torch, "ones", ones)
    return state


def devices(on_gpu=True, **compute):
    found = parallel.run_tasks(lambda _: gpu.device(), [0], "", Compute(**compute), on_gpu=on_gpu)
    return list(found)


@pytest.mark.parametrize(
    ("setting", "free", "seats"),
    [("auto", 8e9, 3), ("auto", 80e9, 32), ("auto", 1e9, 0), ("cuda", 1e9, 1), ("cpu", 80e9, 0)],
)
def test_a_card_holds_as_many_workers_as_its_free_memory_allows(card, setting, free, seats):
    card.free = free
    assert gpu.seats(setting, 0.5e9) == seats


def test_no_more_tasks_run_at_once_than_the_card_holds(card, monkeypatch):
    def task(_):
        time.sleep(0.02)
        return threading.get_ident()

    monkeypatch.setattr(parallel, "can_fork", lambda: False)
    card.free, many = 4e9, Compute(workers=8)
    assert len(set(parallel.run_tasks(task, range(8), "", many, threads=True, on_gpu=True))) <= 2


def test_only_tasks_that_ask_get_the_card_and_only_while_they_run(card):
    assert devices() == ["cuda"] and gpu.device() == "cpu"
    assert devices(on_gpu=False) == devices(device="cpu") == ["cpu"]
    card.free = 1e9
    assert devices() == ["cpu"]


def test_auto_takes_the_processor_where_the_card_is_unusable(card):
    card.fault = "CUDA error: no kernel image is available\nmore detail"
    assert devices() == [gpu.lent("auto", gpu.device)] == ["cpu"]
    with pytest.raises(InputError, match=r"no kernel image is available\). Set it to cpu"):
        devices(device="cuda")


def test_a_fit_that_runs_out_of_memory_starts_again_on_the_processor(card, capsys):
    def fit():
        if gpu.device() == "cuda":
            raise torch.cuda.OutOfMemoryError
        return "fitted"

    assert gpu.lent("auto", fit) == "fitted" and "out of memory" in capsys.readouterr().err
    with pytest.raises(InputError, match="ran out of memory"):
        gpu.lent("cuda", fit)


@pytest.mark.parametrize(
    ("classifier", "when_small", "when_large"),
    [("gnn", True, True), ("ridge", False, True), ("xgboost", False, False)],
)
def test_inner_products_go_to_the_card_only_in_a_large_cohort(
    toy, monkeypatch, classifier, when_small, when_large
):
    job = toy.job(classifier=classifier)
    assert job.takes_gpu == when_small
    monkeypatch.setattr(dataset, "MANY_SUBJECTS", len(job.data.table))
    assert job.takes_gpu == when_large
