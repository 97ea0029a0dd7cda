"""What 0.1.0 promised to keep. The names were listed from that release, so a test fails when one goes."""

import dataclasses
import inspect
import json
import pkgutil
import re
import tomllib

import pytest

import tgcview
from tests.corpus import DATA
from tgcview.cli import main
from tgcview.events.masking import mask_argument
from tgcview.events.vm import RunningJvm
from tgcview.reports import metrics
from tgcview.ui import keys, themes
from tgcview.vm import SimulatedVM

RELEASED = json.loads((DATA / "released-names.json").read_text())
KILLED = DATA / "killed.xml.gz"


@pytest.fixture
def output_of(capfd):
    def output_of(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        assert not leaving.value.code
        return capfd.readouterr().out

    return output_of


def members(thing):
    """The parameters of a function; the attributes and fields of anything else."""
    if inspect.isfunction(thing):
        return set(inspect.signature(thing).parameters)
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    return {*dir(thing), *getattr(thing, "__members__", ()), *(field.name for field in fields)}


def field_paths(value, prefix=""):
    """Dotted paths, such as `summary.start`. Lists add no step."""
    if isinstance(value, list):
        for item in value:
            yield from field_paths(item, prefix)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield prefix + name
            yield from field_paths(item, f"{prefix}{name}.")


def released_paths(document):
    return {f"{parent}.{name}".lstrip(".") for parent, names in RELEASED[document].items() for name in names}


def test_python_names_keep_their_members_and_parameters():
    missing = [
        f"{path}: {name}"
        for path, names in RELEASED["python"].items()
        for name in set(names) - members(pkgutil.resolve_name(path))
    ]
    assert missing == []


def test_the_simulated_vm_keeps_its_attributes():
    assert set(RELEASED["SimulatedVM"]) <= members(SimulatedVM("service", ["-Xmx32m"]))


@pytest.mark.parametrize("command", RELEASED["options"])
def test_commands_keep_their_options(output_of, command):
    listed = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", output_of(*command.split(), "--help"), re.MULTILINE)
    assert set(RELEASED["options"][command]) <= {name for pair in listed for name in pair}


def test_keys_stay_bound():
    assert set(RELEASED["keys"]) <= {key for binding in keys.BINDINGS for key in binding.key.split(",")}


def test_a_json_report_keeps_its_fields():
    reports = []
    for path in (DATA / "recordings").iterdir():
        whole = json.loads(tgcview.report(path, format="json"))
        runs = range(1, len(whole["runs"]) + 1)
        reports += [whole, *(json.loads(tgcview.report(path, format="json", run=run)) for run in runs)]
    assert released_paths("report") - set(field_paths(reports)) == set()


def test_a_comparison_keeps_its_fields(output_of):
    found = json.loads(output_of("compare", KILLED, DATA / "explicit-gc.xml.gz", "-f", "json"))
    assert released_paths("compare") - set(field_paths(found)) == set()


def test_a_prediction_keeps_its_fields(output_of):
    found = json.loads(output_of("whatif", DATA / "midlife-base.xml.gz", "-f", "json", "--", "-Xmn160m"))
    assert set(RELEASED["whatif"]) <= set(found)
    for summary in ("baseline", "predicted", "model"):
        assert {*RELEASED["report"]["summary"], *RELEASED["whatif summary"]} <= set(found[summary])


def test_the_list_of_jvms_keeps_its_fields():
    assert set(RELEASED["ps"]) <= set(RunningJvm.__struct_fields__)


def test_csv_keeps_its_columns_in_order():
    columns = tgcview.report(KILLED, format="csv").splitlines()[0].split(",")
    assert columns[: len(RELEASED["csv"])] == RELEASED["csv"]


def test_metrics_keep_their_names_and_types():
    samples = [metrics.Sample(name.removeprefix("tgcview_"), 1) for name in RELEASED["metrics"]]
    assert {family.name: family.type for family in metrics.families([("s", samples)])} == RELEASED["metrics"]


def test_a_released_json_report_opens_whole(output_of):
    path = DATA / "reports" / "schema-1-full.json"
    stored = json.loads(path.read_text())
    for vm in (stored["vm"], stored["runs"][0]["vm"]):
        vm["arguments"] = [mask_argument(argument) for argument in vm["arguments"]]
    assert json.loads(output_of("compare", path, KILLED, "-f", "json"))["before"] == stored


def test_a_released_theme_opens_whole():
    path = DATA / "released-theme.toml"
    theme = themes.load(str(path))
    assert tomllib.loads(path.read_text())["colors"].items() <= theme.colors.items()
    assert not theme.dark
