"""The VM's log (-Xsyslog). Its messages go to trace subscribers, never to the machine's own log."""

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Notice, VmInfo
from tgcview.formats.masking import mask_text
from tgcview.ti.jvmti import Code, JvmtiError
from tgcview.vm.runtime import Runtime
from tgcview.vm.tooling.trace_engine import TraceEngine

LEVELS = ("error", "warn", "info", "config", "vital")
_MAX_MESSAGE = 500


class Log:
    def __init__(self, runtime: Runtime, info: VmInfo, trace: TraceEngine | None) -> None:
        self._runtime, self._epoch_s, self._trace = runtime, info.time_s or 0.0, trace
        self.levels: tuple[str, ...] = ("error", "vital")
        for option in runtime.options.syslog:
            try:
                self.set_levels(option)
            except JvmtiError as error:
                raise TgcviewError(f"-Xsyslog:{option}: {error.reason}.") from None

    @property
    def time_s(self) -> float:
        """The VM's wall clock."""
        return self._epoch_s + self._runtime.now_s

    def set_levels(self, option: str) -> None:
        words = "".join(option.lower().split()).split(",")
        if words not in (["all"], ["none"]) and not set(words) <= set(LEVELS):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"give all, none, or some of {','.join(LEVELS)}")
        self.levels = tuple(level for level in LEVELS if level in words or "all" in words)

    def write(self, level: str, text: str) -> None:
        if level in self.levels:
            self.notify(text, warning=level in ("error", "warn"))

    def notify(self, text: str, warning: bool = True) -> None:
        """Send a notice regardless of the enabled levels."""
        self.publish(Notice(self.time_s, mask_text(text)[:_MAX_MESSAGE], warning))

    def publish(self, event: Event) -> None:
        if self._trace:
            self._trace.publish(event)
