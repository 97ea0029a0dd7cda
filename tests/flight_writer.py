"""Writes flight recordings in the forms that the format allows and no JVM at hand produces."""

import struct
from dataclasses import dataclass
from random import Random

START_S, TICKS_PER_S = 1_700_000_000, 2_000_000_000
_SIZES = {"int": 4, "long": 8, "char": 2}
_STRING = "java.lang.String"
_SAMPLE = {"startTime": "long", "stackTrace": "*jdk.types.StackTrace"}
_ALLOCATION = {**_SAMPLE, "eventThread": "*java.lang.Thread", "objectClass": "*java.lang.Class"}
_OF_A_GC = {"startTime": "long", "duration": "long", "gcId": "int", "name": _STRING}
TYPES = {
    **{name: {} for name in ("int", "long", "char", "boolean", "double", _STRING)},
    "java.lang.Thread": {"javaName": _STRING, "virtual": "boolean"},
    "java.lang.Class": {"name": "*jdk.types.Symbol"},
    "jdk.types.Symbol": {"string": _STRING},
    "jdk.types.Method": {"type": "*java.lang.Class", "name": "*jdk.types.Symbol", "modifiers": "int"},
    "jdk.types.StackFrame": {"method": "*jdk.types.Method", "lineNumber": "int"},
    "jdk.types.StackTrace": {"truncated": "boolean", "frames": "[jdk.types.StackFrame"},
    "jdk.ExecutionSample": {**_SAMPLE, "sampledThread": "*java.lang.Thread"},
    "jdk.ObjectAllocationSample": {**_ALLOCATION, "weight": "long"},
    "jdk.GCPhasePause": _OF_A_GC,
    "jdk.GarbageCollection": {**_OF_A_GC, "cause": _STRING},
}
"""A star marks a constant's key, and a bracket an array."""
_UNKNOWN_FIELDS = {
    "futureText": _STRING,
    "futureList": "[long",
    "futureRatio": "double",
    "futureLetter": "char",
}


@dataclass
class Writer:
    """The seed decides type ids, the order of fields, unknown fields and how each string is encoded."""

    seed: int = 0
    compressed: bool = True

    def __post_init__(self):
        self._random = random = Random(self.seed)
        self._ids = dict(zip(TYPES, random.sample(range(2, 5000), len(TYPES)), strict=True))
        self._fields = {}
        for name, fields in TYPES.items():
            extra = random.sample(list(_UNKNOWN_FIELDS.items()), 2) if len(fields) > 1 else []
            self._fields[name] = random.sample([*fields.items(), *extra], len(fields) + len(extra))
        self._pools = {name: {} for name in TYPES}
        self._events = []

    def constant(self, type_name, value):
        key = (1 << 40) + 77 * len(self._pools[type_name]) + 1
        self._pools[type_name][key] = b""
        plain = type_name == _STRING
        self._pools[type_name][key] = (
            self._text(value, may_pool=False) if plain else self._value(type_name, value)
        )
        return key

    def thread(self, name, virtual=False):
        return self.constant("java.lang.Thread", {"javaName": name, "virtual": virtual})

    def class_named(self, name):
        return self.constant("java.lang.Class", {"name": self.constant("jdk.types.Symbol", {"string": name})})

    def stack(self, frames, truncated=False):
        """Each frame is a class, a method and a line. Line -1 makes it native."""
        listed = []
        for owner, name, line in frames:
            symbol = self.constant("jdk.types.Symbol", {"string": name})
            method = {"type": self.class_named(owner), "name": symbol, "modifiers": 0x100 * (line < 0)}
            listed.append({"method": self.constant("jdk.types.Method", method), "lineNumber": line})
        return self.constant("jdk.types.StackTrace", {"truncated": truncated, "frames": listed})

    def event(self, type_name, at_s, **values):
        values["startTime"] = round(at_s * TICKS_PER_S)
        self._events.append(self._event(self._ids[type_name], self._value(type_name, values)))

    def chunk(self, start_s=0, duration_s=10):
        pools = [
            self._number(self._ids[name]) + self._counted([self._number(key) + v for key, v in pool.items()])
            for name, pool in self._pools.items()
        ]
        self._random.shuffle(self._events)
        body, zeros = b"".join(self._events), self._number(0) * 3
        constants, metadata = (
            self._event(1, zeros + b"\0" + self._counted(pools)),
            self._event(0, zeros + self._metadata()),
        )
        places = 68 + len(body + constants + metadata), 68 + len(body), 68 + len(body + constants)
        clock = (START_S + start_s) * 10**9, duration_s * 10**9, start_s * TICKS_PER_S, TICKS_PER_S
        return (
            struct.pack(">4sHH7qi", b"FLR\0", 2, 1, *places, *clock, self.compressed)
            + body
            + constants
            + metadata
        )

    def _event(self, kind, body):
        body = self._number(kind) + body
        size = len(body) + 4
        padded = bytes(size >> 7 * n & 127 | 128 * (n < 3) for n in range(4))
        return (padded if self.compressed else size.to_bytes(4)) + body

    def _number(self, value, size=8):
        value %= 1 << 8 * size
        if not self.compressed:
            return value.to_bytes(size)
        out = bytearray()
        while value > 127 and len(out) < 8:
            out.append(value & 127 | 128)
            value >>= 7
        return bytes([*out, value])

    def _counted(self, parts):
        return self._number(len(parts), 4) + b"".join(parts)

    def _value(self, type_name, value):
        if type_name[0] == "*":
            return self._number(value or 0)
        if type_name[0] == "[":
            return self._counted(
                [self._value(type_name[1:], each) for each in ([-1, 2] if value is None else value)]
            )
        if type_name in _SIZES:
            return self._number(value or 0, _SIZES[type_name])
        if type_name in ("boolean", "double"):
            return bytes([bool(value)]) if type_name == "boolean" else struct.pack(">d", 0.5)
        if type_name == _STRING:
            return self._text(value)
        return b"".join(self._value(kind, value.get(name)) for name, kind in self._fields[type_name])

    def _text(self, text, may_pool=True):
        if not text:
            return b"\0" if text is None else b"\1"
        encoding = self._random.choice([3, 4, *[5] * (max(text) < "Ā"), *[2] * may_pool])
        if encoding == 2:
            return b"\2" + self._number(self.constant(_STRING, text))
        wide = text.encode("utf-16-be")
        units = struct.unpack(f">{len(wide) // 2}H", wide)
        if encoding == 4:
            return b"\4" + self._counted([self._number(unit, 2) for unit in units])
        modified = "".join(map(chr, units)).encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80")
        raw = modified if encoding == 3 else text.encode("latin-1")
        return bytes([encoding]) + self._number(len(raw), 4) + raw

    def _metadata(self):
        strings = {}

        def element(tag, attributes, children=()):
            def index(text):
                return self._number(strings.setdefault(str(text), len(strings)), 4)

            pairs = [index(key) + index(value) for key, value in attributes.items()]
            return index(tag) + self._counted(pairs) + self._counted(children)

        def field(name, kind):
            marks = {"*": {"constantPool": "true"}, "[": {"dimension": 1}}.get(kind[0], {})
            return element("field", {"name": name, "class": self._ids[kind.lstrip("*[")], **marks})

        classes = [
            element("class", {"name": name, "id": self._ids[name]}, [field(*each) for each in fields])
            for name, fields in self._fields.items()
        ]
        root = element("root", {}, [element("metadata", {}, classes)])
        return self._counted([self._text(text, may_pool=False) for text in strings]) + root
