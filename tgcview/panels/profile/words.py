"""A profile's figures and names, and what a reader should know about them."""

from tgcview import units
from tgcview.analysis.profile.calls import NEW
from tgcview.analysis.profile.summary import ENOUGH_SAMPLES, Group, Profile
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.frames import GAP, short_method
from tgcview.widgets.blocks import Note


def label(name: str) -> str:
    """A method or an allocated class without its package."""
    if name.startswith(NEW):
        return NEW + name.rpartition(".")[2].removeprefix(NEW)
    if name == GAP:
        return "(frames left out)"
    return name if name.startswith(("[", "(")) else short_method(name)


def pool(group: Group) -> str:
    count = len(group.threads)
    return f"{group.name} × {count:,}" if count > 1 else group.name or units.ABSENT


def share(profile: Profile, weight: float) -> str:
    return units.share(weight, profile.all.weight)


def size(profile: Profile, weight: float) -> str:
    return _marked(profile, units.size(weight))


def rate(profile: Profile, weight: float) -> str:
    return _marked(profile, units.rate(profile.per_second(weight)))


def amounts(profile: Profile, weight: int, samples: int) -> str:
    """As `80% · ≈512 MiB/s · 1,200 samples`."""
    parts = share(profile, weight), rate(profile, weight), units.plural(samples, "sample") if samples else ""
    return " · ".join(part for part in parts if part not in ("", units.ABSENT))


def origin(profile: Profile) -> str:
    over = f" in {units.span(profile.seconds)}" if profile.seconds > 0 else ""
    what = units.plural(profile.all.samples, "sample") if profile.all.samples else "measured"
    return f"{what}{over}, by {profile.method}"


def remarks(snapshot: Snapshot, profile: Profile) -> list[Note]:
    notes = []
    if profile.too_few:
        few = (
            f"▲ Too few samples to trust the shares: {profile.all.samples}, where it takes {ENOUGH_SAMPLES}."
        )
        notes.append(Note(few, "warning"))
    if profile.lost:
        notes.append(Note(f"▲ Lost: {units.plural(profile.lost, 'more sample')}.", "warning"))
    if profile.lacks:
        notes.append(Note(profile.lacks))
    if profile.thinned:
        notes.append(Note("There were too many stacks to keep, so each rare one stands for others like it."))
    if snapshot.zoomed and profile.span:
        notes.append(Note("These samples are from {} to {}.".format(*map(snapshot.clock.time, profile.span))))
    return notes


def _marked(profile: Profile, amount: str) -> str:
    if profile.kind != "allocation" or amount == units.ABSENT:
        return units.ABSENT
    return f"≈{amount}" if profile.all.samples else amount
