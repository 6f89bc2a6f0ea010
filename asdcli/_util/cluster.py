"""Sending joblib's tasks to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from asdcli.errors import InputError


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("compute.cluster needs Dask: pip install '.[dask]'") from None
    with Client(address), joblib.parallel_config(backend="dask"):
        yield
