"""Wraps an agent's subscriber and alarm in its Guard."""

from collections.abc import Callable
from typing import Any

from tgcview.ti import Subscription
from tgcview.ti.errors import ErrorCode
from tgcview.ti.jvmti import Code
from tgcview.ti.records import Alarm
from tgcview.vm.tooling.guard import Guard


class Failed(Exception):
    """Tells whoever delivers the records to drop the subscriber."""


def guarded(
    guard: Guard, description: str, subscriber: Callable[[Any], object], alarm: Alarm | None
) -> Subscription:
    raised = False

    def deliver(records: object) -> None:
        nonlocal raised
        healthy = guard.error is None
        result = guard.call(subscriber, records)
        raised = healthy and guard.error is not None
        if raised or (isinstance(result, Code | ErrorCode) and result):
            raise Failed

    def call_alarm(subscription: Subscription) -> None:
        if alarm:
            # The agent's guard blocks calls after an exception, but the alarm must still report that one.
            (Guard() if raised else guard).call(alarm, subscription)

    return Subscription(description, deliver, call_alarm)
