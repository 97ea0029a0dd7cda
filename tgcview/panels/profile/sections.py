"""A profile as blocks, for reports and the allocation pane."""

from tgcview import units
from tgcview.analysis.profile.allocation import told
from tgcview.analysis.profile.summary import Group, Grouping, Profile
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.profile import HotMethods
from tgcview.panels.pane import figures
from tgcview.panels.profile import listing, words
from tgcview.panels.stacks import shortened
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Figures, Note, Table, Verbatim

_TOP, _MORE, _FRAMES = 5, 10, 7
_NAME_CELLS = 44
_LEAST_SHARE = 0.005


def content(snapshot: Snapshot, profile: Profile) -> Content:
    def table(title: str, by: Grouping, rows: int) -> Table:
        shown = listing.columns(snapshot, profile, by, brief=True)
        return listing.table(title, shown, _largest(profile, by, rows), _NAME_CELLS)

    def more() -> list[Block]:
        groupings: tuple[Grouping, ...] = ("class" if profile.kind == "allocation" else "innermost", "thread")
        titles = {"class": "By class", "innermost": "By innermost method", "thread": "By thread"}
        return [table(titles[by], by, _MORE) for by in groupings if profile.has_stacks]

    overview: list[Block] = [
        Figures([*totals(profile).items, *_of_the_simulation(snapshot, profile).items]),
        table(
            "", "method" if profile.has_stacks else "thread", _TOP if profile.kind == "allocation" else _MORE
        ),
        *(_largest_site(snapshot) if profile.kind == "allocation" else ()),
        *words.remarks(snapshot, profile),
    ]
    return Content(overview, more, caption=f"sampled by {profile.method}")


def totals(profile: Profile) -> Figures:
    return figures(
        ("rate", words.rate(profile, profile.all.weight)),
        ("samples", units.count(profile.all.samples or None)),
        ("sampled for", units.span(profile.seconds or None)),
    )


def top_sites(profile: Profile) -> Bars:
    by: Grouping = "method" if profile.has_stacks else "thread"
    rows = [
        Bar(
            words.label(g.name) if by == "method" else words.pool(g),
            g.weight,
            words.share(profile, g.weight),
            "second",
        )
        for g in _largest(profile, by, _TOP)
    ]
    count = f"{'only ' * profile.too_few}{units.plural(profile.all.samples, 'sample')}"
    return Bars(
        f"Top sites, by {count}" if profile.has_stacks else "Threads that allocate", rows, ranked=True
    )


def _largest(profile: Profile, by: Grouping, most: int) -> list[Group]:
    first, *rest = profile.by(by)[:most]
    return [first, *(each for each in rest if profile.share(each.weight) >= _LEAST_SHARE)]


def _largest_site(snapshot: Snapshot) -> list[Block]:
    """Unless a finding shows it."""
    named = {
        each.name for finding in snapshot.findings for each in finding.culprits if each.kind == "allocation"
    }
    blocks: list[Block] = []
    for site in snapshot.allocation_sites[:1]:
        if site.stack and site.name not in named:
            stack = "\n".join(shortened(site.stack, _FRAMES, site.site))
            blocks += [
                Note(told(site), "text"),
                Verbatim(f"Thread “{site.thread}”", stack),
            ]
    return blocks


def _of_the_simulation(snapshot: Snapshot, profile: Profile) -> Figures:
    if profile.kind != "cpu" or snapshot.zoomed or not (readings := snapshot.readings_of(HotMethods)):
        return figures()
    hot = readings[-1]
    running, resting = sum(each.running for each in hot.threads), sum(each.resting for each in hot.threads)
    interpreted = sum(method.own for method in hot.methods if method.mode == "interpreted")
    return figures(
        ("threads busy", units.share(running, running + resting)),
        ("in code still interpreted", units.share(interpreted, running)),
    )
