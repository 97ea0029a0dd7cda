"""`tgcview completion SHELL`, and the answers that the shell then asks for."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click
from click.shell_completion import CompletionItem, ShellComplete, get_completion_class

from tgcview.commands import COMPLETING, NAMES, load
from tgcview.commands.common import SETTINGS, print_out
from tgcview.errors import TgcviewError

_Choices = Callable[[], Iterator[CompletionItem]]
_SHELLS = ("bash", "zsh", "fish")
_NEEDS_NO_QUOTES = re.compile(r"[\w.+-]+")


@click.command(context_settings=SETTINGS)
@click.argument("shell", type=click.Choice(_SHELLS))
def command(shell: str) -> None:
    """Print the script that completes commands, options, workloads, themes and pids.

    \b
      eval "$(tgcview completion bash)"    in ~/.bashrc
      eval "$(tgcview completion zsh)"     in ~/.zshrc, after compinit
      tgcview completion fish | source     in ~/.config/fish/config.fish
    """
    print_out([_completer(shell).source(), "\n"])


def answer(request: str) -> None:
    completer = _completer(request.partition("_")[0])
    words, begun = completer.get_completion_args()
    items = _complete(completer, words, begun)
    print_out(f"{completer.format_completion(item)}\n" for item in items)


def _completer(shell: str) -> ShellComplete:
    if not (kind := get_completion_class(shell)):
        raise TgcviewError(f"There is no completion for {shell}. Choose from {', '.join(_SHELLS)}.")
    return kind(command, {}, "tgcview", COMPLETING)


def _complete(completer: ShellComplete, words: list[str], begun: str) -> list[CompletionItem]:
    if "--" in words:
        return [CompletionItem(begun, "file")]
    # Bash splits a word at a colon or an equals sign, and replaces only the last part.
    if begun in (":", "="):
        words, begun = [*words, begun], ""
    if words[-2:] == ["sim", ":"]:
        return [CompletionItem(name) for each in _workloads() if (name := each.value[4:]).startswith(begun)]
    words = [word for word in words if word != "="]
    name = words.pop(0) if words and words[0] in NAMES else None
    completer.cli = load(name or "dashboard")
    last = words[-1] if words else None
    option = next((each for each in completer.cli.params if last in each.opts), None)
    if isinstance(option, click.Option) and not option.is_flag:
        if choices := _OF_OPTION.get(option.name or ""):
            return completer.get_completions(words, begun) or _matching([choices], begun)
    elif not begun.startswith("-") and name in _SOURCES:
        found = _matching([*([] if name or words else [_commands]), *_SOURCES[name]], begun)
        return found if name == "diagnose" else _with_files(found, begun)
    return completer.get_completions(words, begun)


def _matching(kinds: Sequence[_Choices], begun: str) -> list[CompletionItem]:
    # A path needs no look at the processes.
    return (
        [] if os.sep in begun else [item for kind in kinds for item in kind() if item.value.startswith(begun)]
    )


def _with_files(found: list[CompletionItem], begun: str) -> list[CompletionItem]:
    """A shell lists files by itself only where there is no other answer."""
    if not found:
        return [CompletionItem(begun, "file")]
    paths = sorted(Path().glob(f"{glob.escape(begun)}*")) if begun else []
    return found + [CompletionItem(path.name) for path in paths if _NEEDS_NO_QUOTES.fullmatch(path.name)]


def _commands() -> Iterator[CompletionItem]:
    return (CompletionItem(name, help=load(name).get_short_help_str(70)) for name in NAMES)


def _workloads() -> Iterator[CompletionItem]:
    from tgcview.vm_protocol.options import WORKLOADS

    return (CompletionItem(f"sim:{name}", help="the simulated VM") for name in WORKLOADS)


def _pids() -> Iterator[CompletionItem]:
    from tgcview.sources import jvm
    from tgcview.widgets.line import safe

    with suppress(TgcviewError):
        for pid, name in jvm.names_by_pid().items():
            yield CompletionItem(str(pid), help=safe(name))


def _themes() -> Iterator[CompletionItem]:
    from tgcview.ui import themes

    return map(CompletionItem, filter(_NEEDS_NO_QUOTES.fullmatch, themes.available()))


def _formats() -> Iterator[CompletionItem]:
    from tgcview.reports import FORMATS

    return map(CompletionItem, FORMATS)


_OF_OPTION: dict[str, _Choices] = {"theme": _themes, "format": _formats}
_SOURCES: dict[str | None, tuple[_Choices, ...]] = {
    **dict.fromkeys((None, "diagnose", "report", "serve"), (_workloads, _pids)),
    **dict.fromkeys(("compare", "whatif"), ()),
}
"""What each command takes beside files. None is the dashboard."""
