"""Large logs, made by repeating a real one with increasing times and ids."""

import gzip
import re
from datetime import datetime, timedelta
from pathlib import Path

SAMPLE = Path(__file__).parent.parent / "tests" / "data" / "gencon.xml.gz"
_VARYING = re.compile(r'(?<= timestamp=")([^"]+)|(?<= id=")(\d+)|(?<=contextid=")([1-9]\d*)')


def write_log(path: Path, size_bytes: int) -> int:
    """Returns the number of pauses."""
    text = gzip.decompress(SAMPLE.read_bytes()).decode()
    first, last = text.index("<exclusive-start"), text.index("</verbosegc>")
    parts = _VARYING.split(text[first:last])
    stamps = {stamp: datetime.fromisoformat(stamp) for stamp in parts[1::4] if stamp}
    length = max(stamps.values()) - min(stamps.values()) + timedelta(milliseconds=200)
    ids = max(int(number) for number in parts[2::4] if number) - 1
    rounds = 0
    with path.open("w", encoding="utf-8") as file:
        written = file.write(text[:first])
        while written < size_bytes:
            later = {
                old: (moment + rounds * length).isoformat(timespec="milliseconds")
                for old, moment in stamps.items()
            }
            copy = list(parts)
            copy[1::4] = [later.get(stamp, "") for stamp in parts[1::4]]
            for place in (2, 3):
                copy[place::4] = [
                    str(int(number) + rounds * ids) if number else "" for number in parts[place::4]
                ]
            written += file.write("".join(copy))
            rounds += 1
        file.write(text[last:])
    return rounds * text.count("<exclusive-end")
