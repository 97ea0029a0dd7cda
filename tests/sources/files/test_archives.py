"""Compressed files and archives, whole or not."""

import bz2
import gzip
import io
import lzma
import os
import random
import sys
import tarfile
import tempfile
import zipfile
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.heap.made_dumps import hprof
from tests.logs import header, pauses, report, rotated, sample, written
from tgcview.errors import TgcviewError
from tgcview.formats.inflate import Inflater
from tgcview.sources.files import archives

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": zstd.compress,
}
LOG = (header() + pauses(1, 6)).encode()
SET = {f"logs/gc.xml.00{n}": rotated(*span).encode() for n, span in enumerate([(5, 6), (1, 2), (3, 4)], 1)}
NOISE = random.Random(1).randbytes(3000)


class Unseekable(io.BytesIO):
    def seek(self, *_):
        raise OSError


def zipped(files, method=zipfile.ZIP_DEFLATED, streamed=False):
    file = Unseekable() if streamed else io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return file.getvalue()


PACKERS = {
    "zip": zipped,
    "stored zip": lambda files: zipped(files, zipfile.ZIP_STORED),
    "streamed zip": lambda files: zipped(files, streamed=True),
    "bzip2 zip": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "lzma zip": lambda files: zipped(files, zipfile.ZIP_LZMA),
    "tar": tarred,
    "two tars": lambda files: b"".join(tarred({name: data}) for name, data in files.items()),
    **{f"tar.{name}": lambda files, pack=pack: pack(tarred(files)) for name, pack in COMPRESSORS.items()},
}


def totals(found):
    return [run["summary"]["pause_total_ms"] for run in found["runs"]]


def reasons(found):
    return " ".join(each["reason"] for each in found["skipped"]["examples"])


@pytest.fixture
def piped(tmp_path):
    """Reports on these bytes as standard input."""

    def read(data):
        saved = os.dup(0)
        with written(tmp_path, "piped", data).open("rb") as file:
            os.dup2(file.fileno(), 0)
        try:
            return report("-")
        finally:
            os.dup2(saved, 0)
            os.close(saved)

    return read


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(sorted(COMPRESSORS)), min_size=1, max_size=3),
    st.integers(0, len(LOG)),
    st.integers(1, 900),
)
def test_compressing_or_splitting_the_bytes_differently_never_changes_them(names, joint, step):
    packed = COMPRESSORS[names[0]](LOG[:joint]) + COMPRESSORS[names[0]](LOG[joint:])
    packed = reduce(lambda data, name: COMPRESSORS[name](data), names[1:], packed)
    pieces = (packed[at : at + step] for at in range(0, len(packed), step))
    inflater = Inflater("log", lambda *_: next(pieces, None))
    assert b"".join(iter(lambda: inflater.read(100, 0), None)) == LOG and inflater.problem is None


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(sorted(PACKERS)), min_size=1, max_size=3),
    st.permutations(sorted(SET)),
    st.sampled_from(sorted(COMPRESSORS)),
)
def test_archiving_a_rotated_set_never_changes_the_figures(tmp_path_factory, names, order, suffix):
    files = {f"{order[0]}.{suffix}": COMPRESSORS[suffix](SET[order[0]])} | {
        name: SET[name] for name in order[1:]
    }
    packed = reduce(lambda data, name: PACKERS[name]({"inner": data}), names[1:], PACKERS[names[0]](files))
    found = report(written(tmp_path_factory.mktemp("set"), "logs", packed))
    assert totals(found) == [21] and not found["skipped"]["lines"]


@pytest.mark.parametrize("packer", PACKERS)
def test_a_support_bundle_gives_each_jvm_from_a_file_a_folder_or_a_pipe(tmp_path, piped, packer):
    other = (header(at=100, arguments=["-Xmx1g"]) + pauses(1, 3, shift=100)).encode()
    files = {f"node1/{name}": data for name, data in SET.items()} | {
        "node2/logs/gc.xml": other,
        "__MACOSX/node2/logs/._gc.xml": NOISE,
        "node2/core": NOISE,
        "node2/app.jar": zipped({"gc.xml": LOG}),
        "README": b"Collected on Monday.\n",
    }
    bundle = written(tmp_path, "bundle", data := PACKERS[packer](files))
    assert totals(report(bundle)) == totals(report(tmp_path)) == totals(piped(data)) == [21, 6]


@pytest.mark.parametrize("packer", ["zip", "tar", "tar.gz"])
def test_a_member_is_never_written_by_its_own_path(tmp_path, monkeypatch, packer):
    (inner := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(inner)
    monkeypatch.setattr(tempfile, "tempdir", str(inner))
    bundle = written(inner, "bundle", PACKERS[packer]({"../up.xml": LOG, f"{tmp_path}/absolute.xml": LOG}))
    assert totals(report(bundle)) == [21]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [bundle]


@pytest.mark.parametrize("packer", ["zip", "tar.xz"])
def test_a_javacore_in_an_archive_is_read(tmp_path, packer):
    data = PACKERS[packer]({"dumps/javacore.txt": sample("threads/javacore-deadlock.txt")})
    assert "deadlock" in [
        culprit["kind"] for culprit in report(written(tmp_path, "bundle", data))["culprits"]
    ]


@pytest.mark.parametrize("packer", ["zip", "stored zip", "streamed zip", "tar", "tar.gz", "tar.xz"])
def test_a_cut_archive_gives_what_came_before_the_cut_and_says_so(tmp_path, packer):
    data = PACKERS[packer]({"gc.xml": LOG, "core": random.Random(2).randbytes(60_000)})
    found = report(written(tmp_path, "bundle", data[: len(data) // 2]))
    assert totals(found) == [21] and "cut short" in reasons(found)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.sampled_from(sorted(PACKERS)),
    st.floats(0, 1, exclude_max=True),
    st.binary(min_size=1, max_size=8),
    st.booleans(),
)
def test_a_damaged_archive_gives_a_report_or_a_message(tmp_path_factory, packer, place, junk, cut):
    data = PACKERS[packer](SET)
    at = int(place * len(data))
    bundle = written(
        tmp_path_factory.mktemp("damaged"),
        "logs",
        data[:at] + (b"" if cut else junk + data[at + len(junk) :]),
    )
    try:
        assert sum(filter(None, totals(report(bundle)))) <= 21
    except TgcviewError as error:
        assert str(bundle) in str(error)


def test_an_encrypted_member_is_named_and_the_others_are_read(tmp_path):
    data = bytearray(zipped({"secret.xml": LOG, "gc.xml": LOG}))
    data[6] |= 1
    data[data.index(b"PK\1\2") + 8] |= 1
    found = report(written(tmp_path, "logs.zip", bytes(data)))
    assert totals(found) == [21] and "encrypted" in reasons(found)


def test_a_changed_byte_in_a_stored_member_is_noticed(tmp_path):
    data = zipped({"gc.xml": LOG}, zipfile.ZIP_STORED).replace(b'durationms="6.000"', b'durationms="5.000"')
    assert "checksum" in reasons(report(written(tmp_path, "logs.zip", data)))


def test_an_application_log_alone_in_an_archive_is_read_to_its_end(tmp_path):
    output = b"".join(b"served request %d from the cache %s\n" % (n, b"." * 900) for n in range(300)) + LOG
    assert totals(report(written(tmp_path, "out.tar.gz", PACKERS["tar.gz"]({"out": output})))) == [21]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: reduce(lambda data, _: zipped({"in.zip": data}), range(4), LOG), "inside 3 others"),
        (lambda: zipped({}), "no log in it"),
        (lambda: zipped({"a": NOISE, "b": b"notes\n"}), "None of the 2 files"),
        (lambda: zipped({str(n): b"" for n in range(21)}), "more than 20 files"),
        (lambda: zipped({"gc.xml": LOG + b" " * (20 << 20)}), "expands more than 200 times"),
        (lambda: zstd.compress(LOG + b" " * (20 << 20)), "expands more than 200 times"),
        (lambda: zstd.compress(tarred({"core": bytes(20 << 20)})), "expands more than 200 times"),
        (lambda: b"\x28\xb5\x2f\xfd\x00\xa0\x01\0\0", "128 MiB of memory"),
        (lambda: b"7z\xbc\xaf\x27\x1c" + NOISE, "7z archive"),
    ],
)
def test_an_archive_past_a_limit_is_refused_with_the_cause(tmp_path, monkeypatch, make, cause):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 20)
    with pytest.raises(TgcviewError, match=cause):
        report(written(tmp_path, "bundle", make()))


@pytest.mark.parametrize("packer", ["zip", "tar", "tar.zst"])
def test_a_heap_dump_in_an_archive_is_opened_beside_the_log(tmp_path, piped, packer):
    data = PACKERS[packer]({"gc.xml": LOG, "dumps/java_pid7.hprof": hprof()})
    alone = report(written(tmp_path, "java_pid7.hprof", hprof()))["heap"]
    assert report(written(tmp_path, "bundle", data))["heap"] == piped(data)["heap"] == alone
    assert piped(COMPRESSORS["xz"](hprof()))["heap"]["objects"] == alone["objects"] > 50
