"""The panes' words, for a reader who has no dashboard."""

import re

_ABOUT_A_KEY = re.compile(r"(?:^|(?<=\. ))(?=Press \w\b|Keys? \w\b|Any of the keys )(\w)")


def outside_the_dashboard(text: str) -> str:
    """Says where a key is pressed. A sentence about a key must begin with Press, Key or Any of the keys."""
    return _ABOUT_A_KEY.sub(lambda found: f"In the dashboard, {found[1].lower()}", text)
