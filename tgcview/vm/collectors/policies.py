"""The collector for each -Xgcpolicy."""

from collections.abc import Callable

from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.gencon import Gencon
from tgcview.vm.collectors.metronome import Metronome
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.runtime import Runtime

COLLECTORS: dict[str, Callable[[Runtime], Collector]] = {
    "gencon": Gencon,
    "optthruput": Standard,
    "optavgpause": Standard,
    "balanced": Balanced,
    "metronome": Metronome,
}
