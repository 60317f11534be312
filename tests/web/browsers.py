"""Chromium, driven as a person would drive it."""

import contextlib

from playwright.sync_api import sync_playwright

from tests.support.peers import program
from tests.web.daemons import at

_OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
PATIENCE_MS = 120_000


@contextlib.contextmanager
def chromium():
    executable = program("chromium")
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", *_OFFLINE.split()]
        browser = playwright.chromium.launch(executable_path=executable, args=arguments, timeout=PATIENCE_MS)
        yield browser
        browser.close()


class Visitor:
    """A browser profile of its own. `complaints` gathers console errors, and requests to any other host."""

    def __init__(self, browser, url, **device):
        self.url, self.complaints = url, []
        self.page = page = browser.new_page(**device)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda line: line.type in ("error", "warning") and self.complaints.append(line.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: request.url.startswith(url) or self.complaints.append(request.url))

    def open(self, fragment=""):
        self.page.goto(f"{self.url}/{fragment}")
        return self.page

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def spot(self, point, side=9):
        """Where on the screen a point is, going by the drawn grid."""
        grid = self.page.locator(".grid rect").bounding_box()
        row, col = divmod(at(point, side) if isinstance(point, str) else point, side)
        return grid["x"] + grid["width"] * col / (side - 1), grid["y"] + grid["height"] * row / (side - 1)

    def click(self, point, side=9):
        self.page.mouse.click(*self.spot(point, side))

    def points(self, selector):
        return set(self.page.eval_on_selector_all(selector, "all => all.map(each => Number(each.dataset.at))"))

    def turn(self, after=-1):
        """Wait until the game needs the visitor again, with more than `after` moves. Returns its phase and moves."""
        state = self.page.wait_for_function(
            """after => {
                const { phase, moves } = document.querySelector("[data-phase]")?.dataset ?? {};
                return ["yours", "scoring", "over", "stuck"].includes(phase) && moves > after && [phase, +moves];
            }""",
            arg=after,
        )
        return tuple(state.json_value())
