from array import array

from hypothesis import given
from hypothesis import strategies as st

from tgcview.analysis.sorting import ascending


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([1.0, 2.0]), max_size=80), st.integers(1, 40))
def test_sorting_in_parts_gives_the_order_of_sorting_at_once(values, at_once):
    assert list(ascending(array("d", values), at_once)) == sorted(values)
