"""The simulated VM: a working memory manager on a virtual clock. Only `SimulatedVM` is public."""

from tgcview.vm.machine import SimulatedVM

__all__ = ["SimulatedVM"]
