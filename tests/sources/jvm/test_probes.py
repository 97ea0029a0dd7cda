from types import SimpleNamespace

import pytest

from tgcview.errors import TgcviewError
from tgcview.panels import table
from tgcview.sources.jvm import contract
from tgcview.sources.jvm.probes import PROBES
from tgcview.sources.jvm.probes.probe import Method, Probe
from tgcview.ui.keys import BINDINGS


class Recording(contract.Watcher):
    attachable = True

    def __init__(self):
        super().__init__(SimpleNamespace(family="hotspot"))
        self.calls = []

    def poll(self):
        return []

    def _release(self):
        self.calls.append("release")


def time_out(watcher):
    raise TgcviewError("no answer")


def test_a_probe_that_was_begun_is_undone_once_before_the_watcher_is_released(monkeypatch):
    def row(name):
        method = Method(name, "", time_out, undo=lambda watcher: watcher.calls.append(f"undo {name}"))
        return Probe(name, "x", "light", "", hotspot=method)

    monkeypatch.setattr(contract, "PROBES", (row("used"), row("unused"), Probe("other", "y", "light", "")))
    watcher = Recording()
    assert [offer.name for offer in watcher.probes] == ["used", "unused"]
    for _ in range(2):
        with pytest.raises(TgcviewError, match="no answer"):
            watcher.probe("used")
    watcher.close()
    assert watcher.calls == ["undo used", "release"]


def test_no_key_of_a_pane_or_a_probe_is_taken_twice():
    keys = [key for binding in BINDINGS for key in binding.key.split(",")]
    assert len(keys) == len(set(keys)) and {probe.key for probe in PROBES} <= set(keys)


def test_each_probes_pane_is_in_the_table_of_panes():
    assert {probe.pane for probe in PROBES} - {None} <= {pane.name for pane in table.PANES}
