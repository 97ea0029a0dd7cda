import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.vm.helpers import MIB
from tgcview.vm.collectors.tenuring import Tenuring
from tgcview.vm.spaces.copying import NO_ROOM, CopyCaches
from tgcview.vm.spaces.nursery import Nursery
from tgcview.vm.spaces.pool import Pool
from tgcview.vm.spaces.sizing import TenureSizing
from tgcview.vm.spaces.tenure import Tenure
from tgcview.vm.spaces.tlh import Tlh
from tgcview.vm_protocol import options as vm_options


def options(text):
    return vm_options.parse("steady", text.split())


def pool_with_gaps(*gaps):
    """Each gap is followed by a live object of 16 bytes."""
    pool = Pool("test", 1, sum(gaps) + 16 * len(gaps))
    pool.sweep(pool.base + np.cumsum(np.array(gaps) + 16) - 16, np.full(len(gaps), 16))
    return pool


def test_a_gap_under_768_bytes_is_dark_matter():
    pool = pool_with_gaps(760, 768, 8, 4096)
    assert (pool.dark_bytes, pool.free_entries()[1].tolist()) == (768, [768, 4096])


def test_allocation_takes_the_first_entry_that_fits_and_darkens_a_small_rest():
    pool = pool_with_gaps(*[800] * 300, 2048, 8192)
    assert pool.take(1600) == pool.base + 300 * 816
    assert (pool.dark_bytes, pool.searches) == (448, 300)
    assert pool.take(8200) is None


def test_a_pool_shrinks_only_by_what_is_free_at_its_end():
    pool = Pool("test", 1, MIB)
    pool.take(MIB // 2 + 8)
    assert pool.shrink(MIB) == MIB // 2 - 65536
    assert pool_with_gaps(MIB).shrink(MIB) == 0


def test_a_tlh_starts_at_2k_grows_by_4k_to_1m_and_halves_at_a_collection():
    pool, tlh = Pool("test", 1, 160 * MIB), Tlh()
    tlh.place(pool, np.full(33, 64))
    assert (tlh.stats.tlh_count, tlh.stats.tlh_bytes) == (2, 2048 + 6144)
    tlh.place(pool, np.full(240_000, 640))
    assert tlh.refresh_bytes == 1 << 20
    tlh.flush(pool)
    assert tlh.refresh_bytes == 512 << 10


def test_an_object_too_large_for_a_tlh_is_allocated_outside():
    tlh = Tlh()
    tlh.place(Pool("test", 1, MIB), np.array([64, 200_000, 64]))
    assert (tlh.stats.tlh_count, tlh.stats.non_tlh_count, tlh.stats.non_tlh_bytes) == (1, 1, 200_000)


WORDS = st.lists(st.integers(2, 600).map(lambda words: 8 * words), min_size=1, max_size=40)


@given(gaps=WORDS, sizes=WORDS)
def test_a_copy_fails_only_when_no_free_entry_can_hold_the_object(gaps, sizes):
    pool, sizes = pool_with_gaps(*gaps), np.array(sizes)
    placed = CopyCaches().place(pool, sizes) != NO_ROOM
    assert (sizes[~placed] > pool.largest_free_bytes).all()
    assert sizes[placed].sum() + pool.free_bytes + pool.dark_bytes == sum(gaps)


def test_tilt_follows_openj9s_course_for_the_same_survivors():
    nursery, sizes = Nursery(options("-Xmn64m")), []
    for flipped in (1405816, 1655160, 1727648, 1738456, 1742000, 1766728, 1763080, 1738984):
        nursery.flip(flipped, 0)
        sizes.append(nursery.allocate.size)
    assert sizes == [33554432] * 4 + [39714816, 44826624, 48889856, 52166656]


def test_the_nursery_grows_above_5_percent_of_the_time_and_shrinks_below_1():
    nursery = Nursery(options("-Xms8m -Xmx256m"))
    assert nursery.resize(0.06, headroom=100 * MIB) is None
    assert nursery.resize(0.5, headroom=100 * MIB).amount_bytes == nursery.size - 2 * MIB > 0
    assert {resize.action for _ in range(400) if (resize := nursery.resize(0.0, 100 * MIB))} == {"contract"}
    assert nursery.size == 2 * MIB


def test_tenure_grows_to_30_percent_free_and_later_shrinks_by_5_percent_at_a_time():
    tenure = Tenure(20 * MIB)
    sizing = TenureSizing(tenure)
    tenure.take(int(17.5 * MIB))
    assert sizing.expand(0, headroom=100 * MIB).action == "expand"
    assert 25 * MIB <= tenure.size <= 25 * MIB + 65536
    assert tenure.loa.size == pytest.approx(0.05 * tenure.size, abs=65536)
    tenure.sweep(np.empty(0, int), np.empty(0, int))
    excesses = []
    for second in range(3):
        sizing.collection_began(second, explicit=True)
        excesses.append(sizing.excess(0, 0)[0])
    assert excesses[:2] == [0, 0]
    assert tenure.contract(excesses[2], "").amount_bytes == 1.25 * MIB


def test_the_large_object_area_grows_for_a_large_request_and_shrinks_when_long_idle():
    tenure = Tenure(100 * MIB)
    sizing = TenureSizing(tenure)
    assert sizing.resize_loa(2 * MIB, False).action == "loa expand"
    assert tenure.loa.size == pytest.approx(6 * MIB, abs=65536)
    assert not any(sizing.resize_loa(0, False) for _ in range(13))
    for _ in range(10):
        sizing.resize_loa(0, False)
    assert (tenure.loa.size, tenure.size, tenure.free_bytes) == (MIB, 100 * MIB, 100 * MIB)


def test_the_first_tenure_age_falls_with_the_size_of_the_nursery():
    assert [Tenuring(options(f"-Xmn{size}")).threshold for size in ("2m", "24m", "64m", "160m")] == [
        6,
        3,
        1,
        1,
    ]
    assert Tenuring(options("-Xgc:scvTenureAge=11")).threshold == 11


def test_time_spent_compacting_to_shrink_tenure_is_no_reason_to_grow_it():
    def growth(compacted_to_shrink):
        tenure = Tenure(20 * MIB)
        tenure.take(10 * MIB)
        sizing = TenureSizing(tenure)
        for second in range(3):
            sizing.collection_began(second, explicit=False)
            sizing.collection_ended(second + 0.2, compacted_to_shrink and second == 2)
        sizing.collection_began(3, explicit=False)
        return sizing.expand(0, headroom=100 * MIB)

    assert (growth(False).reason, growth(True)) == ("excessive time being spent in gc", None)
