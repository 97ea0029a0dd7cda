"""The tree of calls behind a flame graph. A node's children are worked out only when they are asked for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from tgcview.analysis.profile.summary import NO_STACK, Profile
from tgcview.analysis.profile.tally import Key
from tgcview.events.frames import method_of

NEW = "new "
"""Before the allocated class, which ends a path."""
Path = tuple[str, ...]
"""Methods, the outermost first."""


class Route(NamedTuple):
    path: Path
    weight: int
    samples: int


class Call:
    def __init__(self, path: Path, routes: Sequence[Route]) -> None:
        self.path, self._routes = path, routes
        self.weight = sum([route[1] for route in routes])

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else "all"

    @property
    def samples(self) -> int:
        return sum(route.samples for route in self._routes)

    @property
    def own_weight(self) -> int:
        """Without the methods that it calls."""
        return self.weight - sum(child.weight for child in self.children if not child.name.startswith(NEW))

    @cached_property
    def children(self) -> list["Call"]:
        """By name, so that they keep their places while samples come in."""
        depth, below = len(self.path), defaultdict(list)
        for route in self._routes:
            if len(path := route[0]) > depth:
                below[path[depth]].append(route)
        return [Call((*self.path, name), routes) for name, routes in sorted(below.items())]

    def nearest(self, path: Path) -> "Call":
        """Follows the path from the root as far as it leads."""
        call = self
        for name in path:
            if not (child := next((each for each in call.children if each.name == name), None)):
                break
            call = child
        return call


def path_of(key: Key) -> Path:
    thread, made, stack = key
    methods = tuple(filter(None, map(_shown_method, reversed(stack))))
    return (*(methods or (f"[{thread}]" if thread else NO_STACK,)), *([NEW + made] if made else ()))


@lru_cache(maxsize=2)
def routes(profile: Profile) -> list[Route]:
    return [Route(path_of(key), sums[0], sums[1]) for key, sums in profile.rows.items() if sums[0]]


@lru_cache(maxsize=2)
def call_tree(profile: Profile) -> Call:
    return Call((), routes(profile))


@lru_cache(maxsize=1 << 16)
def _shown_method(frame: str) -> str:
    """A lambda's generated class says nothing."""
    return "" if "$$Lambda" in frame else method_of(frame)
