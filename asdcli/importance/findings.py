"""What one fold's model uses."""

from dataclasses import dataclass

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.folds import Fold
from asdcli.fitting.dataset import Dataset
from asdcli.importance.catalogue import Catalogue
from asdcli.importance.patterns import patterns
from asdcli.importance.shuffling import Shuffler
from asdcli.importance.trial import Group, Trial
from asdcli.model.fitted import Model
from asdcli.params import Explain


@dataclass(frozen=True, eq=False)
class Findings:
    """By the catalogue's edges and groups."""

    edges: Array  # the drop in AUC; all NaN where single edges weren't shuffled
    groups: Array
    pattern: Array  # NaN for an edge that was dropped ahead of selection
    used: Array  # whether the edge got through to the classifier


def examine(
    model: Model, data: Dataset, fold: Fold, catalogue: Catalogue, settings: Explain, seed: int
) -> Findings:
    """Importance comes from the fold's test subjects, and the pattern from its training set."""
    classifier, count = model.recipe.classifier, len(catalogue.edges)
    rows = catalogue.rows([chain.columns for chain in model.feature_chains])
    trial = Trial.of(model, *data.subjects(fold.test), data.cases[fold.test])
    shuffles = settings.network_shuffles if classifier.is_network else settings.shuffles
    shuffler = Shuffler(trial, shuffles, fold.seed(seed))

    in_graph = np.arange(count if classifier.graph_kind else 0)  # it has every edge of the one view
    edges = np.zeros(count)
    if classifier.needs_regions and not settings.network_edges:
        edges[:] = np.nan
    elif classifier.needs_regions:
        singles = [Group(np.array([n]), in_graph[row : row + 1]) for n, row in enumerate(rows)]
        edges[rows] = shuffler.group_drops(singles)
    else:
        edges[rows] = shuffler.edge_drops()

    groups = list(map(Group, catalogue.places(rows), catalogue.places(in_graph), strict=True))

    pattern = np.full(count, np.nan)
    columns, correlations = zip(*patterns(model, data, fold.train), strict=True)
    pattern[catalogue.rows(list(columns))] = np.concatenate(correlations)
    return Findings(edges, shuffler.group_drops(groups), pattern, np.isin(np.arange(count), rows))
