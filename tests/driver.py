"""Drives the dashboard by its keys, and reads its screen."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key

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
        await self.settle()
        for key in keys:
            self.app.post_message(_key_event(key))
            await self.settle()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        # Textual passes a new size on by a timer.
        await self.until(lambda: self.app.screen.size == (width, height))

    async def settle(self):
        """Until every message is handled and the screen is drawn.

        Textual's pilot waits for 20 ms without CPU use instead. That is too short on a busy machine, and
        takes seconds beside a live source.
        """
        runnable = asyncio.get_running_loop()._ready
        while True:
            await asyncio.sleep(0)
            if not runnable:
                self.app.screen._on_timer_update()
                if not runnable:
                    return

    async def until(self, expected):
        """Text on the screen, or a condition. Nothing changes between its coming and the test's next await."""
        deadline = time.monotonic() + 60
        await self.settle()
        while not (expected() if callable(expected) else expected in self.text):
            assert time.monotonic() < deadline, f"{expected!r} never came:\n{self.text}"
            await asyncio.sleep(0.03)
            await self.settle()


def _key_event(key):
    if len(key) == 1:
        return Key(_character_to_key(key), key)
    return Key(key, " " if key == "space" else None)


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
            yield driver
    finally:
        app.sessions.close()


def driven(test):
    """Runs an async test."""

    @functools.wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(test(*arguments, **keywords))

    return run
