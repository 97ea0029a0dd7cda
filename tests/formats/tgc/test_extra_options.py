"""Text written out here is for lines that no recorded run holds. It follows the VM's format strings."""

from tests.formats.tgc.samples import lines_of, parse, records_in, records_of
from tgcview.events import trace_collector as collector
from tgcview.events import trace_heap as heap
from tgcview.events import trace_regions as regions
from tgcview.formats.tgc.grammar import TOP_ROWS


def test_the_object_histogram_keeps_its_top_classes_and_exact_totals():
    lines = lines_of("gencon-scavenger")
    total = next(int(line.split('"')[1]) for line in lines if "Total objects" in line)
    record = records_of("gencon-scavenger", heap.ObjectHistogramTrace)[0]
    assert sum(record.objects_by_age) == total
    assert record.class_count > len(record.classes) == TOP_ROWS
    counts = [sum(each.objects_by_age) for each in record.classes]
    assert counts == sorted(counts, reverse=True)


def test_parallel_gives_one_record_for_each_phase():
    scavenge, *_, remembered, mark, sweep = records_of("gencon-parallel")
    assert scavenge.threads[1] == collector.ThreadWork(1, 4.913, 1.828, 44)
    assert (scavenge.sync_stall_ms, scavenge.work_stall_ms, scavenge.end_stall_ms) == (0.168, 1.671, 0.189)
    assert (remembered.phase, remembered.threads[1].busy_ms) == ("remembered set", None)
    assert (mark.phase, sweep.threads[0]) == ("mark", collector.ThreadWork(0, 2, 0, 21))
    assert records_of("balanced-parallel")[0].threads[1] == collector.ThreadWork(1, 3, 1, 52)


def test_a_time_that_wrapped_below_zero_is_absent():
    (record,) = records_in("Sweep:  busy   idle sections 58  merge 0\n   0: 18446744073709 3 21")
    assert record.threads == (collector.ThreadWork(0, None, 3, 21),)


def test_a_concurrent_scavenge_adds_columns_and_may_print_nan():
    lines = [
        f"{line.replace('2.0', '-nan')}  12 13"
        if line.startswith("SCV.H")
        else line.replace("scaling", "scaling rb-copy")
        for line in lines_of("gencon-parallel")
    ]
    assert parse(lines) == (records_of("gencon-parallel"), [])


def test_root_scan_times_leave_out_metronomes_longest_increment():
    assert records_of("gencon-rootscantime")[0].roots[0] == collector.RootTime("scavengerememberedset", 1.097)
    thread = records_of("metronome-heap", collector.RootScanTrace)[0].threads[0]
    assert thread.slowest == collector.RootTime("permanentclasses", 1.186)


def test_the_lines_of_one_excessive_gc_check_make_one_record():
    text = """excessiveGC: gcid="5" intimems="132.545" outtimems="0.200" percent="inf" averagepercent="95.31"
    excessiveGC: gcid="5" percentreclaimed="2.1" freedelta="2" activesize="9" currentsize="9" maxiumumsize="9"
    excessiveGC: gcid="5" percentreclaimed="2.1" minimum="3.00" excessive gc raised"""
    assert records_in(text) == [collector.ExcessiveGcTrace(5, 132.545, 0.2, None, 95.31, 2.1, 2, 3, True)]


def test_a_background_thread_may_print_in_the_middle_of_another_report():
    lines = lines_of("gencon-cardcleaning")
    records, _ = parse([*lines[:2], lines_of("gencon-concurrent")[1], *lines[2:4]])
    assert records == [
        collector.CardCleaningTrace(19, 711474, 8, 3),
        collector.BackgroundMarkTrace(0x11F400, 18, 344732),
    ]


def test_card_cleaning_under_balanced():
    text = """<cardcleaning timestamp="Dec 25 17:02:14 2026">
    <thread id="1" cardcleaningtime="0.250" cardscleaned="7" />
    <total cardcleaningtime="0.250" cardscleaned="7" />
    </cardcleaning>"""
    assert records_in(text) == [collector.ThreadCardsTrace(0.25, 7, (collector.ThreadCards(1, 0.25, 7),))]


def test_heap_prints_three_kinds_of_report():
    assert records_of("gencon-heap")[0] == heap.HeapStatsTrace(6043, 7583960, 0, 0, 0, 2, 1)
    sweep = records_of("gencon-heap", heap.FragmentationTrace)[0]
    assert (sweep.free_bytes, sweep.dark_matter_bytes, sweep.sweep_ms) == (28366592, 80626, 1.661)
    assert sweep.ranges[0] == heap.HeapRange(0xFC800000, 2 << 20, 170 << 10, 0)
    after = records_of("metronome-heap", heap.SizeClassTrace)[1]
    assert (after.moment, after.regions, after.free_regions, after.dark_matter_bytes) == (
        "after sweep",
        896,
        781,
        61480,
    )
    assert sum(each.full_regions + each.available_regions for each in after.classes) == 115


def test_dead_objects_that_touch_make_one_gap():
    text = """<GC(18) Dumping Middleware Heap free blocks
    <GC(18) 00000000FC8284D8 freelen=x0000000000000018>
    <GC(18) 00000000FC8284F0 freelen=x0000000000000030 -- x0000000000000078 java/lang/Class>
    <GC(18) 00000000FC838AF0 freelen=x0000000000000018>"""
    first, last = records_in(f"{text}\n{text}")
    assert (sum(first.counts), first.sizes_bytes[4], first.sizes_bytes[6], first.largest_bytes) == (
        2,
        24,
        72,
        72,
    )
    assert first.neighbours == (heap.ClassCount("java/lang/Class", 1, 72),)
    assert (first.whole, last.whole) == (True, False)


def test_a_terse_walk_is_summed_by_class():
    text = """*** gc(1) ***
    *DH(1)* 00000000FC800000 a x0000000000000078 byte[]
    *DH(1)* 00000000FC800078 f x0000000000000010
    *DH(1)* 00000000FC800088 a x0000000000000018 byte[]
    ** gc(1) done **"""
    before, after = records_in(text)
    assert before == heap.HeapWalkTrace(1, False, 2, 144, 1, 16, (heap.ClassCount("byte[]", 2, 144),), True)
    assert after.at_end


def test_large_allocation_has_no_estimate_where_the_vm_prints_zeros():
    first = records_of("gencon-largeAllocation")[0]
    assert (first.merge_ms, first.free_bytes, first.unusable_bytes) == (0.006, None, None)
    aborted = '<tgcLargeAllocation op="gc" type="scavenge" details="aborted collection" />'
    assert records_in(aborted) == [heap.LargeAllocationNote("scavenge: aborted collection")]


def test_large_allocation_tables_count_the_space_and_not_its_pools_again():
    free = records_of("gencon-largeAllocationVerbose", heap.FreeSizesTrace)[0].free
    assert free == (heap.FreeSize(2**25, 1, 2**25), heap.FreeSize(2**21, 1, 2**21))
    tables = [
        each for each in records_of("gencon-largeAllocationVerbose", heap.LargeSizesTrace) if each.sizes
    ]
    assert tables[0].sizes[:2] == (heap.LargeSize(3008, count=1), heap.LargeSize(1248, count=2))
    assert tables[1].sizes[0] == heap.LargeSize(3008, percent=0.1253)


def test_large_allocations_in_the_nursery():
    text = f"""======== Large Allocation Statistics ========
    Allocate subspace: 7f3634092a40 (SemiSpace)
    ---------------- CURRENT ----------------
    Rank |      Size      KBytes  Count | SizeClass      KBytes  Count
       0 |      3008          2K      1 |      1280          7K      6
    {"=" * 45}"""
    assert records_in(text) == [heap.LargeSizesTrace("nursery", False, (heap.LargeSize(3008, 1),))]


def test_allocation_contexts_on_several_nodes():
    first, total = lines_of("balanced-allocationContext")[:2]
    other = "AC   1 GCSTART MPAOL regionCount 6 (AO 1 AO_IDLE 2 AO_MARKED 3)"
    other += " mutatorCount 4 numaNode 1 (5 local, 7 foreign)"
    (record,), _ = parse([first, other, total])
    assert record.contexts[1] == regions.AllocationContext(1, 6, 1, 2, 3, 4, 1, 5, 7)
    assert (record.at_end, record.heap_regions) == (False, 56)


def test_age_tables():
    record = records_of("balanced-dynamicCollectionSet")[1]
    assert record.regions_by_age[:3] == (6, 5, 0)
    assert [group.return_percent for group in record.groups] == [64.3, 3.9]
    projected = records_of("balanced-projectedStats")[0]
    assert projected.groups == (regions.ProjectedGroup(0, 0, round(5.16 * 2**20), 100, 0.617),)


def test_projected_stats_have_a_row_for_each_allocation_context():
    rule = "-" * 12
    text = f"""0     1\n{rule}\nPrLvB 1.00k 0\nPrLvB   AC 1 0 496b\nPrISR 80% 100%\nPrISR   AC 1 100% 95%
    Cmpt Grp 0 1 all\n{rule}\nAvAbDv 0.100 NoRgn\nAvAbDv  AC 1 NoRgn 0.300 0.200"""
    groups = regions.ProjectedGroup(0, 0, 1024, 80, 0.1), regions.ProjectedGroup(1, 1, 496, 95, 0.3)
    assert records_in(text) == [regions.ProjectedStatsTrace(groups, 0.2)]


def test_compaction_details_under_balanced():
    assert records_of("balanced-intelligentCompact")[0].chosen_regions == (4, 0, 0, 0, 0, 0, 0, 0)
    thread = records_of("balanced-writeOnceCompactTiming")[0].threads[1]
    steps = dict(zip(regions.COMPACT_STEPS, thread.steps_ms, strict=True))
    assert (steps["plan"], steps["move"], steps["move stall"], steps["recycle"]) == (0.552, 1.5, 1.499, 0.012)


def test_references_between_regions_add_up_to_the_vms_total():
    record = records_of("balanced-interRegionReferences")[0]
    assert record.total == regions.References(39433, 47280, 6991, 1462, 0, 0, 473)
    assert sum(region.references.cards for region in record.regions) == 473


def test_card_list_counts_are_not_confused_with_the_duplicates_beside_them():
    lines = [
        line.replace("      14 ", " ( 5) 14 ").replace("<=83888", " <=128K")
        for line in lines_of("balanced-rememberedSetCardList")
    ]
    (record,), _ = parse(lines)
    assert (record.cards, record.regions[:3], record.overflowed_regions) == (1350, (42, 14, 0), 0)
    assert (record.bounds[1], record.bounds[-1]) == (5243, 128 << 10)


def test_remembered_set_demographics():
    empty, second = records_of("balanced-rememberedSetDemographics")[:2]
    assert empty == regions.DemographicsTrace(1, ())
    assert second.classes[3] == regions.RememberedClass("[Ljava/lang/Object;", 16, 52, 6)
