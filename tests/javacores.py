"""Javacores made to order from a real one."""

import re

from tests.logs import sample

_BUFFER_ROWS = ("JRE", "Class Libraries", "VM Class Libraries", "sun.misc.Unsafe", "Direct Byte Buffers")


def javacore(minute=7, loaders=(), buffer_bytes=0, globals_=0, gap=" "):
    """`loaders` has the number of each class, with one class in each. `buffer_bytes` are added to the sample's 184."""
    text = re.sub(r"(?<=Date: 2026/12/25 at 17:)07", f"{minute:02}", sample("tgc/javacore.txt").decode())
    for name in _BUFFER_ROWS:
        text = re.sub(
            rf"((?:--| {{4}}){name}: )([\d,]+)",
            lambda row: f"{row[1]}{int(row[2].replace(',', '')) + buffer_bytes:,}",
            text,
        )
    rows = [
        f"3STHSTTYPE     17:00:07:215902932 GMT j9mm.64 -   LocalGC start: globalcount={globals_} scavengecount=4",
        "0SECTION       CLASSES subcomponent dump routine",
        f"2CLTEXTCLLOADER{gap}p---st-- Loader *System*(0x0000000687627AA0)",
        f"3CLNMBRLOADEDCL{gap}Number of loaded classes 1350",
    ]
    for name, count in dict(loaders).items():
        rows += count * [
            f"2CLTEXTCLLOADER{gap}-----t-- Loader {name}(0x00000007FFF03DA8), Parent a/Parent(0x0000000687628040)",
            f"3CLNMBRLOADEDLIB{gap}Number of loaded libraries 0",
            f"3CLNMBRLOADEDCL{gap}Number of loaded classes 1",
        ]
    return "\n".join([text.rstrip(), *rows, f"1CLTEXTCLLIB{gap}ClassLoader loaded libraries", ""])
