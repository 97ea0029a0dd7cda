import ctypes
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from hatch_build import LIBRARY, ROOT
from tests.sources.jvm.openj9.mocks import needs_compiler, of
from tgcview.errors import TgcviewError
from tgcview.events.vm import Notice
from tgcview.sources.jvm.openj9 import agent, watcher


@pytest.fixture
def checkout(tmp_path):
    """The build's own files, around a package with next to nothing in it."""
    (tmp_path / LIBRARY).parent.mkdir(parents=True)
    for name in ("native", "themes"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("pyproject.toml", "README.md", "hatch_build.py", "tgcview/__init__.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def build(checkout, target, **environment):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target]
    subprocess.run(command, cwd=checkout, env=os.environ | environment, check=True, capture_output=True)
    return next((checkout / "dist").iterdir())


@needs_compiler
def test_the_wheel_holds_the_agent_and_names_its_platform(checkout):
    wheel = build(checkout, "wheel")
    assert "-py3-none-linux_" in wheel.name
    assert ctypes.CDLL(zipfile.ZipFile(wheel).extract(LIBRARY, checkout / "site")).Agent_OnAttach


@needs_compiler
def test_an_editable_install_builds_the_agent_in_the_checkout(checkout):
    build(checkout, "wheel:editable")
    assert ctypes.CDLL(checkout / LIBRARY).Agent_OnAttach


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_without_a_working_compiler_the_wheel_is_built_without_the_agent(checkout, compiler):
    (checkout / LIBRARY).write_text("from an earlier build")
    wheel = build(checkout, "wheel", CC=compiler)
    assert wheel.name.endswith("-py3-none-any.whl") and LIBRARY not in zipfile.ZipFile(wheel).namelist()


def test_only_asking_for_the_agent_says_that_it_is_missing(start, tmp_path, monkeypatch):
    monkeypatch.setattr(agent, "LIBRARY", tmp_path / "absent.so")
    jvm = start().jvm
    watching = watcher(jvm)
    assert "compiler" not in of(Notice, watching.poll())[0].text
    with pytest.raises(TgcviewError, match="needs a C compiler"):
        watching.probe(watching.probes[0].name)
    with pytest.raises(TgcviewError, match="needs a C compiler"):
        watcher(jvm, agent=True)
