"""What only thread dumps tell: who blocks whom, who is stuck, and the stacks."""

from tgcview import units
from tgcview.analysis.threads.stacks import MAX_STUCK
from tgcview.analysis.threads.summary import Contention, StuckThread, ThreadSummary
from tgcview.panels.threads.common import names, site, stack_block, table
from tgcview.widgets.blocks import Bar, Bars, Block, Note, Role, Table

_HOLDERS = 5
_STACKS = 30
_STUCK = 20


def lock_name(class_name: str) -> str:
    """Without its package, and for the JDK's locks without their inner class."""
    name = class_name.rpartition(".")[2]
    return name.partition("$")[0] if class_name.startswith("java.util.concurrent.") else name


def holder(lock: Contention) -> str:
    if lock.owner is None:
        return "unknown"
    return f"probably {lock.owner}" if lock.owner_inferred else lock.owner


def holder_state(lock: Contention) -> str:
    if lock.owner is None:
        return units.ABSENT
    return "deadlocked" if lock.deadlocked else lock.owner_state or "ended"


def role_of(threads: ThreadSummary, lock: Contention) -> Role:
    blamed = any(each.kind == "lock" and each.name in (lock.owner, lock.lock) for each in threads.culprits)
    return "critical" if lock.deadlocked else "warning" if blamed else "first"


def holders(threads: ThreadSummary) -> Bars:
    bars = [
        Bar(holder(lock), lock.waiters, units.count(lock.waiters), role_of(threads, lock))
        for lock in threads.locks[:_HOLDERS]
    ]
    return Bars("Blocked, by the lock's holder", bars, ranked=True)


def who_blocks_whom(threads: ThreadSummary) -> Table:
    rows = [
        (
            holder(lock),
            units.count(lock.waiters),
            lock_name(lock.lock),
            holder_state(lock),
            site(lock.owner_stack),
            names(lock.waiter_names, lock.waiters, most=1),
        )
        for lock in threads.locks
    ]
    return table(
        "Who blocks whom", ("Holder", "Blocks", "With", "Holder is", "In", "Waiting"), rows, "<><<<<"
    )


def stuck(threads: ThreadSummary) -> Table:
    """Threads that are blocked in the same place share a row."""
    groups: dict[object, list[StuckThread]] = {}
    for place, each in enumerate(threads.stuck):
        alike = (site(each.stack), each.dumps) if each.state == "blocked" else place
        groups.setdefault(alike, []).append(each)
    rows = [
        (
            names([each.name for each in group], len(group), most=1),
            first.state,
            site(first.stack),
            units.count(first.dumps),
            units.span(first.seconds),
            units.millis(None if first.cpu_s is None else 1000 * sum(each.cpu_s or 0 for each in group)),
        )
        for group in list(groups.values())[:_STUCK]
        for first in group[:1]
    ]
    partial = len(groups) > _STUCK or len(threads.stuck) >= MAX_STUCK
    title = "Stuck in one place" + ", some of many" * partial
    return table(title, ("Thread", "State", "In", "Dumps", "For", "CPU"), rows, "<<<>>>")


def stacks(threads: ThreadSummary) -> list[Block]:
    """The busy threads' come first, since a stack of one thread is otherwise far down."""
    busy = {each.thread for each in threads.culprits if each.kind == "cpu"}
    working = [each for each in threads.stacks if each.stack and not each.idle]
    working.sort(key=lambda each: busy.isdisjoint(each.names))
    blocks: list[Block] = [
        stack_block(f"{each.count:,} {each.state}: {names(each.names, each.count)}", each.stack)
        for each in working[:_STACKS]
    ]
    if rest := working[_STACKS:]:
        blocks.append(Note(f"At least {units.plural(len(rest), 'rarer stack')} left out."))
    idle = [(units.count(each.count), names(each.names, each.count)) for each in threads.stacks if each.idle]
    return [*blocks, Table("Idle workers, waiting for a task", ("Threads", "Names"), idle, "><")]
