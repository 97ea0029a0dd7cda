import os
import subprocess
import sys

import pytest

from tests.corpus import ROOT
from tgcview.ti import ErrorCode, TIError
from tgcview.vm import SimulatedVM


class Agent:
    def __init__(self, load_error=None, unload_error=None):
        self.load_error, self.unload_error, self.calls = load_error, unload_error, []

    def on_load(self, ti, vm, options, callbacks):
        self.calls.append(f"load {options}")
        callbacks.on_pre_fork = lambda: self.calls.append("pre")
        callbacks.on_post_fork_parent = lambda: self.calls.append("parent")
        callbacks.on_post_fork_child = lambda: self.calls.append("child")
        if self.load_error:
            raise TIError(self.load_error)

    def on_unload(self, ti, vm):
        if self.unload_error:
            raise TIError(self.unload_error)
        self.calls.append("unload")


def test_an_agent_is_loaded_with_its_options_and_unloaded_once():
    vm, agent = SimulatedVM(), Agent()
    vm.load_agent(agent, "a=1")
    with pytest.raises(TIError, match="already loaded"):
        vm.load_agent(agent)
    vm.unload_agent(agent)
    with pytest.raises(TIError, match="not loaded"):
        vm.unload_agent(agent)
    assert agent.calls == ["load a=1", "unload"]


def test_an_agent_whose_load_fails_is_not_loaded():
    vm, agent = SimulatedVM(), Agent(load_error=ErrorCode.INTERNAL)
    with pytest.raises(TIError, match="INTERNAL"):
        vm.load_agent(agent)
    with pytest.raises(TIError, match="not loaded"):
        vm.unload_agent(agent)


def test_an_agent_that_refuses_to_unload_stays_loaded():
    vm, agent = SimulatedVM(), Agent(unload_error=ErrorCode.RETRY)
    vm.load_agent(agent)
    with pytest.raises(TIError, match="RETRY"):
        vm.unload_agent(agent)
    agent.unload_error = None
    vm.unload_agent(agent)
    assert agent.calls[-1] == "unload"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fork_callbacks_run_around_a_real_fork_and_both_vms_go_on_alike():
    vm, agent = SimulatedVM("steady", ["-Xmx16m"]), Agent()
    vm.load_agent(agent)
    reading, writing = os.pipe()
    if not (pid := vm.fork()):
        try:
            vm.run(0.1)
            os.write(writing, f"{agent.calls[1:]} {vm.time_s}".encode())
        finally:
            os._exit(0)
    os.close(writing)
    vm.run(0.1)
    with os.fdopen(reading) as pipe:
        assert pipe.read() == f"['pre', 'child'] {vm.time_s}"
    assert os.waitpid(pid, 0)[1] == 0
    assert agent.calls[1:] == ["pre", "parent"]


def test_the_contract_and_the_source_import_neither_the_vm_nor_numpy():
    code = "import sys, tgcview.ti, tgcview.sources.simulated; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "tgcview.ti.jvmti" in modules
    assert not {"numpy", "tgcview.vm"} & set(modules)
