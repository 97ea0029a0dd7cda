"""The programs that the VM can run."""

from tgcview.vm.threads import ThreadSpec
from tgcview.vm.workloads import load, service, startup
from tgcview.vm_protocol.options import VmOptions


def threads_of(options: VmOptions) -> list[ThreadSpec]:
    return [startup.MAIN, *(service if options.workload == "service" else load).threads(options)]
