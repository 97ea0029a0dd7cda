"""Reference processing after a trace: clears soft and weak references, and queues finalizable objects."""

import numpy as np

from tgcview.events.gc import References
from tgcview.vm.collectors.tracing import Trace

MAX_SOFT_AGE = 32


class Clearing:
    """Extends the trace to objects that references and finalizers keep alive. `commit` applies the result."""

    def __init__(self, trace: Trace, soft_age: int) -> None:
        self._table = table = trace.objects.references
        self.counts: tuple[References, ...] = ()
        self._idle = not len(table.holders) and not len(table.unfinalized)
        if self._idle:
            return
        covered = trace.covers(table.holders)
        # A reference object outside the collected space is not examined, and so acts as a strong one.
        strong = ~covered | (table.soft & (table.ages < soft_age))

        def follow_strong(among: np.ndarray) -> None:
            while (due := among & trace.reached(table.holders) & ~trace.reached(table.referents)).any():
                trace.follow(table.referents[due])

        follow_strong(strong)
        # Decided before finalization, which would bring some of the referents back.
        cleared = trace.reached(table.holders) & ~trace.reached(table.referents)
        self._due = ~trace.reached(table.unfinalized)
        trace.follow(table.unfinalized[self._due])
        follow_strong(strong & ~cleared)
        held = trace.reached(table.holders)
        cleared |= held & ~trace.reached(table.referents)
        self._kept, self._aged = held & ~cleared, covered & table.soft

        counts = []
        if candidates := int(trace.covers(table.unfinalized).sum()):
            counts.append(References("finalizable", candidates, enqueued=int(self._due.sum())))
        for kind, chosen in (("soft", table.soft), ("weak", ~table.soft)):
            if candidates := int((chosen & held & covered).sum()):
                counts.append(References(kind, candidates, int((chosen & cleared).sum()), enqueued=0))
        self.counts = tuple(counts)

    def commit(self) -> tuple[References, ...]:
        if not self._idle:
            table = self._table
            table.ages += self._aged
            table.keep(self._kept)
            table.finalizer_queue = np.append(table.finalizer_queue, table.unfinalized[self._due])
            table.unfinalized = table.unfinalized[~self._due]
        return self.counts
