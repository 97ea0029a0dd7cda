"""Whether a dump fits, and where."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgcview.errors import TgcviewError
from tgcview.session.request import Request
from tgcview.sources.jvm.dumping.places import Place
from tgcview.sources.jvm.dumping.room import Memory, Need, plan
from tgcview.sources.jvm.dumping.state import usable_folder

MIB, GIB = 1 << 20, 1 << 30
NEED, AMPLE = Need(GIB, 500 * MIB), Memory(50 * GIB, 50 * GIB)
DISK, SMALL, TMPFS = (
    Place(Path("/var/tmp"), 9 * GIB, False),
    Place(Path("/tmp"), GIB + MIB, False),
    Place(Path("/run"), 9 * GIB, True),
)


@pytest.mark.parametrize(
    ("places", "memory", "place", "words"),
    [
        ([SMALL, DISK, TMPFS], AMPLE, DISK, None),
        ([SMALL, TMPFS], AMPLE, TMPFS, None),
        ([SMALL], AMPLE, None, "/tmp has room for only"),
        ([], AMPLE, None, "no folder to write to"),
        ([TMPFS], Memory(GIB, 50 * GIB), None, "counts as memory"),
        ([DISK], Memory(GIB, GIB), DISK, None),
        ([DISK], Memory(10 * MIB, 50 * GIB), None, "the JVM has only"),
        ([DISK], Memory(GIB, 400 * MIB), DISK, "analysing a dump may take"),
        ([TMPFS], Memory(1300 * MIB, 1300 * MIB), TMPFS, "analysing a dump may take"),
    ],
)
def test_the_first_place_with_room_is_chosen_or_the_shortage_is_named(places, memory, place, words):
    found = plan(NEED, places, memory)
    assert found.place == place and (words in found.problem if words else found.problem is None)


SIZES = st.integers(0, 4 * GIB)


@settings(max_examples=200, derandomize=True)
@given(SIZES, SIZES, SIZES, SIZES, st.booleans())
def test_a_plan_never_takes_all_of_the_disk_or_of_a_shared_container(dump, analysis, disk, memory, in_memory):
    found = plan(Need(dump + 1, analysis), [Place(Path("/tmp"), disk + 4, in_memory)], Memory(memory, memory))
    assert found.problem or (dump < disk + 4 and dump * in_memory + analysis < memory)


def test_a_folder_for_kept_dumps_is_checked_at_once(tmp_path):
    assert usable_folder(tmp_path / "new").stat().st_mode & 0o777 == 0o700
    (tmp_path / "file").touch()
    with pytest.raises(TgcviewError, match="it is not a folder"):
        usable_folder(tmp_path / "file")
    with pytest.raises(TgcviewError, match="--keep-dumps is for a live JVM"):
        Request(["sim"], keep_dumps=tmp_path).session(live=True)
