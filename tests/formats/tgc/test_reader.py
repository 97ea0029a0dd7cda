import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import CORPUS, needs_corpus
from tests.formats.tgc.samples import NAMES, lines_in, lines_of, parse, records_of
from tgcview.events import codec
from tgcview.events.options import OPTION_OF_RECORD, OPTIONS
from tgcview.events.trace import ExclusiveAccessTrace
from tgcview.formats.tgc.reader import TgcReader

FOREIGN = (
    "INFO  request 17 took 4 ms",
    "\tat Load.serve(Load.java:59)",
    "42",
    "1 2 3",
    "0 1 2 3",
    "total",
    "----------",
    "==========",
    '<thread name="main"/>',
    '"main" prio=5',
    "{SCAV: nonsense",
    "a | b | 1 2",
)
ONE_OPTION = [name for name in NAMES if name.startswith(("gencon", "balanced", "metronome"))]


@needs_corpus
def test_no_line_of_any_trace_file_is_refused():
    paths = {*(CORPUS / "openj9").glob("*/*.tgc*"), *(CORPUS / "openj9/tgc").glob("*.log*")}
    assert len(paths) > 40
    for path in paths:
        records, refused = parse(lines_in(path))
        assert records and not refused, path


@pytest.mark.parametrize("name", ONE_OPTION)
def test_a_file_gives_records_of_the_option_that_wrote_it(name):
    option = name.partition("-")[2]
    implied = {
        "gencon-scavenger": {"scavengerSurvivalStats", "scavengerMemoryStats"},
        "gencon-largeAllocationVerbose": {"largeAllocation"},
        "metronome-heap": {"rootscantime"},
    }
    records, refused = parse(lines_of(name))
    assert not refused
    assert {OPTION_OF_RECORD[type(record)] for record in records} == {option, *implied.get(name, ())}
    assert codec.decode(codec.encode(records)) == records


def test_the_samples_cover_every_option_that_prints():
    seen = {OPTION_OF_RECORD[type(record)] for name in NAMES for record in records_of(name)}
    assert OPTIONS.keys() - seen == {"sizeClasses"}


@needs_corpus
def test_the_table_has_every_option_of_the_vm():
    fields = re.findall(
        r'true if "_?(\w+?)(?:Requested)?" option', (CORPUS.parent / "spec/TgcExtensions.hpp").read_text()
    )
    assert set(fields) == OPTIONS.keys()


def test_options_are_told_apart_in_one_file():
    names = [name for name in ONE_OPTION if name not in ("gencon-dump", "gencon-terse")]
    for order in (names, names[::-1]):
        records, refused = parse(line for name in order for line in lines_of(name))
        assert not refused
        assert records == [record for name in order for record in records_of(name)]


@pytest.mark.parametrize("name", NAMES)
def test_other_text_blank_lines_and_trimming_change_nothing(name):
    lines = lines_of(name)
    noise = [FOREIGN[index % len(FOREIGN)] for index in range(len(lines))]
    mixed = [part for line, other in zip(lines, noise, strict=True) for part in (line.strip(), "", other)]
    assert parse(mixed) == (records_of(name), noise)


@given(st.sampled_from(NAMES), st.floats(0, 1))
def test_a_cut_file_gives_the_records_before_the_cut(name, share):
    lines = lines_of(name)
    records, refused = parse(lines[: int(share * len(lines))])
    assert not refused
    assert records[:-1] == records_of(name)[: max(0, len(records) - 1)]


@pytest.mark.parametrize("option", ["allocation", "compaction", "freeListSummary", "scavenger"])
def test_a_record_with_totals_is_whole_or_absent_wherever_the_file_is_cut(option):
    lines = lines_of(f"gencon-{option}")
    whole = [record for record in records_of(f"gencon-{option}") if OPTION_OF_RECORD[type(record)] == option]
    for cut in range(0, min(len(lines), 260), 1 + (option == "scavenger") * 6):
        records = [record for record in parse(lines[:cut])[0] if OPTION_OF_RECORD[type(record)] == option]
        assert records == whole[: len(records)]


@pytest.mark.parametrize("name", ["gencon-allocation", "balanced-rememberedSetDemographics"])
def test_a_flush_while_the_vm_is_still_printing_loses_nothing(name):
    reader = TgcReader()
    for line in lines_of(name):
        assert reader.feed(line)
        reader.flush()
    assert reader.take() == records_of(name)


def test_a_trace_that_starts_on_an_unfinished_line_of_a_stack_trace_is_read():
    line = '\tat A.b(A.java:ExclusiveAccess Time(ms): total="1.539", preAcquire="0.000", postAcquire="0.000"'
    assert parse([line]) == ([ExclusiveAccessTrace(1.539, 0, 0)], [])


@given(st.data())
def test_damaged_lines_never_raise_and_the_records_can_be_encoded(data):
    lines = list(lines_of(data.draw(st.sampled_from(NAMES)))[:120])
    for _ in range(4):
        at = data.draw(st.integers(0, len(lines) - 1))
        parts = re.split(r"(\d+)", lines[at])
        damage = st.sampled_from(["", "0", "nan", "-1", str(2**64 - 1), "9" * 5000, "٣", " ", "1e999"])
        parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(damage)
        lines[at] = "".join(parts)
    records, _ = parse(lines)
    assert codec.decode(codec.encode(records)) == records


@pytest.mark.parametrize("filler", [" ", "1 ", " | 1", '"', "_"])
def test_a_huge_line_does_no_harm_inside_any_report(filler):
    for name in ("gencon-allocation", "gencon-scavengerSurvivalStats", "gencon-backtrace"):
        lines = lines_of(name)
        huge = f"{lines[2][:20]}{filler * (2**20 // len(filler))}!"
        assert parse([*lines[:3], huge, *lines[3:]])[0] == records_of(name)
