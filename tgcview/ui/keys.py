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

HELP = {
    "Keys that change the view": (
        ("tab", "The next pane"),
        ("enter", "Open the pane, with its detail"),
        ("esc", "Go back"),
        ("f", "Findings: what is wrong, the evidence, and what to do"),
        ("w", "What if: predict the effect of other settings"),
        ("c", "Every collection: sort them, open one"),
        ("h", "The heap explorer: holders, tree and classes"),
        ("m", "The profile: who allocates, and the hot methods"),
        *((f"{pane.key}", pane.title) for pane in BY_KEY),
        ("r", "Choose a run"),
        ("U", "Open the heap dump that an error left, or go back"),
        ("+  -", "Zoom in on time, or out"),
        ("←  →", "Go earlier, or later"),
        ("0", "Show the whole run"),
        ("space", "Freeze the view while collection goes on"),
    ),
    "Keys that ask the VM": (
        ("d", "Diagnose: name the culprits; on a finding, its own"),
        ("1 to 6", "Switch a trace; where it is fixed, hide or show its pane"),
        ("t", "Every trace option, and the panes beyond the six"),
        ("a", "What a live JVM can be asked, and what that costs it"),
        *((probe.key, probe.description) for probe in PROBES),
        ("<  >", "Run the simulated VM slower or faster"),
    ),
    "Other keys": (
        ("p", "Pick a JVM on this machine"),
        ("o", "The output of a program under tgcview run"),
        ("e", "Write an HTML report here"),
        ("E", "Write a report, choosing its format and path"),
        ("T", "The next theme"),
        ("ctrl+p", "Find any command by name"),
        ("?", "This help"),
        ("q", "Quit"),
    ),
}
