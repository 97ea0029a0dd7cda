import re
import shlex
import subprocess
import sys

import pytest

from tests.corpus import CORPUS, ROOT
from tests.vm.helpers import WatchedVM
from tgcview.events.options import OPTIONS
from tgcview.ti import Agent, AgentCallbacks, ToolingInterface, hooks
from tgcview.ti.heap import HeapIterator
from tgcview.ti.jvmti import events
from tgcview.ti.jvmti.environment import DECLARATIONS

MANUAL = (ROOT / "docs" / "tooling-interface.md").read_text()
SPEC = CORPUS.parent / "spec"
C_NAMES = {
    "omragent.h": r"\(\*([A-Za-z]+)\)\(|(OMRAgent_On\w+oad)",
    "omrmm.hdf": r"<name>(J9HOOK\w+)",
    "HeapIteratorAPI.h": r"(?m)^(j9mm_\w+)\(",
    "ibmjvmti.h": r'"(com\.ibm\.\w+)"',
    "TgcExtensions.hpp": r"bool (_\w+Requested);",
}
_, *_parts = re.split(r"\| \*\*`(\S+)`\*\*", MANUAL)
TABLE = {
    header: dict(re.findall(r"(?m)^\| `(\S+)` \| `(\S+)` \|", rows))
    for header, rows in zip(_parts[::2], _parts[1::2], strict=True)
}


def letters(name):
    return re.sub("[^a-z0-9]", "", name.lower())


def test_the_example_prints_what_the_manual_says(tmp_path):
    code, command, output = (
        re.search(rf"```{kind}\n(.*?)```", MANUAL, re.S)[1] for kind in ("python", "sh", "text")
    )
    (tmp_path / "counter.py").write_text(code)
    start = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from tgcview.cli import main; main()"
    report = subprocess.check_output(
        [sys.executable, "-P", "-c", start, *shlex.split(command)[1:]], cwd=tmp_path, text=True
    )
    assert output in report.partition("Agent output")[2]


@pytest.mark.skipif(not SPEC.is_dir(), reason="the interface definitions are not beside the checkout")
@pytest.mark.parametrize("header", C_NAMES)
def test_the_reference_has_every_c_name_and_no_other(header):
    found = re.finditer(C_NAMES[header], (SPEC / header).read_text())
    assert TABLE[header].keys() == {match[match.lastindex] for match in found}


def test_omrs_functions_and_hooks_are_all_there_under_their_own_names():
    owners = {"ti": ToolingInterface, "agent": Agent, "callbacks": AgentCallbacks, "hooks": hooks}
    rows = TABLE["omragent.h"] | TABLE["omrmm.hdf"]
    for c_name, python in rows.items():
        owner, name = python.split(".")
        assert hasattr(owners[owner], name) and letters(c_name).endswith(letters(name))
    assert {f"ti.{name}" for name in ToolingInterface.__abstractmethods__} <= set(rows.values())
    assert len(set(TABLE["omrmm.hdf"].values())) == 16


def test_each_id_finds_the_function_or_the_event_in_its_row():
    env = WatchedVM().env
    functions = {f.id: f"vm.jvmti.{f.function.__name__}" for f in env.get_extension_functions().values()}
    kinds = {key: f"events.{kind.__name__}" for key, kind in env.get_extension_events().items()}
    assert TABLE["ibmjvmti.h"] == functions | kinds
    assert all(getattr(events, name.removeprefix("events.")).id == key for key, name in kinds.items())
    for name, declared in DECLARATIONS.items():
        note = re.search(rf"`vm.jvmti.{name}` \|(.*)", MANUAL)[1]
        phases = {phase.name for phase in declared.phases}
        marks = ("Load" in note, "Live" in note, "Safe" in note)
        assert marks == (phases == {"LOAD"}, phases == {"LIVE"}, declared.callback_safe)


def test_the_heap_iterators_functions_and_the_trace_options_are_all_there():
    functions = {name.removeprefix("vm.heap.") for name in TABLE["HeapIteratorAPI.h"].values()}
    assert len(functions) == 11 and functions <= HeapIterator.__abstractmethods__
    assert sorted(TABLE["TgcExtensions.hpp"].values()) == sorted(f'"{name}"' for name in OPTIONS)
