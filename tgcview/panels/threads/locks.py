"""Who holds the locks that threads were blocked on, in the latest thread dump."""

from collections.abc import Sequence
from functools import partial

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.threads.summary import Contention, DeadlockedThread, ThreadSummary
from tgcview.panels.pane import Pane, figures
from tgcview.panels.simulated import locks as simulated
from tgcview.panels.threads import common
from tgcview.panels.threads.dumped import holder, holder_state, lock_name, role_of, who_blocks_whom
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note

_BARS = 8
_WITH_STACKS = 10
_DEADLOCKS = 10


def build(snapshot: Snapshot) -> Content:
    threads = snapshot.threads
    if threads is None or not threads.dumps:
        return common.no_dump(snapshot)
    overview: list[Block] = [
        figures(
            ("blocked threads", units.count(threads.blocked)),
            ("locks waited for", units.count(len(threads.locks))),
            ("deadlocks", units.count(len(threads.deadlocks)), "critical" if threads.deadlocks else "strong"),
        ),
        *common.damage(threads),
        *common.culprit_notes(threads, ("deadlock", "lock")),
    ]
    if threads.locks:
        bars = [
            Bar(
                f"{lock_name(lock.lock)}, held by {holder(lock)}",
                lock.waiters,
                units.count(lock.waiters),
                role_of(threads, lock),
            )
            for lock in threads.locks[:_BARS]
        ]
        overview.append(Bars("Threads that wait for each lock", bars))
    elif not threads.blocked:
        overview.append(Note("No thread was blocked on a lock in the latest dump.", "good"))
    if threads.locks and not any(each.kind in ("lock", "deadlock") for each in threads.culprits):
        overview.append(Note("Any dump may catch a few threads at a lock. These are not judged a fault."))
    return Content(overview, partial(_detail, threads), caption=common.dump_caption(snapshot, threads))


def _detail(threads: ThreadSummary) -> list[Block]:
    blocks: list[Block] = [who_blocks_whom(threads)]
    if threads.needs_synchronizers:
        blocks.append(
            Note("Key L, or jstack -l, names the holder of a java.util.concurrent lock by a heap walk.")
        )
    for cycle in threads.deadlocks[:_DEADLOCKS]:
        blocks += _cycle(cycle)
    in_cycles = {each.name for cycle in threads.deadlocks for each in cycle}
    for lock in [lock for lock in threads.locks if lock.owner not in in_cycles][:_WITH_STACKS]:
        blocks += _stacks(lock)
    return blocks


def _cycle(cycle: Sequence[DeadlockedThread]) -> list[Block]:
    rows = [
        (each.name, lock_name(each.waits_for), after.name, common.site(each.stack))
        for each, after in zip(cycle, [*cycle[1:], *cycle[:1]], strict=True)
    ]
    return [
        common.table("× Deadlock", ("Thread", "Waits for", "Held by", "In"), rows, "<<<<"),
        *(common.stack_block(f"{each.name} is deadlocked", each.stack) for each in cycle[:_WITH_STACKS]),
    ]


def _stacks(lock: Contention) -> list[Block]:
    name = lock_name(lock.lock) + f" {lock.address}" * bool(lock.address)
    waiting = common.stack_block(
        f"Waiting for it: {common.names(lock.waiter_names, lock.waiters)}", lock.waiter_stack
    )
    if lock.owner is None:
        suspects = f" By the stacks, one of: {', '.join(lock.suspects)}." if lock.suspects else ""
        return [Note(f"The dump does not say who holds {name}.{suspects}", "text"), waiting]
    if lock.owner_state is None:
        return [Note(f"{lock.owner} ended without releasing {name}.", "warning"), waiting]
    title = f"{name} is held by {holder(lock)}, {holder_state(lock)}"
    return [common.stack_block(title, lock.owner_stack), waiting]


PANE = Pane(
    "locks",
    "Locks",
    build,
    "The monitors and java.util.concurrent locks that threads were blocked on in the latest thread dump, each with"
    " its holder. The holder's stack shows what keeps the others waiting, and ▶ marks the application's frames. A"
    " holder marked probably was worked out from the stacks. Workers that wait for a task are not blocked. In a"
    " deadlock each thread waits for the next, and only a restart ends it.",
    "l",
    simulated=simulated.PANE,
    probe="threads",
)
