"""Fit each recipe's steps up to its harmonization, on every training set."""

from asdcli._util import layout
from asdcli._util.files import keep_only
from asdcli.fitting.phenotypes import check_measures, check_phenotypes
from asdcli.fitting.project import Project
from asdcli.fitting.shared import fit_missing, needs
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    project = Project.open()
    check_phenotypes(plan.recipes, project.cohort, project.folds)  # at the first chance
    if any(recipe.features and recipe.features.measures for recipe in plan.recipes.values()):
        check_measures(project.cohort, project.folds, layout.SCANS)
    wanted = [
        need
        for recipe in plan.recipes.values()
        if recipe.steps  # the plan cuts them off after `harmonize`
        for need in needs(project, recipe, plan.params.train.final_fit)
    ]
    used = fit_missing(project, wanted, layout.HARMONIZE, "Harmonizing", plan.params.compute)
    keep_only(layout.HARMONIZE, used)
