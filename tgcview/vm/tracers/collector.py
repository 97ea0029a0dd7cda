"""exclusiveaccess, backtrace, compaction, excessivegc, concurrent and cardcleaning."""

from tgcview.events import trace, trace_collector
from tgcview.formats.tgc.writing import collector as text
from tgcview.ti.hooks import HookEvent
from tgcview.vm import hooks
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.excessive import MIN_RECLAIMED_PERCENT
from tgcview.vm.tracers.view import Report, Reports, VmView


def exclusive_access(_: VmView[Collector], event: hooks.ExclusiveAcquired) -> Reports:
    """Threads run one at a time here, so none waits for another's exclusive access: both waits are 0."""
    record = trace.ExclusiveAccessTrace(event.safepoint.time_to_stop_ms, 0.0, 0.0)
    yield Report(record, text.exclusive_access(record))


def backtrace(view: VmView[Collector], event: HookEvent) -> Reports:
    record = trace_collector.BacktraceTrace(event.current_thread)
    yield Report(record, text.backtrace(record, view.thread_address(record.thread)))


def compaction(view: VmView[Collector], _: HookEvent) -> Reports:
    record = trace.CompactionTrace(view.runtime.global_gc_count, *view.collector.compacted)
    yield Report(record, text.compaction(record))


def excessive_gc(view: VmView[Collector], event: hooks.ExcessiveChecked) -> Reports:
    reclaimed = event.reclaimed_bytes
    record = trace_collector.ExcessiveGcTrace(
        gc_count=view.gc_count,
        gc_ms=round(event.gc_ms, 3),
        application_ms=round(event.elapsed_ms - event.gc_ms, 3),
        gc_percent=round(100 * event.gc_ms / event.elapsed_ms, 2),
        average_percent=round(event.average_percent, 2),
        reclaimed_percent=None if reclaimed is None else round(100 * reclaimed / event.heap_bytes, 2),
        reclaimed_bytes=reclaimed,
        minimum_percent=MIN_RECLAIMED_PERCENT if event.raised else None,
        raised=event.raised,
    )
    yield Report(record, text.excessive_gc(record, event.heap_bytes, view.runtime.options.max_heap_bytes))


def background_mark(view: VmView[Collector], event: hooks.BackgroundMarked) -> Reports:
    address = view.thread_address("Concurrent Mark Helper")
    record = trace_collector.BackgroundMarkTrace(address, event.after_gc, event.traced_bytes)
    yield Report(record, text.background_mark(record))


def card_cleaning(view: VmView[Collector], event: hooks.CardsCleaned) -> Reports:
    concurrent = sum(cards for _, cards in event.passes)
    record = trace_collector.CardCleaningTrace(
        view.gc_count, event.threshold_bytes, concurrent, event.final_cards
    )
    yield Report(record, text.card_cleaning(record, event.passes))
