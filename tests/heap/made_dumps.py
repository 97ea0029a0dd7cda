"""Small heap dumps, written from the formats' definitions."""

import struct

END = b"\x2c" + bytes(8)


def hprof(size=8, entries=50, name_length=None):
    """app.Audit.ENTRIES holds an array of app.Entry, each with a byte[] of 100 and a weak reference to another."""

    def ids(*values):
        return b"".join(value.to_bytes(size) for value in values)

    def record(tag, body):
        return struct.pack(">BII", tag, 0, len(body)) + body

    def class_dump(id, superclass=0, statics=(), fields=()):
        body = b"\x20" + ids(id) + bytes(4) + ids(superclass, 0, 0, 0, 0, 0) + bytes(6)
        body += len(statics).to_bytes(2) + b"".join(ids(name) + b"\2" + ids(value) for name, value in statics)
        return body + len(fields).to_bytes(2) + b"".join(ids(name) + bytes([kind]) for name, kind in fields)

    def instance(id, class_id, values):
        return b"\x21" + ids(id) + bytes(4) + ids(class_id) + len(values).to_bytes(4) + values

    def byte_array(id):
        return b"\x23" + ids(id) + struct.pack(">IIB", 0, name_length or 100, 8) + b"top secret" * 10

    names = "app/Audit app/Entry [Lapp/Entry; java/lang/ref/Reference ENTRIES detail id link referent".split()
    out = b"JAVA PROFILE 1.0.2\0" + struct.pack(">IQ", size, 1_772_366_400_000)
    out += b"".join(record(1, ids(n) + name.encode()) for n, name in enumerate(names, 1))
    out += b"".join(record(2, n.to_bytes(4) + ids(100 + n) + bytes(4) + ids(n)) for n in range(1, 5))
    heap = bytearray(class_dump(101, statics=[(5, 200)])) + class_dump(102, fields=[(6, 2), (7, 11), (8, 2)])
    heap += class_dump(103) + class_dump(104, fields=[(9, 2)])
    firsts = range(1000, 1000 + 4 * entries, 4)
    heap += b"\x22" + ids(200) + struct.pack(">II", 0, entries) + ids(103, *firsts)
    for id in firsts:
        heap += instance(id, 102, ids(id + 1) + bytes(8) + ids(id + 2)) + byte_array(id + 1)
        heap += instance(id + 2, 104, ids(id + 3)) + byte_array(id + 3)
    return out + record(0x1C, heap + b"\5" + ids(101)) + END


def phd(entries=50):
    """app.Audit has a static array of app.Entry, each with a byte[] of 100."""
    out, at = [b"\0\x12portable heap dump" + struct.pack(">II", 6, 5) + b"\1\4\0\2J9\2\2"], 0

    def gap(address):
        nonlocal at
        words, at = (address - at) // 4, address
        return words

    def references(*addresses):
        return struct.pack(f">I{len(addresses)}i", len(addresses), *((each - at) // 4 for each in addresses))

    firsts = range(0x1000, 0x1000 + 128 * entries, 128)
    for n, address in enumerate(firsts):
        short = struct.pack(">Bhb", 0x8C, gap(address), 4) if n else b""
        out.append(short or struct.pack(">BhQb", 0x4C, gap(address), 0x200, 4))
        out.append(struct.pack(">BbbI", 0x30, gap(address + 16), 100, 28))
    out.append(struct.pack(">BBiQ", 8, 0xA0, gap(0x800), 0x200) + references(*firsts))
    out.append(struct.pack(">II", entries, 2 + entries))
    for address, name, held in ((0x100, b"app/Audit", [0x800]), (0x200, b"app/Entry", [])):
        out.append(struct.pack(">BBiIQH", 6, 0xA0, gap(address), 12, 0, len(name)) + name + references(*held))
    return b"".join(out) + b"\3"
