import pytest

from tgcview.cli import main


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs the command line in an empty folder, for its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        return leaving.value.code or 0, *capfd.readouterr()

    return run
