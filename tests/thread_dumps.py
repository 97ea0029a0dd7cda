"""Real dumps of tests/java/Faults.java, and made-up ones in HotSpot's words.

plain-V and long-V are `Thread.print` without and with -l on Java V, in the modes `monitor reentrant mixed-deadlock
names`. four-MODE has four dumps, 5 s apart. watch-MODE has the events of such dumps and of 16 samples,
on a busy machine. watch-tomcat is of Tomcat 10 under a light load.
"""

from tests.corpus import DATA, ROOT, read
from tgcview.analysis.threads.tracker import ThreadTracker
from tgcview.events.threads import ThreadDump
from tgcview.formats.threads.text import read_thread_dumps, read_thread_print

FOLDER = DATA / "threads"
FAULTS = ROOT / "tests" / "java" / "Faults.java"
SLEEP = "at java.lang.Thread.sleep(Native Method)"
REENTRANT = "java.util.concurrent.locks.ReentrantLock$NonfairSync"


def text_of(name):
    return read(FOLDER / f"{name}.txt.gz").decode(errors="replace")


def dumps_in(text):
    return [event for event in read_thread_dumps(text.split("\n")).events if isinstance(event, ThreadDump)]


def named(dump, name):
    (found,) = (thread for thread in dump.threads if thread.name == name)
    return found


def owner_for(dump, waiter):
    owner = dump.locks[named(dump, waiter).waits_for].owner
    return None if owner is None else dump.threads[owner].name


def summary_of(events):
    tracker = ThreadTracker()
    for event in events:
        tracker.add(event)
    return tracker.summary()


def culprits_of(events):
    return [(culprit.kind, culprit.name) for culprit in summary_of(events).culprits]


def thread(number, name, state, *lines, cpu_ms=1):
    header = (
        f'"{name}" #{number} prio=5 os_prio=0 cpu={cpu_ms:.2f}ms tid={number:#x} nid={number:#x} runnable'
    )
    return "\n".join(
        [header, f"   java.lang.Thread.State: {state}", *(f"\t{line}" for line in lines), "", ""]
    )


def blocked(number, address=1, site="at Shop.pay(Shop.java:5)", *more, cpu_ms=1):
    wants = f"- waiting to lock <{address:#x}> (a Ledger)"
    return thread(number, f"waiter-{number}", "BLOCKED", site, wants, *more, cpu_ms=cpu_ms)


def parked(address, class_name=REENTRANT):
    return "at sun.misc.Unsafe.park(Native Method)", f"- parking to wait for  <{address:#x}> (a {class_name})"


def locked(address=1):
    return f"- locked <{address:#x}> (a Ledger)"


def printed(*threads):
    return f"Full thread dump OpenJDK 64-Bit Server VM (17 mixed mode):\n\n{''.join(threads)}JNI global refs: 4\n"


def made(time_s, *threads):
    return read_thread_print(printed(*threads), time_s)
