"""The text of -Xdump options."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from tgcview.ti.jvmti import Code, JvmtiError

EVENTS = ("vmstart", "vmstop", "fullgc", "slow", "excessivegc", "systhrow")
FILES = {"java": "javacore.%Y%m%d.%H%M%S.%pid.%seq.txt", "heap": "heapdump.%Y%m%d.%H%M%S.%pid.%seq.txt"}
MAX_DUMPS = 100
"""For each dump agent."""
_MAX_AGENTS = 32


@dataclass(frozen=True)
class DumpAgent:
    kind: str
    file: str
    events: tuple[str, ...] = ("systhrow",)
    filter: str = ""
    """For `slow`, the least time to stop the threads. For `systhrow`, a pattern of the error's class."""
    first: int = 1
    last: int = 4

    def __str__(self) -> str:
        condition = f"filter={self.filter}," if self.filter else ""
        return f"{self.kind}:events={'+'.join(self.events)},{condition}range={self.first}..{self.last},file={self.file}"

    @property
    def slow_ms(self) -> float:
        return float(self.filter.removesuffix("ms") or 50)


@dataclass(frozen=True)
class DumpSettings:
    agents: tuple[DumpAgent, ...] = ()
    directory: Path = Path()

    def applying(self, option: str) -> "DumpSettings":
        kinds, _, rest = option.partition(":")
        if option == "none":
            return replace(self, agents=())
        if option.startswith("directory=") and "\0" not in option:
            return replace(self, directory=Path(option.removeprefix("directory=")))
        if rest == "none":
            gone = {agent.kind for agent in agents_of(kinds)}
            return replace(self, agents=tuple(agent for agent in self.agents if agent.kind not in gone))
        agents = tuple(dict.fromkeys((*self.agents, *agents_of(option))))
        _require(len(agents) <= _MAX_AGENTS, f"there can be {_MAX_AGENTS} dump agents at most")
        return replace(self, agents=agents)


def agents_of(option: str) -> list[DumpAgent]:
    kinds, _, rest = option.partition(":")
    _require(set(kinds.split("+")) <= FILES.keys(), "the simulated VM has the dumps java and heap")
    agents = [DumpAgent(kind, FILES[kind]) for kind in kinds.split("+")]
    for setting in filter(None, rest.split(",")):
        name, _, value = setting.partition("=")
        agents = [_with(agent, name, value) for agent in agents]
    if "slow" in agents[0].events:
        _require(
            re.fullmatch(r"([0-9]{1,9}(\.[0-9]+)?(ms)?)?", agents[0].filter),
            "give slow a filter such as 50ms",
        )
    return agents


def _with(agent: DumpAgent, name: str, value: str) -> DumpAgent:
    if name == "events":
        _require(set(value.split("+")) <= set(EVENTS), f"the simulated VM has the events {', '.join(EVENTS)}")
        return replace(agent, events=tuple(event for event in EVENTS if event in value.split("+")))
    if name == "range":
        found = re.fullmatch(r"([1-9][0-9]{0,8})\.\.([0-9]{1,9})", value)
        _require(found, "give a range such as 1..4")
        first, last = map(int, value.split(".."))
        # As in OpenJ9, an end below the start means no end.
        return replace(agent, first=first, last=min(last if last >= first else 2**31, first + MAX_DUMPS - 1))
    if name in ("file", "label"):
        _require(Path(value).name and "\0" not in value, "give the file a name")
        return replace(agent, file=value)
    _require(name == "filter", "a dump takes events=, filter=, range= and file=")
    return replace(agent, filter=value)


def _require(condition: object, remedy: str) -> None:
    if not condition:
        raise JvmtiError(Code.ILLEGAL_ARGUMENT, remedy)
