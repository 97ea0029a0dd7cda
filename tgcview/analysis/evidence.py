"""What the findings need of each pause beyond the columns and the tally."""

from tgcview.events.gc import Pause


class Evidence:
    def add_pause(self, at: float, pause: Pause) -> None:
        pass
