"""The settings that a log ran under, and those with the user's options laid over them."""

import re
from collections.abc import Sequence

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.events.vm import VmInfo
from tgcview.vm_protocol.calibration import Settings
from tgcview.vm_protocol.options import MAX_AGE, MIB, MIN_HEAP_BYTES, MIN_NURSERY_BYTES, MIN_TENURE_BYTES
from tgcview.whatif.observer import Observer

POLICIES = ("gencon", "optthruput")
MAX_BYTES = 4 << 40
_SIZE = re.compile(r"(-Xm[xs]|-Xmn[sx]?)(.*)")
_TAKES = (
    "-Xmx, -Xms, -Xmn, -Xmns, -Xmnx, -Xgc:scvTenureAge=, -Xgcpolicy:gencon or optthruput, -Xdisableexplicitgc"
)
_DEFAULT_TENURE_BYTES = 6 * MIB


def written(size: int) -> str:
    unit, shift = next(
        pair for pair in (("g", 30), ("m", 20), ("k", 10), ("", 0)) if size % (1 << pair[1]) == 0
    )
    return f"{size >> shift}{unit}"


def given(options: Sequence[str]) -> dict[str, int]:
    """The options' values by name. The policy's value is its index in POLICIES."""
    values: dict[str, int] = {}
    for option in options:
        if (match := _SIZE.fullmatch(option)) and (size := units.parse_size(match[2])) is not None:
            least = MIN_NURSERY_BYTES if option.startswith("-Xmn") else MIN_HEAP_BYTES
            if not least <= size <= MAX_BYTES:
                raise TgcviewError(
                    f"{option}: give from {written(least)} to {written(MAX_BYTES)}, with its unit."
                )
            values |= dict.fromkeys(("-Xmns", "-Xmnx") if match[1] == "-Xmn" else (match[1],), size)
        elif match := re.fullmatch(r"-Xgc:scvTenureAge=([0-9]{1,9})", option):
            if not 1 <= int(match[1]) <= MAX_AGE:
                raise TgcviewError(f"{option}: give an age from 1 to {MAX_AGE}.")
            values["age"] = int(match[1])
        elif (policy := option.removeprefix("-Xgcpolicy:")) != option and policy in POLICIES:
            values["policy"] = POLICIES.index(policy)
        elif option in ("-Xdisableexplicitgc", "-XX:+DisableExplicitGC"):
            values["explicit"] = 0
        else:
            raise TgcviewError(f"whatif cannot try {option}.\nIt takes {_TAKES}.")
    return values


def can_try(option: str) -> bool:
    try:
        given([option])
    except TgcviewError:
        return False
    return True


def of_log(vm: VmInfo | None, observer: Observer) -> Settings:
    """The log's settings: from its header, or else from the heap sizes seen."""
    seen = observer.sizes
    values: dict[str, int] = {}
    for argument in vm.arguments if vm else ():
        if can_try(argument):
            values |= given([argument])
    most = (vm and vm.max_heap_bytes) or seen.peak_heap_bytes
    start = (vm and vm.initial_heap_bytes) or seen.first_heap_bytes
    least_seen, most_seen = seen.nursery_bytes
    nursery = values.get("-Xmns") or min(
        least_seen or start // 4, max(start // 4, most_seen * (least_seen == most_seen))
    )
    if observer.observed.old_at_start_bytes:
        start, nursery = (
            seen.first_heap_bytes,
            (least_seen != most_seen and seen.first_nursery_bytes) or nursery,
        )
    largest = values.get("-Xmnx") or (max(most // 4, most_seen) if vm and vm.max_heap_bytes else most_seen)
    start = max(start, nursery + MIN_TENURE_BYTES)
    default = (
        bool(vm and vm.max_heap_bytes) and not values.keys() & {"-Xmns", "-Xmnx"} and largest <= most // 4
    )
    return Settings(
        "gencon", max(most, start), start, nursery, max(nursery, largest), values.get("age"), True, default
    )


def changed(base: Settings, options: Sequence[str]) -> Settings:
    """Apply options to `base`. Other sizes stay as far as they fit, and a default nursery scales with the heap."""
    values = given(options)
    most = values.get("-Xmx", max(base.max_heap_bytes, values.get("-Xms", 0)))
    start = values.get("-Xms", min(base.initial_heap_bytes, most))
    if start > most:
        raise TgcviewError(
            f"-Xms ({units.size(start)}) is above -Xmx ({units.size(most)}). Lower it, or raise -Xmx."
        )
    policy = POLICIES[values.get("policy", 0)]
    explicit_gc = "explicit" not in values
    if policy != "gencon":
        if values.keys() & {"-Xmns", "-Xmnx", "age"}:
            raise TgcviewError("optthruput has no nursery, so -Xmn and the tenure age do not apply to it.")
        return Settings(policy, most, start, 0, 0, None, explicit_gc)
    least, largest = base.initial_nursery_bytes, base.max_nursery_bytes
    if base.default_nursery:
        least, largest = least * start // base.initial_heap_bytes, largest * most // base.max_heap_bytes
    largest = values.get("-Xmnx", max(largest, values.get("-Xmns", 0)))
    least = values.get("-Xmns", min(least, largest))
    if least > largest:
        raise TgcviewError(f"-Xmns ({units.size(least)}) is above -Xmnx ({units.size(largest)}).")
    for size, heap, name in ((largest, most, "-Xmx"), (least, values.get("-Xms", most), "-Xms")):
        if size > heap - MIN_TENURE_BYTES:
            whose = "A" if values.keys() & {"-Xmns", "-Xmnx"} else "The log's"
            raise TgcviewError(
                f"{whose} nursery of {units.size(size)} leaves no tenure in {name} ({units.size(heap)})."
                f" Give a smaller -Xmn, or a larger {name}."
            )
    if "-Xms" not in values and start < least + MIN_TENURE_BYTES:
        start = min(most, least + _DEFAULT_TENURE_BYTES)
    default = base.default_nursery and not values.keys() & {"-Xmns", "-Xmnx"}
    return Settings(
        policy, most, start, least, largest, values.get("age", base.tenure_age), explicit_gc, default
    )


def flags(settings: Settings) -> list[str]:
    least, largest = settings.initial_nursery_bytes, settings.max_nursery_bytes
    nursery = (
        [f"-Xmn{written(least)}"]
        if least == largest
        else [f"-Xmns{written(least)}", f"-Xmnx{written(largest)}"]
    )
    return [
        *([f"-Xgcpolicy:{settings.policy}"] if settings.policy != "gencon" else []),
        f"-Xms{written(settings.initial_heap_bytes)}",
        f"-Xmx{written(settings.max_heap_bytes)}",
        *(nursery if largest and not settings.default_nursery else []),
        *([f"-Xgc:scvTenureAge={settings.tenure_age}"] if settings.tenure_age else []),
        *([] if settings.explicit_gc else ["-Xdisableexplicitgc"]),
    ]
