"""-agentlib:MODULE[=OPTIONS]: finds and imports a user's agent."""

import importlib
import importlib.util
import itertools
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from tgcview.errors import TgcviewError

_numbers = itertools.count(1)


class Library:
    """A module that cannot be found is a usage error, raised before any of its code has run."""

    def __init__(self, option: str) -> None:
        self.name, _, self.options = option.partition("=")
        self._top, _, self._rest = self.name.partition(".")
        if not all(part.isidentifier() for part in self.name.split(".")) or self._rest == "py":
            raise TgcviewError(
                f"-agentlib:{self.name}: give a module's name, as in -agentlib:counter for counter.py."
            )
        self._folder = str(Path.cwd())
        importlib.invalidate_caches()
        self._local = PathFinder.find_spec(self._top, [self._folder])
        if not (self._local or self._top in sys.modules or importlib.util.find_spec(self._top)):
            raise TgcviewError(
                f"-agentlib:{self.name}: there is no {self._top}.py in the current folder or on PYTHONPATH."
            )

    def load(self) -> ModuleType:
        # Last on the path, so that the agent finds the files beside it and none of them hides a library.
        if self._local and self._folder not in sys.path:
            sys.path.append(self._folder)
        top = self._top
        if self._local and self._local.origin:
            # Import it under a unique name, as an agent may be called `trace` or `profile`.
            top = f"agentlib{next(_numbers)}_{top}"
            spec = importlib.util.spec_from_file_location(top, self._local.origin)
            assert spec and spec.loader
            sys.modules[top] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[top])
        return importlib.import_module(f"{top}.{self._rest}" if self._rest else top)
