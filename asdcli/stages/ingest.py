"""Read each cohort's table and scans, whatever their source and format."""

from collections.abc import Mapping
from pathlib import Path

from asdcli._util import layout
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.schema import listed
from asdcli.errors import InputError
from asdcli.inputs.intake import take_in
from asdcli.inputs.region_tables import named_atlases
from asdcli.inputs.roster import Roster
from asdcli.inputs.sources import abide1, folder, simulated
from asdcli.params import Params
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    data = plan.params.data
    atlases = named_atlases(data.atlases)
    rosters = {"first": _roster(plan.params, atlases, is_second=False)}
    if data.second.source is not None:
        rosters["second"] = _roster(plan.params, atlases, is_second=True)
    intake, faults = take_in(rosters, atlases, layout.SCANS, plan.params.compute)
    if faults:
        raise InputError(
            "these files can't be used. Mend them, or remove them: a subject of your own is then "
            f"left out, and a file of ABIDE's is downloaded again.{listed(faults)}"
        )
    intake.save(layout.INGEST)


def _roster(params: Params, atlases: Mapping[str, Atlas | None], is_second: bool) -> Roster:
    data = params.data
    source, path = (data.second.source, data.second.path) if is_second else (data.source, data.path)
    if source == "abide1":
        return abide1.roster(data.abide1, list(atlases))
    if source == "folder":
        description = "a second folder of scans" if is_second else "a folder of scans"
        return folder.roster(Path(path), atlases, data.coding.model_dump(), description)
    home = layout.INGEST / ("simulated_second" if is_second else "simulated")
    settings = data.simulated.model_copy(update={"seed": data.simulated.seed + is_second})
    simulated.write_cohort(settings, home, params.compute)
    return folder.roster(home, atlases, {}, f"simulated data (seed {settings.seed})")
