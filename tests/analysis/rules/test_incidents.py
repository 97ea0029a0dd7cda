import json
import re

import pytest

from tests import logs
from tests.corpus import DATA
from tgcview.errors import TgcviewError
from tgcview.reports.comparison import Comparison
from tgcview.reports.saved import checked

FOLDER = DATA / "advice"
CASES, READING = (json.loads((DATA / name / "cases.json").read_text()) for name in ("advice", "reading"))


def report(case, folder=FOLDER):
    options = {name.removeprefix("--"): value for name, value in [case["args"]]} if "args" in case else {}
    return logs.report(folder / case["file"], **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_findings_name_the_cause_and_give_no_harmful_advice(case):
    found = report(case)
    text = json.dumps(found["findings"])
    assert re.search(case.get("says", ""), text)
    assert "never" not in case or not re.search(case["never"], text)
    for name, value in case.get("summary", {}).items():
        assert found["summary"][name] == pytest.approx(value, abs=0.002)
    added = [option for each in found["findings"] if each["options"] for option in each["options"]["add"]]
    assert len({option for option in added if option.startswith("-Xmx")}) <= 1
    assert all(option in text.replace(json.dumps(option), "") for option in added)


@pytest.mark.parametrize("case", READING, ids=lambda case: case["file"])
def test_what_people_have_is_read_or_is_refused_with_the_way_out(case):
    try:
        found = report(case, DATA / "reading")
    except TgcviewError as error:
        assert re.search(case["refusal"], str(error))
        return
    assert "summary" in case or "says" in case
    assert re.search(case.get("says", ""), json.dumps(found))
    assert {name: found["summary"][name] for name in case.get("summary", {})} == case.get("summary", {})
    assert "overhead_under" not in case or found["summary"]["gc_overhead_percent"] < case["overhead_under"]


def test_a_jvm_that_died_for_lack_of_native_memory_has_a_critical_finding():
    first = logs.report(FOLDER / "hs-native-crash.log.gz")["findings"][0]
    assert (first["severity"], first["title"]) == ("critical", "The JVM died for lack of native memory")


def test_a_comparison_lists_the_region_size():
    sides = (checked(name, logs.report(FOLDER / f"humongous-{name}.log.gz")) for name in ("before", "8m"))
    assert Comparison(*sides).settings() == [("region size", "1 MiB", "8 MiB")]
