"""Tags and values, spelled as OpenJ9 writes them."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from html import escape

_CONTROL = re.compile("[\x00-\x1f\ud800-\udfff]")
_KEPT = "\t\n\r"

Attributes = Mapping[str, object]


def tag(name: str, attributes: Attributes, children: Iterable[str] = (), indent: bool = True) -> str:
    """An attribute that is None is left out. A float is milliseconds."""
    given = "".join(f' {key}="{_value(value)}"' for key, value in attributes.items() if value is not None)
    lines = "".join(children).split("\n")[:-1]
    if not lines:
        return f"<{name}{given} />\n"
    body = "".join(f"{'  ' * indent}{line}\n" for line in lines)
    return f"<{name}{given}>\n{body}</{name}>\n"


def timestamp(time_s: float) -> str:
    return (datetime(1970, 1, 1) + timedelta(milliseconds=round(time_s * 1000))).isoformat(
        timespec="milliseconds"
    )


def _value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    text = escape(str(value).lower() if isinstance(value, bool) else str(value)).replace("&#x27;", "&apos;")
    return _CONTROL.sub(lambda found: f"&#x{ord(found[0]) if found[0] in _KEPT else 0xFFFD:X};", text)
