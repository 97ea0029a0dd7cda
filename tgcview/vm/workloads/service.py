"""The default workload: a web service with sessions, two caches and a report writer, under varying load."""

import math
from functools import partial

import numpy as np

from tgcview.vm.heap.batch import MAX_GROUPS, Groups, JavaClass, Member, Shape, array_bytes, reference_array
from tgcview.vm.threads import Program, Thread, ThreadSpec
from tgcview.vm.workloads import service_code as code
from tgcview.vm.workloads.requests import REQUEST, REQUESTS_PER_MB, below, every, requests
from tgcview.vm_protocol.options import DEFAULT_HEAP_BYTES, VmOptions

_TABLE = 0
_BATCH_S = 0.05
_WARM_UP_S = 5.0
_BYTES = Shape(Member(JavaClass.BYTE_ARRAY, 0))
_PIXELS, _SOFT, _FILE, _WEAK = range(4)
_IMAGE = Shape(
    Member(JavaClass.BYTE_ARRAY, 0),
    Member(JavaClass.SOFT_REFERENCE, 40, (_PIXELS,)),
    Member(JavaClass.FINALIZABLE, 32),
    Member(JavaClass.WEAK_REFERENCE, 32, (_FILE,)),
)


def threads(options: VmOptions) -> list[ThreadSpec]:
    count = options.threads or 3
    rate = options.rate_mb_per_s or 150
    # The caches shrink in a heap below the default size.
    scale = min(1.0, options.max_heap_bytes / DEFAULT_HEAP_BYTES)
    weights = [1 / math.sqrt(number + 1) for number in range(count)]
    handlers = [
        ThreadSpec(
            f"http-{number + 1}",
            partial(_handle, rate * weight / sum(weights), max(1, int(6000 * scale / count))),
            code.HANDLER,
            loop=code.loop("Server"),
            poll_interval_ms=0.11 + 0.013 * (number % 4),
        )
        for number, weight in enumerate(weights)
    ]
    prices = partial(_refresh_cache, int(360_000 * scale), (48, 256), 1.75, 0.008)
    pages = partial(_refresh_cache, int(1600 * scale), (2_000, 44_000), 2.8, 0.05)
    return [
        *handlers,
        ThreadSpec("price-feed", prices, code.cache(code.PRICES, 900), 0.07, code.loop("PriceFeed")),
        ThreadSpec("page-cache", pages, code.cache(code.PAGES, 60_000), 0.17, code.loop("PageLoader")),
        ThreadSpec(
            "image-server", partial(_serve_images, scale), code.IMAGES, 0.09, code.loop("ImageServer")
        ),
        ThreadSpec(
            "report-writer",
            partial(_write_reports, scale),
            code.REPORT,
            0.31,
            code.loop("ReportWriter"),
            code.REPORTS,
        ),
    ]


def _load(time_s: float) -> float:
    """Traffic relative to its mean: a slow wave, a fast one, and a peak every 47 seconds."""
    rush = math.exp(-(((time_s % 47 - 30) / 3) ** 2))
    return 0.93 + 0.2 * math.sin(time_s / 13) + 0.1 * math.sin(time_s / 2.1) + 0.6 * rush


def _handle(rate_mb_per_s: float, sessions: int, thread: Thread) -> Program:
    thread.locals.names = ("sessions",)
    yield reference_array(_TABLE, sessions)
    served = 0
    while True:
        per_s = rate_mb_per_s * REQUESTS_PER_MB * _load(thread.due_s)
        count = min(MAX_GROUPS, math.ceil(per_s * _BATCH_S))
        groups = requests(thread, count)
        chosen = every(10, served, count)
        groups.store(_TABLE, below(thread, sessions, len(chosen)), chosen, REQUEST)
        checkout, log = every(7, served, count), every(64, served, count)
        served += count
        yield thread.run(groups, count / per_s, session=chosen, checkout=checkout, log=log)


def _refresh_cache(
    entries: int, content_bytes: tuple[int, int], passes: float, churn: float, thread: Thread
) -> Program:
    """Fill a cache, then replace entries at random.

    Warming up writes it `passes` times over. After that, the share `churn` of it is replaced each second.
    """
    thread.locals.names = ("cache",)
    yield reference_array(_TABLE, entries)
    owed, written = 0.0, 0
    while True:
        warming_per_s = passes / _WARM_UP_S / (1 + math.exp(min(50.0, 2 * (thread.due_s - _WARM_UP_S))))
        owed += entries * (warming_per_s + churn * _load(thread.due_s)) * _BATCH_S
        batches = math.ceil(owed / (MAX_GROUPS - 1))
        count = int(owed / batches)
        for _ in range(batches):
            # One extra empty array stands for the poll's response, so a batch is never empty.
            groups = Groups(_BYTES, count + 1)
            groups.sizes[:, 0] = array_bytes(np.append(thread.random.integers(*content_bytes, count), 0))
            places = written + np.arange(count)
            places = np.where(places < entries, places, below(thread, entries, count))
            groups.store(_TABLE, places, np.arange(count), 0)
            owed, written = owed - count, written + count
            yield thread.run(groups, _BATCH_S / batches, entry=np.arange(count))


def _serve_images(scale: float, thread: Thread) -> Program:
    """A soft cache with a few popular entries. A miss opens a file, tracks it weakly and never closes it."""
    entries, open_files = max(1, int(2000 * scale)), 1
    thread.locals.names = ("images", "openFiles")
    yield reference_array(_TABLE, entries)
    yield reference_array(open_files, 64)
    while True:
        wanted = np.unique((thread.random.random(40) ** 4 * entries).astype(np.intp))
        missing = wanted[~thread.objects.references.read(thread.array(_TABLE)[wanted])]
        # One image is replaced in every batch.
        missing = np.union1d(missing, below(thread, entries, 1))
        groups, numbers = Groups(_IMAGE, len(missing)), np.arange(len(missing))
        groups.sizes[:, _PIXELS] = array_bytes(thread.random.integers(500, 4000, len(missing)))
        groups.store(_TABLE, missing, numbers, _SOFT)
        groups.store(open_files, below(thread, 64, len(missing)), numbers, _WEAK)
        yield thread.run(groups, _BATCH_S)


def _write_reports(scale: float, thread: Thread) -> Program:
    """Gather 40 blocks of rows, too large for a TLH, then drop the report."""
    thread.locals.names = ("report",)
    while True:
        yield reference_array(_TABLE, 40)
        for block in range(40):
            groups = Groups(_BYTES, 1)
            groups.sizes[:, 0] = array_bytes((thread.random.integers(70_000, 160_000, 1) * scale).astype(int))
            groups.store(_TABLE, np.array([block]), np.array([0]), 0)
            yield thread.run(groups, _BATCH_S)
