import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from tests import machine

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# Hypothesis also draws the constants that it finds in the modules loaded so far, and has no setting against it.
# A test's examples would then depend on which tests its process ran before it. The name is private,
# so pyproject.toml pins the version.
assert callable(providers._get_local_constants)
providers._get_local_constants = Constants

# Under nohup, or in a shell's background, these are ignored, and the programs that tests start would inherit that.
# A handler that does nothing spares the suite just the same, and is not inherited.
for _number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
    if signal.getsignal(_number) is signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        machine.join(Path(config.option.basetemp).parent)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    with machine.shared():
        return (yield)


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "no-config"))
    for name in ("NO_COLOR", "TGCVIEW_THEME"):
        monkeypatch.delenv(name, raising=False)
