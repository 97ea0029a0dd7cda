import gzip
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tgcview
from tests.corpus import CORPUS, DATA, needs_corpus
from tests.logs import report, written
from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.vm import MemorySample, category_named
from tgcview.formats.nmt import OTHER
from tgcview.formats.saved_answers import read_saved_answers

LOG = DATA / "flight" / "17-g1.log.gz"


def text_of(name):
    return gzip.decompress((DATA / "answers" / f"{name}.txt.gz").read_bytes()).decode()


def sizes(text, category):
    dump = read_saved_answers(text.split("\n"))
    assert not dump.problems
    return [category_named(e.roots, category).bytes_deep for e in dump.events if isinstance(e, MemorySample)]


def titles(*paths):
    found = report(*paths)
    assert len(found["runs"]) == 1
    return [f"{each['severity']}: {each['title']}" for each in found["findings"]]


@pytest.mark.parametrize(
    ("name", "category", "shift"),
    [("nmt-8-diff", "Internal", 10), ("nmt-25-diff", OTHER, 10), ("nmt-17-detail-diff", OTHER, 20)],
)
def test_a_diff_gives_its_baseline_and_the_present(name, category, shift):
    text = text_of(name)
    now, change = re.search(rf"{category[:5]}\w* \(reserved=.*committed=(\d+).B \+(\d+)", text).groups()
    assert sizes(text, category) == [int(now) - int(change) << shift, int(now) << shift]


def test_summaries_in_one_file_may_differ_in_scale():
    first, second = sizes(f"Monday\n{text_of('nmt-17-1')}Tuesday\n{text_of('nmt-17-2')}", OTHER)
    assert first % 1024 == 0 and 10 << 20 < first < second < 30 << 20


def test_the_summary_at_exit_is_read_alone_and_after_a_log(tmp_path):
    (size,) = sizes(text := text_of("nmt-17-exit"), OTHER)
    both = written(tmp_path, "out", gzip.decompress(LOG.read_bytes()).decode() + text)
    assert size > 1 << 20 and OTHER in tgcview.report(both)
    assert report(both)["summary"]["pause_count"] == report(LOG)["summary"]["pause_count"]


def test_a_cut_summary_does_not_look_like_shrinking():
    text = text_of("nmt-17-1")
    dump = read_saved_answers((text + text.partition("Thread (")[0]).split("\n"))
    assert sum(isinstance(event, MemorySample) for event in dump.events) == 1 and "cut" in dump.problems[0][1]


def test_tracking_that_is_off_names_the_option(tmp_path):
    with pytest.raises(TgcviewError, match="NativeMemoryTracking=summary"):
        report(written(tmp_path, "nmt", "12:\nNative memory tracking is not enabled\n"))


@needs_corpus
def test_the_category_that_grew_is_named_also_beside_a_log():
    path = CORPUS / "faults" / "nmt-diff.txt"
    assert titles(path) == ["warning: Native memory for Other (direct buffers) grew by 150 MiB"]
    assert titles(path)[0] in titles(path, LOG)


@pytest.mark.parametrize("java", ["8", "25", "j9"])
def test_two_histograms_name_the_class_that_grew(java, tmp_path):
    texts = [text_of(f"histo-{java}-{n}") for n in (1, 2)]
    first, second = written(tmp_path, "before", texts[0]), written(tmp_path, "after", texts[1])
    (title,) = titles(first, second)
    assert re.fullmatch(r"info: Objects of Crash grew by \S+ MiB", title) and not titles(second, first)
    assert titles(written(tmp_path, "both", "".join(texts))) == [title]
    os.utime(first, (0, second.stat().st_mtime - 600))
    assert titles(second, first)[0].startswith(f"{title} in 10")


@pytest.mark.parametrize("java", ["25", "j9"])
def test_histograms_are_read_out_of_a_csv_column(java, tmp_path):
    text = text_of(f"histo-{java}-1") + text_of(f"histo-{java}-2")
    export = "time,message\n" + "".join(f"2026-01-01T00:00:00Z,{line}\n" for line in text.splitlines())
    assert titles(written(tmp_path, "export", export)) == titles(written(tmp_path, "plain", text)) != []


def test_only_counts_that_follow_a_collection_give_a_warning(tmp_path):
    first = text_of("histo-25-1")
    pid = first.partition("\n")[0]
    assert titles(written(tmp_path, "jcmd", f"{first}{pid}\n{text_of('histo-25-2')}"))[0].startswith(
        "warning"
    )


def test_a_class_that_only_entered_a_cut_list_has_not_grown(tmp_path):
    rows = text_of("histo-25-2").splitlines(keepends=True)[:12]
    earlier = written(tmp_path, "1", "".join(row for row in rows if " Crash" not in row))
    later = written(tmp_path, "2", "".join(rows))
    assert not titles(earlier, later) and "in the classes listed" in tgcview.report(later)


@given(st.randoms(use_true_random=False), st.text(max_size=30))
def test_damage_leaves_valid_events(random, junk):
    lines = (text_of("nmt-25-diff") + text_of("histo-j9-1")[:2000]).split("\n")
    for _ in range(10):
        at = random.randrange(len(lines))
        lines[at] = lines[at][: random.randrange(70)] + junk
    events = list(read_saved_answers(lines).events)
    assert codec.decode(codec.encode(events)) == events
