from hypothesis import given
from hypothesis import strategies as st

from tgcview.sources.files.seen import SeenWork

POSITIONS = st.sampled_from([0, 1, 2**18 - 1, 2**18, 2**40 + 5, 10**18, 10**30])
KEYS = st.tuples(POSITIONS, st.sampled_from([0, 1, 7, 2**43, -(2**50) - 3, 10**30]))


@given(st.lists(KEYS, max_size=40), KEYS)
def test_it_is_a_set_in_any_order_of_keys(keys, other):
    seen = SeenWork()
    assert [seen.add(key) for key in keys] == [key not in keys[:n] for n, key in enumerate(keys)]
    assert (other in seen) == (other in keys)
    assert seen.has_position(other[0]) == any(key[0] == other[0] for key in keys)
