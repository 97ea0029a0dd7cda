from contextlib import contextmanager

import pytest

from tests.vm.helpers import WatchedVM
from tgcview.ti.jvmti import JvmtiError


@contextmanager
def fails_with(code):
    with pytest.raises(JvmtiError) as caught:
        yield caught
    assert caught.value.code is code


def small(workload="steady", options=""):
    """Its batches have 40 requests, so that an event for each call stays quick."""
    return WatchedVM(workload, f"-Xmx8m -Xmn1m -Xtgc: -Dsim.rate=2 {options}")


def another_agent(watched):
    other = WatchedVM.__new__(WatchedVM)
    watched.vm.load_agent(other)
    return other
