"""The explain stage's tables, on simulated data whose answer is known."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from asdcli.atlases.catalogue import built_in
from asdcli.atlases.edges import edge_ends
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Folds, make_folds
from asdcli.connectivity.views import View
from asdcli.fitting.crossval import Job
from asdcli.importance import patterns
from asdcli.importance.catalogue import Catalogue
from asdcli.importance.findings import Findings, examine
from asdcli.importance.tables import EDGE_COLUMNS, GROUP_COLUMNS, edge_table, group_table
from asdcli.importance.trial import Group, Trial
from asdcli.inputs.sources.simulated import planted_edges
from asdcli.stages import plan
from tests import cohorts, projects

HO = built_in("ho")
PLANTED = planted_edges(HO)
SETTINGS = cohorts.DEFAULTS.explain
DROP = {"drop_regions": {"labels": ["3455"]}}
RFE = {"rfe": {"keep": 300, "step": 0.2, "C": 1.0}}
HARMONIZE = {"harmonize": cohorts.DEFAULTS.harmonize.model_dump()}


def fitted(recipe, count):
    cohort, data = cohorts.simulated(subjects=400, sites=2, effect=1.5)
    job = Job(replace(recipe, calibration="none", grid={}), recipe.views(cohort), data, Runtime())
    folds = make_folds(data.table, cohorts.split(folds=3), seed=0).outer[:count]
    models = [job.fit(fold) for fold in folds]
    return data, Catalogue.of(job.views, data.atlases, {}), list(zip(models, folds, strict=True))


def tables(recipe, count=3, settings=SETTINGS):
    data, catalogue, fits = fitted(recipe, count)
    found = [examine(model, data, fold, catalogue, settings, seed=0) for model, fold in fits]
    return edge_table(catalogue, found, selects=True), group_table(catalogue, found)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("linear_svm", {}),
        ("multiview", {}),
        ("rbf_svm", {"steps": [DROP, HARMONIZE, "scale", {"pca": {"components": 60}}]}),
        ("xgboost", {}),
    ],
)
def test_the_planted_edges_regions_and_networks_come_first_with_the_right_sign(name, changes):
    edges, groups = tables(cohorts.quick(name, **changes))
    edges = edges.merge(PLANTED, how="left")
    # Chance would put 0.06 planted edges among the first ten.
    assert edges.nlargest(10, "importance")["sign"].notna().sum() >= 5
    planted = edges.dropna(subset="sign")
    assert (np.sign(planted["pattern"]) == planted["sign"]).all()

    regions = groups[groups["kind"] == "region"].nlargest(3, "importance")
    assert set(regions["a"]) <= {*PLANTED["region_a"], *PLANTED["region_b"]}
    pairs = groups[groups["kind"] == "network_pair"].set_index(["a", "b"])
    signs = np.sign(pairs.nlargest(2, "importance")["pattern"]).to_dict()
    assert signs == {("default", "default"): -1, ("somatomotor", "subcortical"): 1}


def test_an_edge_that_selection_dropped_has_a_pattern_but_no_importance():
    edges, groups = tables(cohorts.quick("linear_svm", steps=[DROP, HARMONIZE, RFE]), count=2)
    assert len(edges) == 110 * 109 // 2 == groups["edges"][groups["kind"] != "region"].sum()
    assert (groups["edges"][groups["kind"] == "region"] == 109).sum() == 110
    assert edges["selected"].sum() == 300
    never = edges[edges["selected"] == 0]
    assert len(never) and not never["importance"].any() and never["pattern"].all()


def test_a_graph_network_has_single_edges_only_on_request():
    recipe = cohorts.quick("rfe_gnn", keep=30, limits={"epochs": 3, "width": 4})
    edges, groups = tables(recipe, count=1)
    assert edges["importance"].isna().all() and edges["pattern"].any()
    assert groups["importance"].notna().all() and groups["importance"].any()
    edges, _ = tables(recipe, 1, SETTINGS.model_copy(update={"network_edges": True}))
    assert edges["importance"].notna().all()
    assert set(edges["selected"][edges["importance"] != 0]) == {1}


def test_the_pattern_is_the_harmonized_edges_correlation_with_the_training_scores(monkeypatch):
    monkeypatch.setattr(patterns, "SUBJECTS_AT_ONCE", 17)
    data, _, [(model, fold)] = fitted(cohorts.quick("linear_svm"), 1)
    features, table = data.subjects(fold.train)
    (chain,) = model.chains
    harmonized = chain.steps[0].apply(chain.states[0], features[chain.view], table)
    expected = pd.DataFrame(harmonized).corrwith(pd.Series(model.score(features, table)))
    [(columns, pattern)] = patterns.patterns(model, data, fold.train)
    assert len(columns) == len(expected)
    np.testing.assert_allclose(pattern, expected, atol=1e-4)


def test_under_pca_a_region_is_shuffled_in_every_view_before_the_projection():
    recipe = cohorts.quick("multiview", steps=["fill", {"pca": {"components": 5}}])
    data, catalogue, [(model, fold)] = fitted(recipe, 1)
    features, table = data.subjects(fold.test)
    trial = Trial.of(model, features, table, data.cases[fold.test])
    order, touches = np.arange(len(table))[::-1], (np.array(edge_ends(HO.size)) == 4).any(axis=0)
    views = [chain.view for chain in model.chains]
    shuffled = {view: np.where(touches, features[view][order], features[view]) for view in views}
    assert len(views) == 2
    np.testing.assert_allclose(
        trial.shuffled(Group(catalogue.members[4]), order).edges,
        model.inputs(shuffled, table).edges,
        atol=1e-4,
    )


def test_folds_are_summed_up_by_mean_error_and_shares():
    catalogue = Catalogue.of([View("ho", "pearson")], {"ho": HO}, {})
    edges, groups = np.ones(len(catalogue.edges)), len(catalogue.groups)
    rising, falling = np.arange(groups, dtype=float), np.arange(groups, 0.0, -1)
    folds = [
        Findings(drop * edges, ranks, pattern * edges, used * edges > 0)
        for drop, ranks, pattern, used in [
            (0.1, falling, 0.5, 1),
            (0.3, falling, 0.2, 1),
            (0.2, rising, -0.1, 0),
        ]
    ]
    row = edge_table(catalogue, folds, selects=True).iloc[0]
    expected = [0.2, 0.1 / 3**0.5, 0.2, 2 / 3, 2 / 3]
    assert list(row[EDGE_COLUMNS[4:]]) == pytest.approx(expected)
    assert edge_table(catalogue, folds, selects=False)["selected"].isna().all()
    shares = group_table(catalogue, folds).groupby("kind")["top_share"]
    for _, share in shares:
        assert list(share) == pytest.approx([2 / 3] * 10 + [0] * (len(share) - 20) + [1 / 3] * 10)


def test_the_stage_writes_both_tables_and_only_headers_where_they_dont_apply(tmp_path):
    def read(recipe):
        found = [pd.read_csv(f"data/explain/{recipe}/{name}.csv") for name in ("edges", "groups")]
        assert [list(table) for table in found] == [EDGE_COLUMNS, GROUP_COLUMNS]
        return found

    with contextlib.chdir(projects.run_stages(projects.create(tmp_path), "explain")):
        assert all(table.empty for table in read("phenotypes_only"))
        edges, groups = read("linear_svm")
        assert len(edges) == 6105 and edges.notna().all(axis=None)
        assert groups[GROUP_COLUMNS[4:]].notna().all(axis=None)

        table = pd.read_csv("data/validate/cohort.csv")
        folds = Folds.load(tmp_path / "data/split", table)
        for place in (1, 2):
            test = folds.outer[place].test
            controls = test[table["diagnosis"][test] == "control"]
            folds.outer[place] = replace(folds.outer[place], test=controls)
        folds.save(tmp_path / "data/split", table)
        projects.run_stage("explain", "linear_svm")
        edges, _ = read("linear_svm")
        assert edges["importance"].notna().all() and edges["importance_se"].isna().all()

        for switch in ({"recipes.linear_svm.explain": False}, {"explain.shuffles": 0}):
            projects.change(tmp_path, {"recipes.linear_svm.explain": True} | switch)
            plan.run()
            projects.run_stage("explain", "linear_svm")
            assert all(table.empty for table in read("linear_svm"))
