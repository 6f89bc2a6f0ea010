import runpy
from types import SimpleNamespace

import pytest

from asdcli.params import Section, read_yaml
from tests.projects import ROOT

generate = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/tools/generate.py")))


class Undescribed(Section):
    depth: int = 1


@pytest.mark.parametrize("name", generate.PAGES)
def test_a_generated_page_is_current(name):
    committed = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert committed == generate.PAGES[name](), "run `python docs/tools/generate.py`"


def test_every_setting_in_params_yaml_is_on_the_page():
    page = generate.settings_page()
    for section, settings in read_yaml(ROOT / "params.yaml").items():
        keys = [f"{section}.{key}" for key in settings] if isinstance(settings, dict) else []
        assert all(f"`{key}`" in page for key in [section, *keys])


def test_a_setting_must_be_described():
    with pytest.raises(LookupError, match=r"Undescribed\.depth"):
        generate._description(Undescribed, "depth")
