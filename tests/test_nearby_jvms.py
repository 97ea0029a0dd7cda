import sys

from benchmarks.terminal import Terminal
from tests import jvms
from tgcview.ui.nearby_jvms import words_for


def test_a_few_are_named_briefly_and_none_says_nothing():
    names = {7: "org.apache.catalina.startup.Bootstrap", 8: "/srv/shop-1.2.jar", 9: "", 10: "Fourth"}
    assert "4 real JVMs run on this machine: 7 Bootstrap, 8 shop-1.2.jar, 9 and 1 more. Press p" in words_for(
        names
    )
    assert words_for({}) is None


@jvms.needs_hotspot
def test_a_bare_start_shows_the_simulated_vm_and_the_key_for_the_real_ones():
    with jvms.hotspot(), Terminal([sys.executable, "-m", "tgcview"], size=(240, 48)) as terminal:
        assert terminal.read(60, until="Press p to watch")
        assert terminal.read(60, until="nursery")
