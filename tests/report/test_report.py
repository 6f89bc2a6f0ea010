import json
import re
import shutil
from dataclasses import replace
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli.analysis.metrics import summarize
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import built_in
from asdcli.cohort.table import read_own_csv
from asdcli.report import style
from asdcli.report.figures import scores
from asdcli.report.page import Figure, Note, Section, Table
from asdcli.report.sections import importance, methods
from asdcli.report.terminal import print_ranking
from asdcli.report.write import write_report
from tests.analysis.tables import cohort
from tests.report.made_up import assert_no_gaps, finish, run_in, settings, text_of, write_project

MODELS = ["linear_svm", "phenotypes_only", "rfe_gnn", "mlp"]
SITES = {"site0": "<b>x</b>", "site1": "=1+1", "site2": r"$\frac$ [red] 北京", "site3": "NA"}
LOCKED = 7


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    people = cohort(240, np.random.default_rng(0)).replace(SITES)
    people.loc[: LOCKED - 1, "site"] = "locked away"
    people.loc[LOCKED : LOCKED + 9, ["site", "diagnosis"]] = "controls", "control"
    people.loc[239, ["site", "age"]] = "alone", 77.7
    params = settings(MODELS)
    write_project(folder, params, people, locked=LOCKED)
    finish(folder, params)
    return folder


@pytest.fixture(scope="module")
def reports(project):
    return project / layout.REPORTS


@pytest.fixture(scope="module")
def page(reports):
    return (reports / "report.html").read_text(encoding="utf-8")


def test_the_summary_holds_the_source_the_size_and_each_models_auc(reports):
    predictions = read_own_csv(reports / "predictions.csv")
    assert list(predictions["model"].unique()) == MODELS
    aucs = (
        summarize(predictions.replace({"diagnosis": {"autism": "case"}}))["auc"].round(3).to_dict()
    )
    summary = json.loads((reports / "summary.json").read_text())
    assert summary == {
        "source": "abide1",
        "subjects": 240 - LOCKED,
        "best": "mlp",
        "best_auc": aucs["mlp"],
        "auc": aucs,
    }


def test_the_first_screen_answers_its_three_questions(project, page):
    best = run_in(project, settings(MODELS)).evidence.scores("auc").loc["mlp"]
    first = text_of(page.partition('id="section-1"')[0])
    assert "Real data" in first
    assert f"AUC {best['value']:.3f} mlp:" in first
    assert f"{best['low']:.2f} to {best['high']:.2f}" in first
    assert "Selected as the best of 3 models" in first
    assert "Yes, 3 of 3" in first


def test_the_flow_accounts_for_everyone_and_says_no_more_of_the_lockbox(page):
    flow = "242 subjects listed 2 left out: no scan 240 eligible 7 set aside in the lockbox"
    assert flow in text_of(page)
    assert "233 analysed" in page
    assert "locked away" not in page
    assert_no_gaps(page)


def test_only_two_tables_tell_of_single_people(project, reports):
    files = [reports / "report.html", *reports.glob("tables/*.csv"), *reports.glob("figures/*.svg")]
    texts = {path.name: path.read_text(encoding="utf-8") for path in files}
    texts["report.html"] = text_of(texts["report.html"])
    naming = {name for name, text in texts.items() if re.search(r"\b(s\d+|gone1)\b", text)}
    assert naming == {"folds.csv", "excluded.csv"}
    assert "77.7" not in texts["demographics.csv"]
    assert (
        pd.read_csv(reports / "tables/sites.csv").query("subset == 'alone'")["value"].isna().all()
    )
    assert not any(str(project) in text for text in texts.values())


def test_site_names_stay_text(reports, page):
    assert "<b>x</b>" not in page
    drawn = " ".join(ElementTree.parse(reports / "figures/sites.svg").getroot().itertext())
    for site in SITES.values():
        assert site in text_of(page)
        assert site in drawn
    for path in [*reports.glob("tables/*.csv"), reports / "predictions.csv"]:
        assert not re.search(r"(^|,)=", path.read_text(encoding="utf-8"), re.MULTILINE)
    assert "'=1+1" in (reports / "tables/demographics.csv").read_text(encoding="utf-8")


def test_every_file_that_the_page_names_is_there(reports, page):
    named = set(re.findall(r"<code>(.*?)</code>", page))
    named |= {name.replace(".svg", kind) for name in named for kind in (".png", ".pdf")}
    shown = re.findall(r"<code>(\S+)\.csv</code></p>\s*<table>", page)
    named |= {f"{name}.tex" for name in shown}
    saved = {str(path.relative_to(reports)) for path in reports.glob("[ft]*/*")}
    assert saved - named == {"tables/folds.csv", "tables/excluded.csv"}
    assert named <= saved
    assert {"figures/glass_brain.png", "figures/networks.png", "figures/training.png"} <= saved


def test_the_most_important_region_comes_first_by_name_with_its_sign(reports, page):
    name = built_in("ho").names[3]
    assert f"mlp {name} drop 0.0" in text_of(page)
    assert re.search(re.escape(name) + r" drop [\d.]+; weaker", text_of(page))
    edges = pd.read_csv(reports / "importance.csv").groupby("model").first()
    assert sorted(edges.index) == ["linear_svm", "mlp", "rfe_gnn"]
    assert edges["name_a"].eq(name).all()
    over_folds = pd.read_csv(reports.parents[1] / layout.EXPLAIN / "mlp/edges.csv")
    first = over_folds.loc[over_folds["importance"].idxmax(), "importance_se"]
    assert edges.loc["mlp", "importance_se"] == pytest.approx(1.5 * first, abs=1e-7)


def test_a_model_has_one_colour_in_tables_and_figures(project, page):
    run = run_in(project, settings(MODELS))
    figure = scores.roc_and_calibration(run.evidence, run.shown, run.palette, "autism")
    lines = figure.axes[0].lines[:-1]
    drawn = {line.get_label(): to_hex(line.get_color()) for line in lines}
    assert len(set(drawn.values())) == 6
    swatches = re.findall(r'color: (#\w+)"></i>(\w+)', page)
    assert {(model, colour.lower()) for colour, model in swatches} == set(drawn.items())


def test_the_methods_follow_the_parameters_and_list_what_they_cite(reports, page):
    methods, references = text_of(page).partition("ready to paste.")[2].split("References")
    for fact in ("233 subjects", "5-fold", "2,500 edges", "seed 0", f"numpy {np.__version__}"):
        assert fact in methods
    assert "XGBoost" not in methods
    for library in ("neuroCombat", "scikit-learn", "torch"):
        assert re.search(rf"{library} {re.escape(version(library))}(,| and|\.)", methods)
    assert "fiq" not in methods
    cited = set(re.findall(r"[(;] ?([A-Z][\w ]+?)(?: et al\.| and \w+)?, (\d{4})", methods))
    assert ("Guyon", "2002") in cited
    bibtex = (reports / "tables/references.bib").read_text(encoding="utf-8")
    assert cited == set(re.findall(r"author = {([^,]+),.*\n  year = {(\d+)}", bibtex))
    assert all(re.search(rf"{name}, [^()]*\({year}\)", references) for name, year in cited)
    assert "Machine Learning, 46, 389–422. https://doi.org/10.1023/A:1012487302797" in references


def test_the_terminal_shows_the_ranking_the_baselines_and_the_path(project, capsys):
    run = run_in(project, settings(MODELS))
    print_ranking(run, layout.REPORTS / "report.html")
    shown = capsys.readouterr().out
    order = ["mlp", "rfe_gnn", "linear_svm", "Without imaging", "site_only", "report.html"]
    assert sorted(order, key=shown.index) == order
    assert f"{run.evidence.scores('within_site_auc').loc['mlp', 'value']:.3f}" in shown


def test_the_page_opens_offline_without_errors_and_fits(reports):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium")
    api = pytest.importorskip("playwright.sync_api")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    problems, requests, address = [], [], (reports / "report.html").as_uri()
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        tab = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", problems.append)
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(address)
        widths = tab.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)")
        answers = tab.locator(".cards").bounding_box()
        overflow = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
        cut_off = [tab.eval_on_selector_all(".table, body", overflow)]
        tab.emulate_media(media="print")
        tab.set_viewport_size({"width": 688, "height": 1000})  # A4 inside its margins
        cut_off.append(tab.eval_on_selector_all(".table, body", overflow))
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert len(widths) == 12
    assert min(widths) > 300
    assert answers["y"] + answers["height"] < 720
    assert cut_off == [0, 0]


def test_a_bare_cohort_says_why_each_section_is_absent(tmp_path):
    people = cohort(60, np.random.default_rng(0), sites=1)
    people[["sex", "age", "fiq", "motion"]] = np.nan
    params = settings(["linear_svm"], scheme="holdout")
    atlas = Atlas.of("ho", pd.DataFrame({"label": range(12)}))
    write_project(tmp_path, params, people, atlas, source="folder")
    page = finish(tmp_path, params)
    assert_no_gaps(page)
    for reason in (
        "Motion was not checked",
        "no values for age, sex, IQ or motion",
        "from one site",
        "no scores by sex, age or IQ",
        "no training curves",
        "no coordinates",
        "no importance by network",
        "no agreement",
        "stability was not measured",
    ):
        assert reason in text_of(page)
    assert "Selected" not in page
    assert "site cannot account for a score" in page
    for untrue in ("ComBat", "neuroHarmonize", "stratified by site", "rule out site", "ithin-site"):
        assert untrue not in page


def test_the_report_claims_nothing_that_the_cohort_did_not_allow(tmp_path):
    people = cohort(60, np.random.default_rng(0))
    people[["age", "fiq", "viq", "piq", "tr"]] = np.nan
    params = settings(["multiview_pheno"])
    write_project(tmp_path, params, people, Atlas.of("ho", pd.DataFrame({"label": range(12)})))
    finish(tmp_path, params)
    run = run_in(tmp_path, params)
    said = " ".join(methods.section(run).blocks[1].paragraphs)
    assert "ComBat" in said and "It was given site, sex" in said
    for untrue in ("band-pass", "age effects", "vary with age", "IQ"):
        assert untrue not in said
    for low, is_doubted in ((0.49, True), (0.51, False)):
        run.evidence.metrics["low"] = low
        notes = [block.text for block in importance.section(run).blocks if isinstance(block, Note)]
        assert any("may be noise" in note for note in notes) == is_doubted


def test_a_run_without_imaging_and_a_studys_own_section(tmp_path):
    params = settings(["phenotypes_only"])
    write_project(tmp_path, params, cohort(60, np.random.default_rng(0)))
    assert "No model in this run uses imaging" in finish(tmp_path, params)
    blocks = [
        "Words <i>as</i> typed.",
        Table("own", "A table.", pd.DataFrame({"AUC": [0.12345, np.nan]})),
        Figure("own", "A figure.", lambda: style.canvas(1)),
    ]
    out = tmp_path / "published"
    write_report(run_in(tmp_path, params), out, [Section("Old", [replace(blocks[2], name="old")])])
    (out / "figures/mine.svg").write_text("the user's own")
    page = write_report(run_in(tmp_path, params), out, [Section("Study", blocks)]).read_text()
    assert "Study Words <i>as</i> typed. A table. tables/own.csv AUC 0.123 –" in text_of(page)
    assert page.index("How good") < page.index("<h2>Study") < page.index("<h2>Cohort")
    assert (out / "figures/own.png").exists()
    assert (out / "figures/mine.svg").exists()
    assert not list(out.glob("figures/old.*"))
    assert not (out / "tables/folds.csv").exists()
    assert_no_gaps(page)


def test_many_simulated_models_at_unseen_sites(tmp_path):
    params = settings([f"m{number}" for number in range(12)], scheme="site")
    atlas = Atlas.of("ho", built_in("ho").regions[:14].assign(x=np.nan))
    write_project(tmp_path, params, cohort(300, np.random.default_rng(0), 9), atlas, "simulated")
    planted = pd.DataFrame({"atlas": "ho", "region_a": 3, "region_b": [4, 5], "sign": [-1, 1]})
    write_csv(tmp_path / layout.INGEST / "simulated/planted_edges.csv", planted)
    page = finish(tmp_path, params)
    assert_no_gaps(page)
    assert "Only the best 8 of 12 models are shown" in page
    assert "jackknife over institutions" in page
    run, reports = run_in(tmp_path, params), tmp_path / layout.REPORTS
    assert len({run.palette.colour(model) for model in run.shown}) == len(run.shown) == 11
    assert pd.read_csv(reports / "tables/planted.csv")["edge_signs"].eq(0.5).all()
    right, wrong = (run.usage.recovery(planted[n : n + 1])["regions"] for n in (0, 1))
    assert right.eq(0.1).all()  # region 3, weaker
    assert set(wrong) == {0, 0.1}  # region 3 isn't stronger, and region 5 leads only by luck
    for path in [reports / "report.html", *reports.glob("figures/*.svg")]:
        assert "Simulated data" in path.read_text(encoding="utf-8")
    assert pd.read_csv(reports / "tables/metrics.csv")["data"].eq("simulated").all()
