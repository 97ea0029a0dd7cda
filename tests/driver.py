"""Drives the dashboard by its keys, and reads its screen."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from tgcview.app import Dashboard
from tgcview.session.request import Request
from tgcview.ui import themes


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    def pane(self, name):
        area = self.app.screen.query_one(f"#{name}").content_region
        return "\n".join(line[area.x : area.right] for line in self.lines[area.y : area.bottom])

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def until(self, expected):
        """Text on the screen, or a condition."""
        deadline = time.monotonic() + 60
        while not (expected() if callable(expected) else expected in self.text):
            assert time.monotonic() < deadline, f"{expected!r} never came:\n{self.text}"
            await asyncio.sleep(0.03)


@asynccontextmanager
async def dashboard(*sources, size=(160, 48), **asked):
    request = Request([str(source) for source in sources], **asked)
    session = request.session(live=True)
    app = Dashboard(session, themes.load("dark"), request.run)
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot)
            await driver.until(
                lambda: driver.app.view.snapshot.runs and driver.app.view.snapshot.status.progress is None
            )
            await pilot.pause()
            yield driver
    finally:
        app.sessions.close()


def driven(test):
    """Runs an async test."""

    @functools.wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(test(*arguments, **keywords))

    return run
