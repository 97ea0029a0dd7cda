"""The code of the service's threads. Times are nanoseconds in the method itself, once compiled."""

from tgcview.vm.execution.code import Call, Method
from tgcview.vm.workloads.library import GET, NANO_TIME, PUT, READ, WRITE
from tgcview.vm.workloads.requests import new_request

SESSIONS, PRICES, PAGES, LOG, REPORTS = (
    f"shop/{name}" for name in ("Sessions", "Prices", "PageCache", "AccessLog", "Reports")
)
_REQUEST = "(Lshop/Request;)V"

HANDLER = (
    Call(
        Method("shop/OrderHandler", "handle", _REQUEST),
        80,
        new_request("shop/Request"),
        Call(
            Method("shop/Json", "parse", "([B)V"), 420, Call(Method("shop/Json", "skipSpace", "([BI)I"), 18)
        ),
        Call(
            Method("shop/Checkout", "total", _REQUEST),
            700,
            Call(Method(PRICES, "lookUp", "(J)[B"), 900, GET, locks=PRICES),
            when="checkout",
        ),
        Call(
            Method(SESSIONS, "save", _REQUEST),
            260,
            Call(Method(SESSIONS, "evict", "()V"), 120, NANO_TIME, locks=SESSIONS),
            PUT,
            when="session",
            locks=SESSIONS,
        ),
        Call(Method("shop/Template", "render", _REQUEST), 760, GET),
        Call(Method(LOG, "flush", "()V"), 300, Call(WRITE, 7000), when="log", locks=LOG),
    ),
)


def loop(name: str) -> tuple[Method, ...]:
    return (Method(f"shop/{name}", "run", "()V"),)


def cache(class_name: str, decode_ns: float) -> tuple[Call, ...]:
    """Reads an entry from the network, and replaces it under the cache's lock."""
    fetch = Call(Method(class_name, "fetch", "()[B"), 200, Call(READ, 1000), 0)
    decode = Call(Method(class_name, "decode", "([B)V"), decode_ns)
    replace = Call(Method(class_name, "replace", "(I[B)V"), 1200, PUT, locks=class_name)
    return fetch, Call(Method(class_name, "update", "([B)V"), 40, decode, replace, when="entry")


IMAGES = (
    Call(
        Method("shop/Images", "load", "(I)V"),
        300,
        Call(Method("shop/Png", "inflate", "(Lshop/ImageFile;)[B"), 45_000, 0),
        Call(Method("java/lang/ref/SoftReference", "<init>", "(Ljava/lang/Object;)V"), 15, 1),
        Call(Method("shop/ImageFile", "open", "(I)Lshop/ImageFile;"), 4000, 2),
        Call(Method("java/lang/ref/WeakReference", "<init>", "(Ljava/lang/Object;)V"), 15, 3),
    ),
)
REPORT = (
    Call(Method(REPORTS, "formatRows", "()[B"), 90_000, 0),
    Call(Method(SESSIONS, "snapshot", "()V"), 40_000, locks=SESSIONS),
)
