import subprocess

import pytest

from hatch_build import ROOT, compile_agent
from tests.sources.jvm.openj9.mocks import HERE, Target, remove_semaphore
from tgcview.sources.jvm.openj9 import agent


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    compile_agent(folder / "libagent.so", "-Werror")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", ROOT / "native", "-o", folder / "host.so", HERE / "host.c"],
        check=True,
    )
    return folder


@pytest.fixture
def library(built, monkeypatch):
    monkeypatch.setattr(agent, "LIBRARY", built / "libagent.so")
    return agent.LIBRARY


@pytest.fixture
def start(tmp_path):
    """Starts stand-in JVMs, which share a private attach directory."""
    targets = []
    (tmp_path / "tmp").mkdir()

    def start(*options, host=None, deaf=False):
        targets.append(Target(tmp_path, host, options, deaf))
        return targets[-1]

    yield start
    for target in targets:
        target.end()
    if targets:
        remove_semaphore(targets[0].common)


@pytest.fixture
def hosting(start, built, library):
    """As `start`, for those that can load the agent."""
    return lambda *options: start(*options, host=built / "host.so")
