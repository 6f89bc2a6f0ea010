"""Read each cohort's table and scans, whatever their source and format."""

from pathlib import Path

from asdcli._util import layout
from asdcli.errors import InputError
from asdcli.inputs.intake import take_in
from asdcli.inputs.roster import Roster
from asdcli.inputs.sources import abide1, folder, simulated
from asdcli.params import Data, Params
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    rosters = {"first": _roster(plan.params, is_second=False)}
    if plan.params.data.second.source is not None:
        rosters["second"] = _roster(plan.params, is_second=True)
    take_in(rosters, layout.SCANS, plan.params.compute).save(layout.INGEST)


def _roster(params: Params, is_second: bool) -> Roster:
    data = params.data
    source, path = (data.second.source, data.second.path) if is_second else (data.source, data.path)
    if source == "abide1":
        return abide1.roster(data)
    if source == "folder":
        description = "a second folder of scans" if is_second else "a folder of scans"
        return folder.roster(Path(path), data, description)
    if data.measures and data.second.source is None:
        raise InputError("data.measures names files of a cohort, and this one is simulated")
    home = layout.INGEST / ("simulated_second" if is_second else "simulated")
    settings = data.simulated.model_copy(update={"seed": data.simulated.seed + is_second})
    simulated.write_cohort(settings, home, params.compute, data.classes)
    own = Data(atlases=data.atlases, classes=data.classes, covariates=data.covariates)
    return folder.roster(home, own, f"simulated data (seed {settings.seed})")
