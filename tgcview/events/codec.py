"""Events as bytes, for the pipe from the simulated VM and for the spool. Not a stored format."""

from collections.abc import Sequence
from functools import cache, reduce
from operator import or_

import msgspec

from tgcview.events import gc, vm
from tgcview.events.base import Event
from tgcview.events.options import OPTION_OF_RECORD

_EVENTS = (
    gc.Work,
    gc.Pause,
    gc.Quanta,
    vm.VmInfo,
    vm.HeapSample,
    vm.ProcessSample,
    vm.MemorySample,
    vm.TraceState,
    vm.Incident,
    vm.Gap,
    vm.Skipped,
    *OPTION_OF_RECORD,
)


def encode(events: Sequence[Event]) -> bytes:
    # JSON, because a VM's counters can wrap past what MessagePack's integers hold.
    return msgspec.json.encode(events)


def decode(data: bytes) -> list[Event]:
    return _decoder().decode(data)


@cache
def _decoder() -> "msgspec.json.Decoder[list[Event]]":
    any_event = reduce(or_, _EVENTS)
    return msgspec.json.Decoder(list[any_event])  # type: ignore[valid-type]
