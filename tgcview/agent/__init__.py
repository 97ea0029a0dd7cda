"""The dashboard's agent. It sees the VM through `tgcview.ti` and nothing else."""

from tgcview.agent.dashboard import DashboardAgent

__all__ = ["DashboardAgent"]
