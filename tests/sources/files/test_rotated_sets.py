"""Which files belong with one that is named."""

import gzip
import time

import pytest

from tests.hotspot_logs import collections, life, wall
from tests.logs import header, pauses, report, rotated, written
from tests.sources.files.test_following import append, expect, follow  # noqa: F401
from tgcview.sources.files.siblings import rotated_set


def set_of(folder, files):
    paths = [written(folder, name, text) for name, text in files.items()]
    found = rotated_set(paths[0])
    return found.name, sorted(path.name for path in found.paths)


@pytest.mark.parametrize(
    "names",
    [
        ("node-101.log", "node-102.log"),
        ("node-1", "node-2"),
        ("gc.001.log", "gc.002.log"),
        ("gc-10.0.0.1", "gc-10.0.0.2"),
        ("gc.log.101", "gc.log.102"),
        ("gc.log", "gc.log.8080"),
        ("gc.log", "gc-101.log"),
        ("gc-20260301.log", "gc-20260302.log"),
        ("gc.log-20260301", "gc.log-20260302"),
    ],
    ids=" ".join,
)
@pytest.mark.parametrize(
    "texts",
    [
        (header() + pauses(1, 3), header(0.01) + pauses(1, 3, 0.01)),
        (rotated(4, 6), rotated(4, 6, 0.01)),
        (life(4, wall()), life(4, wall(0.01))),
        (collections(5, 9, wall()), collections(10, 14, wall(0.01))),
    ],
    ids=["OpenJ9", "OpenJ9 in mid-run", "HotSpot", "HotSpot in mid-run"],
)
def test_a_number_in_the_name_does_not_make_a_set_of_two_jvms_logs(tmp_path, names, texts):
    assert set_of(tmp_path, dict(zip(names, texts, strict=True))) == (names[0], [names[0]])


@pytest.mark.parametrize(
    "older",
    [
        "gc.log.0",
        "gc.log.12",
        "gc.log.1.gz",
        "gc.log-20260301",
        "gc.log.2026-03-01",
        "gc.1.log",
        "gc-20260301.log",
    ],
)
def test_the_names_that_hotspot_and_logrotate_give_are_one_set(tmp_path, older):
    text = life(4, wall()).encode()
    files = {"gc.log": collections(5, 9, wall()), older: gzip.compress(text) if "gz" in older else text}
    assert set_of(tmp_path, files) == ("gc.log", sorted(files))


def test_older_files_are_a_set_without_the_newest_if_one_goes_on_from_the_other(tmp_path):
    files = {"gc.log.0": life(4), "gc.log.1": collections(5, 9)}
    assert set_of(tmp_path, files) == ("gc.log", sorted(files))


@pytest.mark.parametrize("token", ["%seq", "#"])
def test_openj9s_own_argument_says_which_number_is_the_sequence(tmp_path, token):
    arguments = [f"-Xverbosegclog:/logs/gc.{token}.%pid.xml,5,3"]
    files = {
        f"gc.{number}.{pid}.xml": rotated(first, first + 2, arguments=arguments)
        for pid in (101, 102)
        for number, first in (("001", 1), ("003", 7))
    }
    assert set_of(tmp_path, files) == ("gc.101.xml", ["gc.001.101.xml", "gc.003.101.xml"])


def test_a_followed_log_goes_on_in_a_file_that_is_numbered_in_mid_name(tmp_path, follow):  # noqa: F811
    session = follow(written(tmp_path, "gc.001.xml", rotated(1, 2)))
    expect(session, 2)
    written(tmp_path, "gc.002.xml", rotated(3, 4))
    expect(session, 4)
    written(tmp_path, "gc.001.xml", rotated(5, 6))
    expect(session, 6)


def test_a_followed_log_does_not_adopt_its_neighbour(tmp_path, follow):  # noqa: F811
    log = written(tmp_path, "node-101.log", header() + pauses(1, 2))
    session = follow(log)
    expect(session, 2)
    written(tmp_path, "node-102.log", header(3) + pauses(1, 9, 3))
    time.sleep(0.1)
    append(log, pauses(3, 3))
    expect(session, 3)


def test_a_log_that_begins_with_its_jvm_says_nothing_of_earlier_jvms_files(tmp_path):
    written(tmp_path, "gc.log.0", life(4, wall(-60)))
    assert report(written(tmp_path, "gc.log", life(2, wall())))["notices"] == []
