"""Options that HotSpot and OpenJ9 spell alike."""

from tgcview.analysis.advice.options import Editor, rounded_up, spelled

_DAY_MS = 86_400_000
EXPLICIT_GC = "-X(?:dis|en)ableexplicitgc$|-XX:[+-]DisableExplicitGC$"
RMI_INTERVALS = tuple(f"-Dsun.rmi.dgc.{side}.gcInterval=" for side in ("client", "server"))


def ignores_system_gc(editor: Editor) -> bool:
    return editor.given(EXPLICIT_GC)[-1:] in (["-Xdisableexplicitgc"], ["-XX:+DisableExplicitGC"])


def raise_limit(
    editor: Editor, flag: str, seen_bytes: int | None, most: int = 1 << 62, *, at_least: int = 0
) -> int | None:
    """Doubles the limit that the options give, or else the size that was seen. Returns the new limit."""
    now = editor.number(f"-XX:{flag}=") or seen_bytes
    if not now or now >= most:
        return None
    size = min(most, rounded_up(max(at_least, 2 * now)))
    editor.set_value(flag, spelled(size))
    return size


def rare_rmi_collections(editor: Editor) -> None:
    for name in RMI_INTERVALS:
        if (editor.number(name) or 0) < _DAY_MS:
            editor.set(f"{name}{_DAY_MS}", name)
