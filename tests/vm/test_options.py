import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.vm.helpers import MIB
from tgcview.errors import TgcviewError
from tgcview.events.options import MAIN_OPTIONS
from tgcview.vm import SimulatedVM
from tgcview.vm_protocol import options as vm_options


def parse(text):
    return vm_options.parse("service", text.split())


@pytest.mark.parametrize(
    ("text", "mib"),
    [
        ("", (256, 256, 64, 64)),
        ("-Xms8m -Xmx1G", (8, 1024, 2, 256)),
        ("-Xms1g", (1024, 1024, 256, 256)),
        ("-Xmx64m -Xmx131072k -Xmn100663296", (128, 128, 96, 96)),
        ("-Xms64m -Xmns8m -Xmnx100m", (64, 256, 8, 100)),
        ("-Xmnx8m", (256, 256, 8, 8)),
        ("-Xmns100m", (256, 256, 100, 100)),
    ],
)
def test_heap_and_nursery_sizes(text, mib):
    o = parse(text)
    sizes = o.initial_heap_bytes, o.max_heap_bytes, o.initial_nursery_bytes, o.max_nursery_bytes
    assert sizes == tuple(size * MIB for size in mib)


def test_xtgc_replaces_the_default_options_in_any_case():
    assert parse("").traces == MAIN_OPTIONS
    assert parse("-Xtgc:NUMA,freelist -Xtgc:allocation").traces == ("allocation", "freeList", "numa")
    assert parse("-Xtgc:").traces == ()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("-Xgcpolicy:nogc", "-Xgcpolicy:nogc.*has gencon, optthruput"),
        ("-Xsoftmx512m", "-Xsoftmx .* must be from -Xms"),
        ("-Xms64m -Xsoftmx32m", "-Xsoftmx .* must be from -Xms"),
        ("-Xtgc:numa,verbose", "no -Xtgc:verbose"),
        ("-Xms128m -Xmx64m", "-Xms .* is above -Xmx"),
        ("-Xmx5g", "-Xmx is too large.*4 GiB"),
        ("-Xms1t", "-Xms is too large"),
        ("-Xmx256", "-Xmx is too small"),
        ("-Xmx1.5g", "-Xmx1.5g: give a whole number"),
        ("-Xmx", "-Xmx: give"),
        ("-Xmn256m", "-Xmn must be"),
        ("-Xms16m -Xmn32m", "-Xmn must be.*-Xms"),
        ("-Xmn8m -Xmnx16m", "-Xmn sets both"),
        ("-Xmns16m -Xmnx8m", "-Xmns .* is above -Xmnx"),
        ("-Xgcthreads0", "from 1 to 64"),
        ("-Xgc:scvTenureAge=15", "from 1 to 14"),
        ("-Xgc:concurrentScavenge", "no option"),
        ("-Dsim.rate=0", "cannot run unpaced"),
    ],
)
def test_what_the_vm_lacks_is_refused_by_name(text, complaint):
    with pytest.raises(TgcviewError, match=complaint):
        parse(text)


def test_an_unknown_workload_is_answered_with_the_known_ones():
    with pytest.raises(TgcviewError, match=r"'laek'.*leak"):
        vm_options.parse("laek", ())


SIZES = st.builds(
    "{}{}k".format,
    st.sampled_from(["-Xmx", "-Xms", "-Xsoftmx", "-Xmn", "-Xmns", "-Xmnx"]),
    st.integers(0, 12_000),
)
NUMBERS = st.builds(
    "{}{}".format,
    st.sampled_from(["-Xgcthreads", "-Dsim.rate=", "-Dsim.threads=", "-Dsim.numaNodes="]),
    st.sampled_from([0, 1, 7, 64]),
)


@given(
    st.sampled_from(vm_options.WORKLOADS),
    st.sampled_from(vm_options.POLICIES),
    st.lists(SIZES | NUMBERS, max_size=3),
)
def test_options_are_refused_or_give_a_vm_that_runs(workload, policy, arguments):
    try:
        vm = SimulatedVM(workload, ["-Xmx12m", f"-Xgcpolicy:{policy}", *arguments])
    except TgcviewError as error:
        assert any(argument[:4] in str(error) for argument in arguments)
    else:
        vm.run(0.02)
        assert vm.out_of_memory or vm.time_s >= 0.02
