"""A training set and its held-out subjects in the subjects' space, where kernel classifiers work.

Inner products take most of such a recipe's time. They are kept on disk, outside DVC's outputs, so
that other recipes on the same views, other settings and permutations need not compute them again.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from asdcli._util import fingerprint
from asdcli._util.files import replacing
from asdcli._util.kernels import centre, gram, inner_products
from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs
from asdcli.cohort.folds import NOBODY
from asdcli.fitting.steps import TrainingSet, array_key
from asdcli.model.chain import Chain
from asdcli.model.fitted import Batch, Model

MOST_BYTES = 24e9  # of the folder: enough for four views of 10,000 subjects
LEFT_FREE = 8e9  # of the disk, or as much as the folder holds if that is more


class SubjectSpace:
    def __init__(self, training: TrainingSet, held_out: Array = NOBODY) -> None:
        self.training, self.held_out = training, held_out
        self.others = training.data.batch(held_out)
        self._grams: dict[Chain, tuple[Array, Array]] = {}
        self._latest: dict[tuple[Chain, ...], tuple[Inputs, Inputs]] = {}

    def inputs(self, model: Model) -> tuple[Inputs, Inputs]:
        """The training subjects' and the others', without their edges."""
        if (chains := model.chains) not in self._latest:
            self._latest.clear()
            count = len(self.training.rows)
            grams = [self._of(chain) for chain in chains]
            grams = grams or [(np.zeros((count, count)), np.zeros((len(self.held_out), count)))]
            train, others = (
                replace(model.assemble([], batch.table, batch.has(model)), given_grams=own)
                for batch, own in zip(
                    (self.training.subjects, self.others), zip(*grams, strict=True), strict=True
                )
            )
            sums = partial(_sums, self.training.subjects, chains) if chains else None
            self._latest[chains] = replace(train, given_sums=sums), others
        return self._latest[chains]

    def _of(self, chain: Chain) -> tuple[Array, Array]:
        if chain not in self._grams:
            paths = [self._path(chain, rows) for rows in (None, self.held_out)]
            own = _load(paths[0])
            across = (
                _load(paths[1]) if len(self.held_out) else np.empty((0, len(self.training.rows)))
            )
            if own is None or across is None:
                train, others = self._centred(chain)
                own, across = gram(train) if own is None else own, inner_products(others, train)
                _save(paths[0], own)
                _save(paths[1], across)
            self._grams[chain] = own, across
        return self._grams[chain]

    def _centred(self, chain: Chain) -> list[Array]:
        """The training subjects' edges and the others', about the mean of the first alone."""
        count = len(self.training.rows)
        both = self.training.data.batch(np.concatenate([self.training.rows, self.held_out]))
        has = both.has_view(chain.view)
        return np.split(
            centre(both.output(chain), has, has & (np.arange(len(has)) < count)), [count]
        )

    def _path(self, chain: Chain, rows: Array | None) -> Path | None:
        training = self.training
        if not training.store.kernels:
            return None
        *_, last = training.store.keys(chain.view, chain.steps, training.data, training.rows)
        whose = None if rows is None else array_key(rows)
        key = fingerprint.digest(chain.steps[-1].model_dump(), whose, fingerprint.code(__name__))
        return training.store.kernels / f"{last}.{key}.npy"


def discard_unused(folder: Path, step_keys: Collection[str]) -> None:
    """Those of steps that no recipe has any more."""
    for path in folder.glob("*.npz.*.npy"):
        if path.stem.rpartition(".")[0] not in step_keys:
            path.unlink(missing_ok=True)


def _sums(subjects: Batch, chains: tuple[Chain, ...], block: int, weights: Array) -> Array:
    chain = chains[block]
    parts = chain.blocks(subjects.source[chain.view], subjects.rows, subjects.table)
    return np.asarray(sum(weights[:, part] @ edges for part, edges in parts))


def _load(path: Path | None) -> Array | None:
    with suppress(OSError, ValueError, EOFError):
        return np.load(path) if path else None
    return None


def _save(path: Path | None, values: Array) -> None:
    if not path or path.exists() or not values.size:
        return
    with suppress(OSError):  # it is only a saving of time
        path.parent.mkdir(parents=True, exist_ok=True)
        held = sum(entry.stat().st_size for entry in os.scandir(path.parent)) + values.nbytes
        if held < MOST_BYTES and shutil.disk_usage(path.parent).free > max(held, LEFT_FREE):
            with replacing(path) as file:
                np.save(file, values)
