import pandas as pd

from asdcli.report.page import Page, Section, Table

SITE = r"A&B \input{x} 50% é{"


def test_tables_are_rounded_and_a_users_text_stays_text_for_word_and_latex(tmp_path):
    data = pd.DataFrame({"site": [SITE], "auc": [0.81234567], "p": [1.234567e-7]})
    shown = pd.DataFrame({"Site": [SITE], "AUC": ["0.812\n0.77 to 0.84"]})
    Page("", "", True, [Section("", [Table("sites", "By site.", data, shown)])], {}).write(tmp_path)
    assert ",0.8123,1.235e-07," in (tmp_path / "tables/sites.csv").read_text("utf-8")
    latex = (tmp_path / "tables/sites.tex").read_text("utf-8")
    assert r"A\&B \textbackslash{}input\{x\} 50\% é\{ & 0.812 (0.77 to 0.84) \\" in latex
    rich_text = (tmp_path / "tables/tables.rtf").read_text("ascii")
    assert r"A&B \u92\'3finput\u123\'3fx\u125\'3f 50% \u233\'3f\u123\'3f}" in rich_text
    assert rich_text.count("{") == rich_text.count("}")
    assert all("Simulated data. By site." in text for text in (latex, rich_text))
