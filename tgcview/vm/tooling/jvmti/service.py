"""Dumps, the log and shared caches: the VM's own services, which all environments share."""

from collections.abc import Iterator

from tgcview.ti.jvmti import Code, JvmtiError, Persistence, SharedCacheInfo, events
from tgcview.vm.tooling.dumps import Dumping
from tgcview.vm.tooling.jvmti.base import member, text
from tgcview.vm.tooling.jvmti.notification import HookListener, Notification
from tgcview.vm.tooling.shared_cache import DEFAULT_NAME


class Service(Notification):
    def set_vm_dump(self, option: str) -> None:
        self._services.dumps.configure(text(option))

    def reset_vm_dump(self) -> None:
        self._services.dumps.reset()

    def query_vm_dump(self) -> list[str]:
        return [str(agent) for agent in self._services.dumps.settings.agents]

    def trigger_vm_dump(self, option: str) -> str:
        if self._services.access.mid_collection:
            raise JvmtiError(Code.NOT_AVAILABLE, "there can be no dump in the middle of a collection")
        return str(self._services.dumps.trigger(text(option)))

    def query_vm_log_options(self) -> str:
        return ",".join(self._services.log.levels) or "none"

    def set_vm_log_options(self, options: str) -> None:
        self._services.log.set_levels(text(options))

    def iterate_shared_caches(
        self,
        version: int = 1,
        cache_dir: str | None = None,
        flags: int = 0,
        use_command_line_values: bool = True,
    ) -> Iterator[SharedCacheInfo]:
        if version != 1:
            raise JvmtiError(Code.UNSUPPORTED_VERSION, "shared caches have version 1")
        if flags:
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, "there are no flags")
        return iter(self._services.caches.infos(self._cache_dir(cache_dir, use_command_line_values)))

    def destroy_shared_cache(
        self,
        name: str | None = None,
        cache_dir: str | None = None,
        persistence: Persistence = Persistence.DEFAULT,
        use_command_line_values: bool = True,
    ) -> None:
        caches, persistence = self._services.caches, member(Persistence, persistence)
        usual_name, persistent = (
            (caches.name, caches.persistent) if use_command_line_values else (DEFAULT_NAME, True)
        )
        if persistence is not Persistence.DEFAULT:
            persistent = persistence is Persistence.PERSISTENT
        directory = self._cache_dir(cache_dir, use_command_line_values)
        caches.destroy(usual_name if name is None else text(name), directory, persistent)

    def _cache_dir(self, given: str | None, use_command_line_values: bool) -> str | None:
        if given is not None:
            return text(given)
        return self._services.caches.directory if use_command_line_values else None

    def _listeners(self) -> list[HookListener]:
        listeners = super()._listeners()
        if self._wants(events.VmDumpStart, events.VmDumpEnd):
            listeners.append((Dumping, self._dumping))
        return listeners

    def _dumping(self, event: Dumping) -> None:
        kind = events.VmDumpEnd if event.done else events.VmDumpStart
        self._send(kind(str(event.dump.path), event.dump.event, event.dump.detail))
