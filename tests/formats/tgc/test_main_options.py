from tests.formats.tgc.samples import lines_of, parse, records_in, records_of
from tgcview.events.trace import (
    AgeSurvival,
    AllocationTrace,
    CompactionThread,
    FreeListTrace,
    NumaNode,
    ScavengerMemoryTrace,
    SurvivalTrace,
    ThreadAllocation,
)
from tgcview.events.trace_collector import BacktraceTrace
from tgcview.formats.tgc.allocation import MAX_THREADS
from tgcview.formats.tgc.reader import TgcReader

HEAD = lines_of("odd-thread-names")[:2]


def thread_row(name, tlh_bytes, address=0x14E00):
    return f"{address:016X} | {name:>80} | 8192 0 | 4096 0 | 0 0 | 1 {tlh_bytes} | 0"


def totals(tlh_bytes, tlhs=1):
    return [
        "----- Cumulative Allocation Statistics ----",
        f"TLH Refresh Count Fresh: {tlhs}",
        f"TLH Refresh Bytes Fresh: {tlh_bytes}",
        "TLH Discarded Bytes: 0",
        "Normal Allocated Count: 0",
        "Normal Allocated Bytes: 0",
    ]


def test_allocation_joins_the_thread_table_to_the_totals_that_follow_it():
    first = records_of("odd-thread-names", AllocationTrace)[0]
    assert (first.tlh_bytes, first.discarded_bytes, first.non_tlh_bytes) == (8275808, 24656, 356800)
    assert (first.tlh_count, first.tlh_reused_count, first.non_tlh_count) == (106, 19, 5948)
    assert first.threads[0] == ThreadAllocation("main", 1593344, 247584, 2600, 25, 4943, 122880)


def test_hostile_thread_names_are_kept_as_they_are():
    name = records_of("odd-thread-names", BacktraceTrace)[0].thread
    assert name.startswith('[bold red]<script>&"\x1b[2J=1+1 | x注文')
    assert name in {thread.name for thread in records_of("odd-thread-names", AllocationTrace)[0].threads}


def test_a_thread_name_may_look_like_columns_be_empty_or_hold_a_line_feed():
    names = ["x | 1 2 | 3 4 | 5 6 | 7 8 | 9", "", "two\nlines", "\ufffd"]
    rows = [thread_row(name, 100, address) for address, name in enumerate(names)]
    (record,) = records_in("\n".join([*HEAD, *rows, *totals(400, 4)]))
    assert [(thread.name, thread.tlh_bytes) for thread in record.threads] == [(name, 100) for name in names]


def test_of_very_many_threads_the_largest_are_kept_with_exact_totals():
    rows = [thread_row(f"t{size}", size, size) for size in range(3000)]
    (record,), _ = parse([*HEAD, *rows, *totals(sum(range(3000)), 3000)])
    assert {thread.tlh_bytes for thread in record.threads} == set(range(3000 - MAX_THREADS, 3000))
    assert record.total_bytes == sum(range(3000))


def test_tables_from_a_heap_walk_and_from_the_collection_are_added_up():
    (record,), _ = parse([*HEAD, thread_row("a", 5), *HEAD, thread_row("a", 7), *totals(12, 2)])
    assert [thread.tlh_bytes for thread in record.threads] == [12]


def test_rows_left_by_a_killed_vm_are_not_given_to_the_next():
    (record,), _ = parse([*HEAD, thread_row("old", 500), *HEAD, thread_row("new", 7), *totals(7)])
    assert (record.total_bytes, record.threads) == (7, ())


def test_counts_above_two_to_the_63_are_exact():
    (record,), _ = parse(totals(2**64 - 8))
    assert record.tlh_bytes == 2**64 - 8


def test_totals_that_a_mark_increment_did_not_reset_are_not_counted_twice():
    records, _ = parse([*HEAD, thread_row("a", 5), *totals(5), *HEAD, thread_row("a", 7), *totals(12, 2)])
    assert [(record.total_bytes, record.repeated_tlh_bytes) for record in records] == [(5, 0), (7, 5)]


def test_threads_that_ended_are_taken_for_repeated_totals_only_under_balanced():
    def sizes(*printed):
        lines = [line for tlhs, size in printed for line in (*HEAD, thread_row("a", 5), *totals(size, tlhs))]
        return [record.total_bytes for record in parse(lines)[0]]

    assert sizes((1, 5), (3, 13)) == [5, 13]
    assert sizes((1, 5), (2, 10), (1, 5), (3, 13)) == [5, 5, 5, 8]


def test_survival_sets_each_age_against_what_the_previous_scavenge_left():
    _, first, _, second = records_of("run-concurrentscavenge", SurvivalTrace)[:4]
    assert (first.tenure_age, first.ages[0]) == (2, AgeSurvival(0, 1498768, 17848, 4194304))
    assert (second.tenure_age, second.ages[1]) == (3, AgeSurvival(1, 352072, 1185888, 1498768))
    assert [age.age for age in first.ages] == list(range(15))


def test_the_first_pause_of_a_concurrent_scavenge_is_marked_and_not_counted_twice():
    first, last = records_of("run-concurrentscavenge", SurvivalTrace)[:2]
    assert (first.partial, first.ages[0].cohort_bytes, last.partial) == (True, None, False)
    copies = records_of("run-concurrentscavenge", ScavengerMemoryTrace)[:3]
    assert [record.flipped_bytes for record in copies] == [146368, 1552784, 150336]


def test_a_survival_table_that_lost_a_row_is_dropped():
    lines = lines_of("gencon-scavengerSurvivalStats")
    for lost in range(3, 9):
        assert (
            parse([*lines[:lost], *lines[lost + 1 :]])[0] == records_of("gencon-scavengerSurvivalStats")[1:]
        )


def test_compaction_has_a_reason_only_where_the_vm_sets_one():
    record = records_of("gencon-compaction")[0]
    assert (record.gc_count, record.reason) == (1, "forced compaction")
    assert record.threads[1] == CompactionThread(1, 0, 4, 7, 1, 70290, 13570056, 35525)
    assert records_of("balanced-compaction")[0].reason is None


def test_a_compaction_that_lost_a_thread_is_dropped():
    lines = lines_of("gencon-compaction")
    assert parse([lines[0], *lines[4:9]])[0] == []


def test_free_list():
    text = """  *1* free 3\n  *1* deferred 1\ntotal 4
        <Alloc TLH: count 70, size 44124, percent 70, discard 20144 >
        <  non-TLH: count 5953, search 2, size 214, discard 9>"""
    assert records_in(text) == [FreeListTrace(3, 1, 70, 44124, 20144, 5953, 214, 2, 9)]


def test_the_largest_free_entry_lies_in_the_last_bucket_that_is_used():
    records = records_of("gencon-freeListSummary")
    assert [record.at_end for record in records[:2]] == [False, True]
    for pool in (pool for record in records for pool in record.pools if pool.largest_bytes >= 1024):
        bucket = max(index for index, count in enumerate(pool.counts) if count)
        assert 2 ** (bucket + 9) <= pool.largest_bytes < 2 ** (bucket + 10)


def test_a_free_entry_over_two_gibibytes_is_printed_negative():
    pool = f'<memory_pool address="0" name="SOA" largest="{-(2**30)}">{" 0" * 21} 1 </memory_pool>'
    (record,) = records_in(f'<free_list_summary reason="Global GC End">\n{pool}\n</free_list_summary>')
    assert record.pools[0].largest_bytes == 3 * 2**30


def test_numa_reports_end_at_their_last_node_once_the_number_of_nodes_is_known():
    lines = [
        f"NUMA node {n} has 9 regions (8 committed, {n} free) 5 threads (2 GC threads)" for n in range(3)
    ]
    reader = TgcReader()
    assert all(map(reader.feed, lines * 2))
    assert [record.nodes for record in reader.take()] == [
        tuple(NumaNode(n, 9, 8, n, 5, 2) for n in range(3))
    ] * 2
    reader.feed(lines[0])
    reader.flush()
    assert reader.take() == []
