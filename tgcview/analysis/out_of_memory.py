"""What an OutOfMemoryError's message says has run out."""

import enum
import re

from tgcview.events.vm import Incident


class Shortage(enum.Enum):
    """Each value matches the messages of its kind, from either VM. The first match counts."""

    ARRAY_LENGTH = (
        r"exceeds vm limit|required (?:array )?(?:size|length)|array (?:size|length) .*too (?:large|big)"
        r"|string (?:size|length)|overflow|implementation limit|too (?:large|big|long)|capacity"
    )
    CLASS_SPACE = "class space"
    METASPACE = "metaspace|permgen"
    DIRECT_BUFFERS = "direct (?:buffer|memory)"
    THREADS = "(?:create|fork).{0,20} thread|native thread"
    CODE_CACHE = "codecache|code cache"
    NATIVE = r"native|map failed|unable to allocate|failed to allocate|swap space|c heap|malloc|cannot allocate memory"
    HEAP = ""


def shortage(error: Incident) -> Shortage:
    message = error.title.partition(": ")[2].lower()
    if "java heap space" in message:
        return Shortage.HEAP
    return next(kind for kind in Shortage if re.search(kind.value, message))


def of_the_heap(error: Incident) -> bool:
    return shortage(error) is Shortage.HEAP


def limit_bytes(error: Incident) -> int | None:
    """The limit on direct buffers, which newer JDKs and Netty give in their message."""
    found = re.search(r"(?:limit|max): (\d{1,18})\b", error.title)
    return int(found[1]) if found else None
