"""The tutorial's commands, run as they are written."""

import json
import re

from tests import projects

PAGE = (projects.ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_leads_from_a_folder_to_reports_and_a_shared_model(tmp_path):
    commands = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    (tmp_path / "tutorial.sh").write_text(commands)
    # One core, since starting workers costs more than they save on so small a study.
    output = projects.shell(tmp_path, "bash -e tutorial.sh", LOKY_MAX_CPU_COUNT="1")
    project = tmp_path / "my-study"

    assert "The cohort is ready to train on" in output
    assert re.search(r"multiview\s+first .*\n +pearson .* to [+−]0", output)
    assert "transfer (our-model)" in output
    summary = json.loads((project / "reports/latest/summary.json").read_bytes())
    for model in ("multiview", "transfer"):
        quoted = float(re.search(rf"^ {model} +(0\.\d+)", PAGE, re.MULTILINE)[1])
        assert abs(summary["auc"][model] - quoted) < 0.02
    for report in ("latest", "replication"):
        page = (project / "reports" / report / "report.html").read_text("utf-8")
        assert "TRIPOD" in page
        assert "<b>Simulated data:</b>" in page
    assert "sub-sim" not in projects.shell(project, "git ls-files")
