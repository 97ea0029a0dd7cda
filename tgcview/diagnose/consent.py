"""Which probes the user allows."""

from tgcview.events.commands import Level, ProbeOffer

OPTIONS: dict[Level, str] = {"heavy": "--yes", "lasting": "--agent"}
"""What allows each level in advance. To ask for a diagnosis is to allow its light probes."""


class Consent:
    def __init__(self, *, heavy: bool = False, lasting: bool = False, can_ask: bool = True) -> None:
        self._levels: dict[Level, bool] = {"light": True, "heavy": heavy, "lasting": lasting}
        self._can_ask = can_ask
        self._answers: dict[str, bool] = {}

    def allows(self, offer: ProbeOffer) -> bool | None:
        """None if the user must be asked. An answer holds for that probe alone, as each has its own cost."""
        return self._levels[offer.level] or self._answers.get(offer.name, None if self._can_ask else False)

    def answer(self, offer: ProbeOffer, agreed: bool) -> None:
        self._answers[offer.name] = agreed

    def refusal(self, offer: ProbeOffer) -> str:
        if offer.name in self._answers:
            return "It was declined."
        return f"It needs consent, and there is no terminal to ask on. {OPTIONS[offer.level]} allows it."
