"""Regenerates the README's picture from a run of the simulated VM: `make screenshot`."""

import asyncio
import sys
from pathlib import Path

from scripts import terminal_svg
from tgcview.app import Dashboard
from tgcview.session.request import Request
from tgcview.ui import themes

SIZE = (160, 48)
SECONDS = 45


async def picture() -> str:
    session = Request().session(live=True)
    palette = themes.load("dark")
    app = Dashboard(session, palette)
    try:
        async with app.run_test(size=SIZE) as pilot:
            await pilot.pause(SECONDS)
            rows = app.screen._compositor.render_strips()
    finally:
        session.close()
    return terminal_svg.render(rows, SIZE[0], palette.colors["background"], palette.colors["text"])


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "docs" / "screenshot.svg"
    target.write_text(asyncio.run(picture()), encoding="utf-8")
