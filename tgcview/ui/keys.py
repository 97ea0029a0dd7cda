"""The keys that work on every screen: what each runs, and how help groups them."""

from textual.binding import Binding

from tgcview.panels.table import BY_KEY, TRACED
from tgcview.sources.jvm.probes import PROBES

BINDINGS = (
    *(
        Binding(pane.key, f"trace('{pane.key}')", f"Turn tracing on or off: {pane.title}")
        for pane in TRACED
        if pane.key
    ),
    Binding("d", "diagnose", "Diagnose: probe the VM, and name the culprits"),
    Binding("f", "findings", "List the findings"),
    Binding("w", "whatif", "What if: try other settings on this run"),
    Binding("h", "explorer", "Explore the heap: holders, dominator tree, classes"),
    Binding("m", "profile", "The profile: who allocates, and the hot methods"),
    Binding("t", "options", "List the trace options"),
    Binding("c", "collections", "List the collections"),
    *(Binding(f"{pane.key}", f"pane('{pane.name}')", f"Open pane: {pane.title}") for pane in BY_KEY),
    Binding("r", "runs", "Choose a run"),
    Binding("p", "jvms", "Pick a JVM on this machine"),
    Binding("o", "output", "Show the program's output"),
    Binding("U", "open_dump", "Open the heap dump that an OutOfMemoryError left"),
    Binding("plus,equals_sign", "zoom(0.5)", "Zoom in on time"),
    Binding("minus,underscore", "zoom(2)", "Zoom out in time"),
    Binding("left", "pan(-1)", "Go earlier"),
    Binding("right", "pan(1)", "Go later"),
    Binding("0", "whole", "Show the whole run"),
    Binding("space", "freeze", "Freeze or unfreeze the view"),
    Binding("a", "probes", "List what can be asked of a live JVM"),
    *(Binding(probe.key, f"probe('{probe.name}')", probe.description) for probe in PROBES),
    Binding("greater_than_sign,full_stop", "speed(1)", "Simulate faster"),
    Binding("less_than_sign,comma", "speed(-1)", "Simulate slower"),
    Binding("e", "export", "Export an HTML report"),
    Binding("E", "export_as", "Export a report, choosing format and path"),
    Binding("T", "next_theme", "Next theme"),
    Binding("question_mark", "help", "Help"),
    Binding("q,ctrl+c", "quit", "Quit"),
)

_MEANINGS = {
    **{f"{pane.key}": pane.title for pane in BY_KEY},
    **{probe.key: probe.description for probe in PROBES},
    "d": "Diagnose: name the culprits; on a finding, its own",
    "f": "Findings: what is wrong, the evidence, and what to do",
    "a": "What a live JVM can be asked, and what that costs it",
    "w": "What if: predict the effect of other settings",
    "c": "Every collection: sort them, open one",
    "1 to 6": "Switch a trace; where it is fixed, hide or show its pane",
    "t": "Every trace option, and the panes beyond the six",
    "h": "The heap explorer: holders, tree and classes",
    "m": "The profile: who allocates, and the hot methods",
    "U": "Open the heap dump that an error left, or go back",
    "p": "Pick a JVM on this machine",
    "r": "Choose a run",
    "o": "The output of a program under tgcview run",
    "<  >": "Run the simulated VM slower or faster",
    "tab": "The next pane",
    "enter": "Open the pane, with its detail",
    "esc": "Go back",
    "+  -": "Zoom in on time, or out",
    "←  →": "Go earlier, or later",
    "0": "Show the whole run",
    "space": "Freeze the view while collection goes on",
    "e": "Write an HTML report here",
    "E": "Write a report, choosing its format and path",
    "T": "The next theme",
    "ctrl+p": "Find any command by name",
    "?": "This help",
    "q": "Quit",
}
_TASKS = {
    "Find out what is wrong": ("d", "f", "a"),
    "Find what holds the memory": ("h", "W", "H", "U", "M", "C"),
    "Find the busy code, or the blocked thread": ("m", "S", "D", "l", "L"),
    "Study the pauses, and tune": ("c", "1 to 6", "t", "w", "g", "A"),
    "Choose what to watch": ("p", "r", "i", "o", "O", "<  >"),
    "Move around": ("tab", "enter", "esc", "+  -", "←  →", "0", "space"),
    "Share what you found": ("e", "E"),
}
_WITHOUT_TASK = [key for key in _MEANINGS if not any(key in keys for keys in _TASKS.values())]

HELP = {
    task: [(key, _MEANINGS[key]) for key in keys if key in _MEANINGS]
    for task, keys in (_TASKS | {"Other keys": _WITHOUT_TASK}).items()
}
"""The key of a new pane or probe is among the others until it is given a task."""
