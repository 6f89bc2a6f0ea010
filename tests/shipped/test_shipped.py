import json

import numpy as np
import pandas as pd
import pytest

from asdcli import params
from asdcli.bundle.save import save
from asdcli.cohort.scans import Scan
from asdcli.connectivity.series import Context, after
from asdcli.model import recipes
from asdcli.predict.choice import SHIPPED
from asdcli.shipped.build import RECIPE, build
from asdcli.shipped.card import MEASUREMENTS, card
from asdcli.shipped.example import example as simulate
from asdcli.shipped.measure import UNFITTED
from tests.conftest import ROOT


def test_the_card_describes_the_shipped_model():
    assert (ROOT / "docs/model-card.md").read_text("utf-8") == card(SHIPPED)


def test_the_shipped_model_is_the_built_in_recipe(shipped):
    assert shipped.bundle.models[0].recipe == recipes.resolve(params.Params(), RECIPE)
    assert len(shipped.bundle.models) == 12
    assert all(model.tolerates_preprocessing for model in shipped.bundle.models)
