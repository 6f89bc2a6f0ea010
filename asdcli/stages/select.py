"""Fit each recipe's remaining steps, such as RFE and PCA, on every training set."""

from asdcli._util import fingerprint, layout
from asdcli._util.files import keep_only, write_json
from asdcli.fitting.kernels import discard_unused
from asdcli.fitting.project import Project
from asdcli.fitting.shared import fit_missing, needs
from asdcli.fitting.transfer import start_columns
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    project = Project.open()
    final_fit = plan.params.train.final_fit
    by_recipe = {name: needs(project, recipe, final_fit) for name, recipe in plan.recipes.items()}
    wanted = [need for recipe_needs in by_recipe.values() for need in recipe_needs]
    used = fit_missing(
        project, wanted, layout.SELECT, "Fitting the other steps", plan.params.compute
    )
    # A recipe's later stages depend on its own receipt, so another recipe's change spares them.
    for name, recipe in plan.recipes.items():
        columns = start_columns(recipe, project.cohort)
        starts = [project.data.table[column].tolist() for column in columns]
        receipt = fingerprint.digest([need.keys for need in by_recipe[name]], *starts)
        write_json(path := layout.SELECT / f"{name}.json", receipt)
        used.add(path)
    keep_only(layout.SELECT, used)
    discard_unused(layout.SHARED, {need.keys[-1] for need in wanted})
