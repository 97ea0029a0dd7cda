"""The line that shows how far a diagnosis has come, on a terminal and in the dashboard."""

from tgcview import units
from tgcview.diagnose.diagnosis import Diagnosis
from tgcview.events.commands import Activity
from tgcview.widgets.bars import bar
from tgcview.widgets.line import Line, clip

_LONGEST_BAR = 40


def progress_line(diagnosis: Diagnosis, width: int, hint: str) -> Line:
    """`hint` says how to stop."""
    if activity := diagnosis.activity:
        return activity_line(activity, width, hint)
    left_s = max(0, round(diagnosis.duration_s - diagnosis.elapsed_s))
    share = diagnosis.elapsed_s / diagnosis.duration_s if diagnosis.duration_s else 1
    taking = diagnosis.taking
    left = f"{left_s}s" if left_s < 60 else units.span(left_s)
    state = f"{left} left" if left_s else taking.title if taking else "Finishing"
    line: Line = [
        ("Diagnosing ", "strong"),
        *bar(share, max(4, min(_LONGEST_BAR, width - 56)), "accent", True),
        (f" {state}", "strong"),
        (f"  {hint}", "muted"),
    ]
    return clip(line, width)


def activity_line(activity: Activity, width: int, hint: str = "") -> Line:
    line: Line = [(f"{activity.text} ", "strong")]
    if activity.share is not None:
        line += bar(activity.share, max(4, min(_LONGEST_BAR, width - 56)), "accent", True)
        line.append((f" {activity.share:.0%} ", "strong"))
    return clip([*line, (f" {hint}", "muted")], width)
