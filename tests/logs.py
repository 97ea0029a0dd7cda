"""Logs made to order, and ways to read them."""

import json
import re
from datetime import datetime, timedelta

import tgcview
from tests.corpus import DATA, read
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.events.gc import Pause
from tgcview.events.vm import Skipped
from tgcview.formats.stream import read_events

START = datetime(2026, 3, 1, 12)
IDS = 10
"""Each made pause has nine, and leaves one for the header of a rotated file."""


def sample(name):
    return read(DATA / f"{name}.gz")


def stamp(seconds):
    return (START + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")


def header(at=0, serial=1, policy="gencon", arguments=("-Xmx64m",)):
    vmargs = "".join(f'    <vmarg name="{argument}" />\n' for argument in arguments)
    return f"""<?xml version="1.0" ?>

<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="test">

<initialized id="{serial}" timestamp="{stamp(at)}">
  <attribute name="gcPolicy" value="-Xgcpolicy:{policy}" />
  <attribute name="maxHeapSize" value="0x4000000" />
  <vmargs>
{vmargs}  </vmargs>
</initialized>

"""


def pause(at, ms=2.0, serial=2, interval_s=1, thread="main", cause=None, inside=""):
    """A scavenge that follows 1000 bytes of allocation and tenures 100."""
    began, ended = stamp(at), stamp(at + ms / 1000)
    cause = cause or f'<af-start id="{serial + 1}" totalBytesRequested="24" timestamp="{began}" />'
    return f"""<exclusive-start id="{serial}" timestamp="{began}" intervalms="{interval_s * 1000:.3f}">
  <response-info timems="0.050" idlems="0.020" threads="1" lastid="00A0" lastname="{thread}" />
</exclusive-start>
{cause}
<gc-start id="{serial + 2}" type="scavenge" timestamp="{began}">
  <mem-info id="{serial + 3}" free="1000" total="9000" percent="11">
  </mem-info>
</gc-start>
<allocation-stats totalBytes="1000" >
  <largest-consumer threadName="{thread}" threadId="00A0" bytes="600" />
</allocation-stats>
<gc-op id="{serial + 4}" type="scavenge" timems="1.000" timestamp="{ended}">
  <memory-copied type="tenure" objects="3" bytes="100" bytesdiscarded="0" />
{inside}</gc-op>
<gc-end id="{serial + 5}" type="scavenge" durationms="1.500" timestamp="{ended}">
  <mem-info id="{serial + 6}" free="7000" total="9000" percent="77">
  </mem-info>
</gc-end>
<cycle-end id="{serial + 7}" type="scavenge" timestamp="{ended}" />
<exclusive-end id="{serial + 8}" timestamp="{ended}" durationms="{ms:.3f}" />

"""


def pauses(first, last, shift=0):
    """Pause n comes n seconds after the start, and lasts n ms."""
    return "".join(pause(n + shift, n, serial=n * IDS - 8) for n in range(first, last + 1))


def rotated(first, last, shift=0, **options):
    """The file of a rotated set that holds these pauses."""
    at = (first - 1) * 1.001 + shift
    return header(at, first * IDS - 9, **options) + pauses(first, last, shift) + "</verbosegc>\n"


def events(text):
    return read_events(text if isinstance(text, bytes) else text.encode())


def only(kind, found):
    return [event for event in found if type(event) is kind]


def durations(text):
    return [event.duration_ms for event in only(Pause, events(text))]


def reasons(text):
    return [(event.line, event.reason) for event in only(Skipped, events(text))]


def snapshot(text, span=None):
    analyser = Analyser(span or Span())
    analyser.add(0, events(text))
    return analyser.snapshot(Status())


def report(*paths, **options):
    return json.loads(tgcview.report(*paths, format="json", **options))


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def logged_durations(data):
    """Counted with no help from the product."""
    return [float(ms) for ms in re.findall(rb'<exclusive-end [^\n]*durationms="([\d.]+)" />', data)]
