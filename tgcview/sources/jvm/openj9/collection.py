"""Has OpenJ9 collect the whole heap, also where System.gc() is disabled."""

from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.attach import Attachment, private_folder

_DISABLES = {
    "-Xdisableexplicitgc": True,
    "-XX:+DisableExplicitGC": True,
    "-Xenableexplicitgc": False,
    "-XX:-DisableExplicitGC": False,
}


def ignores_explicit_gc(jvm: Jvm) -> bool:
    """It then also ignores GC.run, and the `live` of a class histogram."""
    return next((_DISABLES[each] for each in reversed(jvm.arguments) if each in _DISABLES), False)


def collect(jvm: Jvm, vm: Attachment, limit_s: float) -> None:
    """If a concurrent cycle is under way this only finishes it, which leaves what died since it began."""
    if not ignores_explicit_gc(jvm):
        vm.diagnose("GC.run", within_s=limit_s)
        return
    # No option disables the collection that a dump asks for, and this is the smallest dump.
    with private_folder(jvm, vm) as folder:
        folder.chown_to_jvm()
        vm.diagnose(
            "Dump.snap", "request=exclusive+compact", str(folder.inner / "snap.trc"), within_s=limit_s
        )
