from dataclasses import replace

import numpy as np
import pytest

from asdcli.errors import InputError
from asdcli.model.features import Features


def filters(toy, band_pass, tr, has_series=True):
    matrices = [] if has_series else ["toy"]
    cohort = replace(toy.cohort, table=toy.cohort.table.assign(tr=tr), matrix_atlases=matrices)
    return [view.band_pass for view in Features(band_pass=band_pass).views(cohort)]


def test_both_goes_without_the_filter_only_where_nobody_can_have_it(toy):
    assert filters(toy, "both", 2.0) == [False, True]
    assert filters(toy, "both", np.nan) == filters(toy, "both", 2.0, has_series=False) == [False]
    with pytest.raises(InputError, match="needs time series and a `tr`"):
        filters(toy, True, np.nan)


@pytest.mark.parametrize("band_pass", ["both", True])
def test_subjects_who_alone_lack_a_tr_are_named(toy, band_pass):
    tr = np.where(toy.cohort.table.index.isin([3, 40]), np.nan, 2.0)
    with pytest.raises(InputError, match=r"but not person3, person40\. Give"):
        filters(toy, band_pass, tr)
    assert filters(toy, False, tr) == [False]
