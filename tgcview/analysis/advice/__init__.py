"""Turns what a finding wants changed into options to add and to remove, with which this JVM still starts."""

from collections.abc import Iterable

from tgcview.analysis.advice import agreement, hotspot, openj9, sizing
from tgcview.analysis.advice.intents import Intent, Sizes
from tgcview.analysis.advice.options import Editor
from tgcview.analysis.advice.setup import Setup
from tgcview.analysis.finding import OptionEdit


def edits(setup: Setup, wishes: agreement.Wishes) -> list[OptionEdit | None]:
    """One for each finding. The JVM starts with any of them, and with all."""
    agreed = agreement.agreed(setup, wishes, lambda intent: edit(setup, [intent]))
    return [edit(setup, intents) for intents in agreed]


def edit(setup: Setup, intents: Iterable[Intent]) -> OptionEdit | None:
    """None if this JVM has no such options, or if they would change nothing."""
    editor = Editor(setup.vm.arguments)
    for intent in sorted(intents, key=lambda each: not isinstance(each, Sizes)):
        if isinstance(intent, Sizes):
            sizing.apply(setup, editor, intent)
        else:
            (hotspot if setup.hotspot else openj9).apply(setup, editor, intent)
    return editor.result()


def in_words(options: OptionEdit) -> str:
    """Follows the word "try"."""
    add, remove = " ".join(options.add), " ".join(options.remove)
    return f"{add} in place of {remove}" if add and remove else add or f"leaving out {remove}"
