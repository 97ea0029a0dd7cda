"""Samples made to order."""

from tests.analysis.rules.made import START
from tgcview.events.samples import SampledStack, Samples

MIB = 1 << 20
RUN = ("com.shop.Worker.run(Worker.java:9)", "java.lang.Thread.run(Thread.java:840)")
COPIES = ("java.util.Arrays.copyOf(Arrays.java:3537)", "com.shop.Pages.render(Pages.java:40)", *RUN)
PARSES = ("com.shop.Orders.parse(Orders.java:12)", *RUN)
SPINS = ("java.lang.StrictMath.sin(Native Method)", "com.shop.Prices.spin(Prices.java:7)", *RUN)


def samples(kind, rows, at=15, seconds=15, **more):
    """A row is a thread, a stack and a count, and may go on as a SampledStack does. A sample stands for 10 MiB."""
    names = {name: None for _, stack, *_ in rows for name in stack}
    places = {name: place for place, name in enumerate(names)}
    each = 10 * MIB * (kind == "allocation")
    stacks = tuple(
        SampledStack(
            thread,
            tuple(map(places.get, stack)),
            count,
            *(rest or (count * each, (each and "byte[]") or None)),
        )
        for thread, stack, count, *rest in rows
    )
    return Samples(START + at, seconds, kind, tuple(names), stacks, "a flight recording", **more)


def allocating(**more):
    return samples("allocation", [("renderer", COPIES, 800), ("parser", PARSES, 200)], **more)
