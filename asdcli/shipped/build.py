"""The shipped bundle: its parts' models together, with their scores. No setting is the user's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import read_json, write_json
from asdcli.bundle.contents import Bundle
from asdcli.bundle.load import load
from asdcli.bundle.save import save
from asdcli.cohort.scans import ScanStore
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import View, edges
from asdcli.fitting.project import Project
from asdcli.project.planning import Plan
from asdcli.shipped import mapped, measure
from asdcli.shipped.example import example
from asdcli.shipped.parts import BY_SITE, FITTING, PREPARING, Part

Built = tuple[Bundle, dict[str, Any]]  # with its measurements


def build(
    work: Path, main: Part, any_atlas: Part, further: list[Part]
) -> tuple[Bundle, dict[str, Any], pd.DataFrame]:
    """The bundle, its measurements and the example scan. A part that `work` holds is kept."""
    bundle, measured = _once(work, main, _main)
    cohort = Cohort.load(work / main.name / layout.VALIDATE)
    others = [_once(work, part, partial(_further, cohort)) for part in further]
    sources = [mapped.Source.open(work / part.name) for part in further]
    mapper, measured["mapped"] = _once(work, any_atlas, partial(_any_atlas, sources))
    for other, _ in others:
        bundle = replace(
            bundle,
            atlases=bundle.atlases | other.atlases,
            references=bundle.references | other.references,
            models=bundle.models + other.models,
        )
    bundle = replace(bundle, models=bundle.models + mapper.models)
    measured["further"] = {part.name: own for part, (_, own) in zip(further, others, strict=True)}
    measured["mapped_checks"] = mapped.verdicts(bundle, sources)
    atlas = next(iter(cohort.atlases.values()))
    scans, view = (
        ScanStore(work / main.name / layout.SCANS, atlas.name),
        View(atlas.name, "pearson"),
    )
    seed = bundle.parameters["seed"]
    return (
        bundle,
        measured,
        example([edges(scans[at], view) for at in cohort.table["scan"]], atlas, seed),
    )


def _once(work: Path, part: Part, make: Callable[[Part], Built]) -> Built:
    with part.project(work):
        if not (done := Path("measured.json")).exists():
            bundle, measured = make(part)
            save(bundle, Path("bundle"))
            write_json(done, measured)
        return load(Path("bundle")), read_json(done)


def _main(part: Part) -> Built:
    """Cross-validated, and then tested at unseen institutions under other preprocessing."""
    part.train(PREPARING + FITTING)
    bundle = load(layout.MODELS / part.recipe)
    part.train(FITTING, split=BY_SITE, train={"final_fit": False})
    project, recipe = Project.open(), Plan.load("train", part.recipe).only_recipe
    unseen = measure.held_out(project, *recipe, measure.FORMS)
    pairs = zip(bundle.models, measure.scores(unseen, project).values(), strict=True)
    bundle = replace(bundle, models=tuple(replace(m, scores=(*m.scores, s)) for m, s in pairs))
    return bundle, {
        "institutions": len(project.folds.outer),
        "female": int((project.cohort.table["sex"] == "female").sum()),
        "preprocessing": measure.preprocessing(unseen),
        "checks": measure.verdicts(bundle, project.cohort.table, bundle.parameters["seed"]),
    }


def _further(main: Cohort, part: Part) -> Built:
    part.link_scans(main)
    part.train(PREPARING + FITTING, split=BY_SITE | {"inner_by_site": True})
    bundle, project = load(layout.MODELS / part.recipe), Project.open()
    recipe = Plan.load("train", part.recipe).only_recipe
    unseen = measure.held_out(project, *recipe, {measure.PUBLISHED: ()})
    models = tuple(replace(model, prevalence=bundle.data.prevalence) for model in bundle.models)
    return replace(bundle, models=models), {"source": part.source, **measure.rows(unseen, project)}


def _any_atlas(sources: list[mapped.Source], part: Part) -> Built:
    """It never sees the further scans, so they stand in for a lab's files in another atlas."""
    part.train(PREPARING + FITTING, split=BY_SITE)
    bundle, project = load(layout.MODELS / part.recipe), Project.open()
    unseen = mapped.held_out(project, *Plan.load("train", part.recipe).only_recipe, sources)
    measured = {
        name: measure.rows(own, project) for name, own in unseen.groupby("form", sort=False)
    }
    real = [source.atlas.name for source in sources]
    quoted = measure.scores(
        unseen[unseen["form"] == real[0]].assign(form=measure.PUBLISHED), project
    )
    models = tuple(
        replace(
            model, scores=(score.model_copy(update={"note": mapped.note(name, measured, real)}),)
        )
        for model, (name, score) in zip(bundle.models, quoted.items(), strict=True)
    )
    return replace(bundle, models=models), measured
