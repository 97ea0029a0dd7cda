"""Events as bytes, for the pipe from the simulated VM, the spool and recordings.

Recordings store the names of event classes and their fields, so those may only be added to, with defaults.
"""

import pkgutil
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from importlib import import_module
from operator import or_

import msgspec

from tgcview import events as vocabulary
from tgcview.events.base import Event


def encode(events: Sequence[Event]) -> bytes:
    # JSON, because a VM's counters can wrap past what MessagePack's integers hold.
    return msgspec.json.encode(events)


def decode(data: bytes) -> list[Event]:
    return _decoder().decode(data)


def event_classes() -> list[type[Event]]:
    for module in pkgutil.iter_modules(vocabulary.__path__, f"{vocabulary.__name__}."):
        import_module(module.name)
    return [found for found in _descendants(Event) if found.__module__.startswith(vocabulary.__name__)]


def _descendants(base: type[Event]) -> Iterator[type[Event]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


@cache
def _decoder() -> "msgspec.json.Decoder[list[Event]]":
    any_event = reduce(or_, event_classes())
    return msgspec.json.Decoder(list[any_event])  # type: ignore[valid-type]
