"""The references that do not keep an object alive, and the objects that have a finalizer."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


class ReferenceTable:
    """Referents are stored here and not in slots, so no trace follows them. A cleared one has no entry."""

    def __init__(self) -> None:
        self.holders: NDArray[Any] = np.zeros(0, np.int32)
        self.referents: NDArray[Any] = np.zeros(0, np.int32)
        self.soft: NDArray[Any] = np.zeros(0, np.bool_)
        self.ages: NDArray[Any] = np.zeros(0, np.int32)
        """Collections survived since the referent was last read."""
        self.unfinalized: NDArray[Any] = np.zeros(0, np.int32)
        self.finalizer_queue: NDArray[Any] = np.zeros(0, np.int32)
        """Unreachable objects that wait for their finalizer. They are roots until it has run."""

    @property
    def columns(self) -> list[NDArray[Any]]:
        return list(vars(self).values())

    def add(self, holders: NDArray[Any], referents: NDArray[Any], soft: NDArray[Any]) -> None:
        self.holders = np.append(self.holders, holders)
        self.referents = np.append(self.referents, referents)
        self.soft = np.append(self.soft, soft)
        self.ages = np.append(self.ages, np.zeros(len(holders), np.int32))

    def read(self, holders: NDArray[Any]) -> NDArray[Any]:
        """Reference.get() != null, for each. Reading makes a soft reference young again."""
        self.ages[np.isin(self.holders, holders)] = 0
        return np.isin(holders, self.holders)

    def keep(self, chosen: NDArray[Any]) -> None:
        self.holders, self.referents = self.holders[chosen], self.referents[chosen]
        self.soft, self.ages = self.soft[chosen], self.ages[chosen]

    def renumber(self, forwarded: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
        for rows in (self.holders, self.referents, self.unfinalized, self.finalizer_queue):
            if len(rows):
                rows[:] = forwarded(rows)
