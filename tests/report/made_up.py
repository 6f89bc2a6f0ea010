"""A project folder with made-up outputs of the stages before `evaluate`."""

import html
import re
from contextlib import chdir
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli.analysis.confounds import further_confounds
from asdcli.atlases.catalogue import built_in
from asdcli.atlases.edges import edge_ends
from asdcli.cohort.table import Cohort
from asdcli.model.recipes import resolve
from asdcli.params import Params, checked, read_yaml
from asdcli.project.planning import Plan
from asdcli.report.run import Run
from asdcli.stages import evaluate, report
from tests.analysis.tables import predictions
from tests.conftest import ROOT

EXPLAINED = ["importance", "importance_se", "pattern", "sign_agreement"]


def settings(models, **split):
    """The default parameters. A name that is no recipe becomes a copy of `linear_svm`."""
    given = read_yaml(ROOT / "params.yaml")
    built_in = Params().recipes
    given["recipes"] = dict.fromkeys(models, built_in["linear_svm"]) | built_in
    given["split"] |= split
    given["evaluate"]["learning_curve"] = False  # it would need the scans
    return checked(Params, given | {"models": models})


def write_project(folder, params, people, atlas=None, source="abide1", locked=0, **facts):
    """Each model is better than the one before. Region 3 matters most, and is weaker in autism."""
    rng, atlas = np.random.default_rng(0), atlas or built_in("ho")
    excluded = pd.DataFrame(
        {"subject": ["gone1", "gone2"], "site": "site0", "reason": "no scan", "detail": ""}
    )
    cohort = Cohort(people, excluded, {atlas.name: atlas}, source, "Made-up data", [], "", **facts)
    cohort.save(folder / layout.VALIDATE)
    people = people[locked:]
    folds = _folds(people, params.split, rng)
    write_csv(folder / layout.SPLIT / "folds.csv", folds)
    tested = folds[folds["role"] == "test"].merge(people)

    def scores(model, distance):
        y = (tested["diagnosis"] == "case").to_numpy()
        table = predictions(y, distance * (y - 0.5) + rng.normal(size=len(y)), model)
        return table.assign(**tested[["repeat", "fold", "subject", "site"]])

    baselines = ["site_only", "phenotypes_only"] + ["motion_only"] * int(people["motion"].any())
    baselines += [confound.baseline for confound in further_confounds(cohort)]
    baselines = {model: scores(model, 0) for model in baselines}

    for place, model in enumerate(params.models, start=1):
        distance = 2.5 * (place / len(params.models)) ** 2
        epochs = np.arange(20 * (model in ("mlp", "rfe_gnn")))
        tables = {
            "predictions": baselines.get(model, scores(model, distance)),
            "curves": pd.DataFrame({"repeat": 0, "fold": 0, "epoch": epochs, "loss": 0.9**epochs}),
            "choices": pd.DataFrame({"repeat": 0, "fold": [0, 1], "setting": "C", "value": 0.1}),
            "permutations": pd.DataFrame({"permutation": epochs, "auc": 0.5}),
        }
        for name, table in tables.items():
            write_csv(folder / layout.TRAIN / model / f"{name}.csv", table)
        for name, table in _explained(atlas, rng).items():
            kept = table[:0] if model == "phenotypes_only" else table
            write_csv(folder / layout.EXPLAIN / model / f"{name}.csv", kept)

    stages = ["before", "after"]
    means = pd.MultiIndex.from_product([stages, people["site"].unique()], names=["stage", "site"])
    tables = {
        "predictions": pd.concat(baselines.values()),
        "site_effects": pd.DataFrame({"stage": stages, "balanced_accuracy": 0.9, "chance": 0.25}),
        "site_means": means.to_frame().assign(mean=0.3, sd=0.1),
    }
    for name, table in tables.items():
        write_csv(folder / layout.CONFOUNDS / f"{name}.csv", table)


def _folds(people, split, rng):
    tables = []
    for repeat in range(split.repeats):
        place = rng.permutation(len(people)) % split.folds
        if split.scheme == "site":
            place = pd.factorize(people["institution"])[0]
        for fold in range(1 if split.scheme == "holdout" else place.max() + 1):
            role = np.where(place == fold, "test", "train")
            columns = {"repeat": repeat, "fold": fold, "subject": people["subject"], "role": role}
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def _explained(atlas, rng):
    def measured(table, planted):
        noise = pd.DataFrame(rng.random((len(table), 4)) * [0.01, 0.002, 0.1, 1], columns=EXPLAINED)
        noise.loc[np.asarray(planted), ["importance", "pattern"]] += [0.05, -0.4]
        return table.join(noise)

    first, second = edge_ends(atlas.size)
    edges = pd.DataFrame({"view": 0, "atlas": atlas.name, "region_a": first, "region_b": second})
    regions = pd.DataFrame({"kind": "region", "atlas": atlas.name, "a": range(atlas.size), "b": ""})
    ends = combinations_with_replacement(sorted(set(atlas.networks)), 2)
    pairs = pd.DataFrame(ends, columns=["a", "b"]).assign(kind="network_pair")
    groups = [measured(regions, regions["a"] == 3), measured(pairs, pairs.index == 0)]
    edges = measured(edges, (first == 3) & (second < 9))
    return {
        "edges": edges.assign(selected=rng.integers(6, size=len(edges)) / 5),
        "groups": pd.concat(groups).assign(edges=10, top_share=0.6),
    }


def finish(folder, params):
    """Run the evaluate and report stages, and return the page."""
    plan = Plan(params, {name: resolve(params, name) for name in params.models}, "")
    with chdir(folder):
        evaluate.run(plan)
        report.run(plan)
    return (folder / layout.REPORTS / "report.html").read_text(encoding="utf-8")


def run_in(folder, params):
    return Run(params, {name: resolve(params, name) for name in params.models}, folder)


def text_of(page):
    body = re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(body).split())


def assert_no_gaps(page):
    assert not re.search(r"\b(nan|NaN|None|inf)\b|<NA>", text_of(page))
