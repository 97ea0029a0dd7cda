"""The profile of a recording from before the simulated VM sent its samples."""

from functools import lru_cache

from tgcview.analysis.profile.summary import Group, Profile
from tgcview.analysis.profile.tally import Tally
from tgcview.analysis.profile.tracker import WHOLE
from tgcview.analysis.readings import Readings
from tgcview.events.profile import HotMethods


def latest_profile(readings: Readings) -> Profile | None:
    latest = readings.others.get(HotMethods, (None,))[-1]
    return _profile_of(latest) if isinstance(latest, HotMethods) else None


@lru_cache(maxsize=1)
def _profile_of(reading: HotMethods) -> Profile:
    tally = Tally(WHOLE)
    for path in reading.paths:
        tally.add(("", None, path.methods[::-1]), path.samples, path.samples, 0)
    lacks = "This recording has only the sums since the VM started, and no stack's thread."
    threads = [
        Group(each.name, [((each.name, None, ()), (each.running, each.running, 0, ""))])
        for each in sorted(reading.threads, key=lambda each: -each.running)
    ]
    return Profile("cpu", tally.rows, "the simulated VM", lacks=lacks, threads=threads)
