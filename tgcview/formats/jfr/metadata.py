"""A chunk's description of its own types. Their ids and the order of their fields differ between releases."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from tgcview.formats.jfr.decoder import Damaged, Decoder

_LETTERS = {
    "boolean": b"b",
    "byte": b"b",
    "char": b"s",
    "short": b"s",
    "int": b"i",
    "long": b"l",
    "float": b"f",
    "double": b"d",
    "java.lang.String": b"t",
}
_MAX_DEPTH, _MAX_FIELDS = 16, 2000
_JAVA_10_PREFIX = "com.oracle.jdk."


class Field(NamedTuple):
    column: int
    """Among the type's values. For a field of an array's elements, among the element's."""
    place: int
    """In the layout."""
    letter: bytes
    pool: int | None
    """The type of the constant whose key it holds."""
    unit: str | None
    """Of a time span: TICKS, NANOSECONDS and so on."""


class Type(NamedTuple):
    name: str
    layout: bytes
    """See `decoder.py`."""
    fields: dict[str, Field]
    """Those of a nested value are named as in `heapSpace.committedSize`."""


class Metadata(NamedTuple):
    types: dict[int, Type]
    ids: dict[str, int]
    utc_offset_s: int


class _Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    children: list["_Element"]

    def each(self, name: str) -> Iterator["_Element"]:
        return (child for child in self.children if child.name == name)

    def number(self, name: str) -> int:
        try:
            return int(self.attributes.get(name, "0")[:20])
        except ValueError:
            raise Damaged from None


@lru_cache(maxsize=2)  # Most chunks repeat the one before.
def read_metadata(body: bytes, compressed: bool) -> Metadata:
    """`body` is what follows the time, duration and id in the metadata event."""
    decoder = Decoder(memoryview(body), compressed)
    strings = [str(row[0]) for row in decoder.values(b"[t]")[0]]
    try:
        root = _element(decoder, strings, 0)
    except IndexError:
        raise Damaged from None
    classes = {each.number("id"): each for part in root.each("metadata") for each in part.each("class")}
    types = {}
    for key, described in classes.items():
        name = described.attributes.get("name", "").replace(_JAVA_10_PREFIX, "jdk.")
        layout, fields = bytearray(), dict[str, Field]()
        # Some types that no event holds, such as annotations, may contain themselves.
        with suppress(Damaged):
            _lay_out(classes, described, "", layout, fields, [0], 0)
            types[key] = Type(name, bytes(layout), fields)
    if not types:
        raise Damaged
    offset_ms = sum(each.number("gmtOffset") + each.number("dst") for each in root.each("region"))
    offset_s = offset_ms // 1000 if abs(offset_ms) < 86_400_000 else 0
    return Metadata(types, {each.name: key for key, each in types.items()}, offset_s)


def _element(decoder: Decoder, strings: list[str], depth: int) -> _Element:
    if depth > _MAX_DEPTH:
        raise Damaged
    name, pairs = decoder.values(b"i[ii]")
    attributes = {strings[key]: strings[value] for key, value in pairs}
    children = [_element(decoder, strings, depth + 1) for _ in range(decoder.count())]
    return _Element(strings[name], attributes, children)


def _lay_out(
    classes: dict[int, _Element],
    described: _Element,
    name: str,
    layout: bytearray,
    fields: dict[str, Field],
    index: list[int],
    depth: int,
) -> None:
    """Appends a value of this type. `index` holds the number of values so far."""

    def add(name: str, letter: bytes, pool: int | None = None, unit: str | None = None) -> None:
        fields[name] = Field(index[0], len(layout), letter, pool, unit)
        layout.extend(letter)
        index[0] += 1

    if letter := _LETTERS.get(described.attributes.get("name", "")):
        add(name, letter)
        return
    for field in described.each("field"):
        of_type = classes.get(field.number("class"))
        if of_type is None or depth > _MAX_DEPTH or len(layout) > _MAX_FIELDS:
            raise Damaged
        full_name = f"{name}.{field.attributes.get('name')}".lstrip(".")
        outer, before = index, len(layout)
        if is_array := field.number("dimension") > 0:
            add(full_name, b"[")
            index = [0]
        inner_name = full_name + "[]" * is_array
        if field.attributes.get("constantPool") == "true":
            add(inner_name, b"l", pool=field.number("class"))
        elif letter := _LETTERS.get(of_type.attributes.get("name", "")):
            add(inner_name, letter, unit=_unit(classes, field))
        else:
            _lay_out(classes, of_type, inner_name, layout, fields, index, depth + 1)
        if len(layout) == before + is_array:
            raise Damaged
        layout.extend(b"]" * is_array)
        index = outer


def _unit(classes: dict[int, _Element], field: _Element) -> str | None:
    for annotation in field.each("annotation"):
        kind = classes.get(annotation.number("class"))
        if kind and kind.attributes.get("name") == "jdk.jfr.Timespan":
            return annotation.attributes.get("value", "NANOSECONDS")
    return None
