"""Compute each view that a recipe uses, and each starting model's scores, unless they are there."""

from pathlib import Path

from asdcli._util import layout
from asdcli._util.files import keep_only
from asdcli.cohort.table import Cohort
from asdcli.connectivity.store import ViewStore
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.predict.start import ensure_start
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    cohort = Cohort.load(layout.VALIDATE)
    store = ViewStore.of(cohort, layout.CONNECTIVITY)
    views: dict[View, Path] = {}
    for name, recipe in plan.recipes.items():
        for choice in recipe.choices():
            for view, _ in recipe.choose(choice).chains(recipe.views(cohort)):
                if view.needs_series and view.atlas in cohort.matrix_atlases:
                    raise InputError(
                        f"{name} uses {view.kind} connectivity, which needs time series, and this "
                        f"cohort has correlation matrices: take {name} out of `models`"
                    )
                has_forms = recipe.features and recipe.features.other_forms
                forms = view.other_forms(cohort.atlases) if has_forms else []
                views |= {each: store.path(each) for each in (view, *forms)}
    starts = [
        ensure_start(name, recipe, cohort, store, plan.params)
        for name, recipe in plan.recipes.items()
        if recipe.start_from
    ]
    keep_only(store.folder, {*views.values(), *starts})
    for view in views:
        store.ensure(view, cohort, layout.SCANS, plan.params.compute)
    store.seal()
