"""Headless Chromium on the page of a running tracker."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from ros.conftest import open_app  # noqa: F401 (a fixture)
from visitor import SETTINGS, Visitor

TARGET = """() => {
  const target = document.querySelector(".target:not([hidden])");
  const box = target?.querySelector(".core").getBoundingClientRect();
  const point = box && [(box.x + box.width / 2) / innerWidth, (box.y + box.height / 2) / innerHeight];
  return point && { ...target.dataset, point };
}"""


class Site:
    """A tracker with its page, and a rendered person who sees only what the page draws."""

    def __init__(self, app, browser):
        self.app, self.visitor, self._browser = app, Visitor(app), browser
        self.port, self.complaints, self.page = 0, [], None

    def start(self, **parameters):
        folders = {"session_dir": self.app.folder / "sessions"}
        self.process = self.app.run("tracker", web=True, web_port=self.port, **SETTINGS | folders | parameters)
        self.app.until(lambda: "page is at" in self.process.log)
        self.url, self.port = re.search(r"page is at (http://127\.0\.0\.1:(\d+))", self.process.log).groups()

    def open(self, width_px=1280, height_px=720, pixel_ratio=1):
        size = {"width": width_px, "height": height_px}
        page = self._browser.new_page(viewport=size, device_scale_factor=pixel_ratio, reduced_motion="reduce")
        page.set_default_timeout(90_000)
        page.on("pageerror", self.complaints.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and self.complaints.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(self.url) or self.complaints.append(sent.url))
        page.on("dialog", lambda question: question.accept())
        page.goto(self.url)
        self.page = page
        self.see("#status.ok")
        return page

    def see(self, selector, looking_at=(0.5, 0.5)):
        """Waits for an element, while the person sits there."""
        element = self.page.locator(selector).first
        self.app.until(element.is_visible, lambda: self.visitor.look(looking_at))
        return element

    def follow(self, until=".report, .notice:not(.introduction)", astray=None):
        """Looks at the page's target, or at the point that `astray` gives for its step."""

        def look():
            target = self.page.evaluate(TARGET)
            # On a busy machine the page can lag by more than a person would put up with.
            if target and int(target["step"]) == self.visitor.cue.step:
                self.visitor.look((astray or {}).get(int(target["step"]), target["point"]), target["task"])

        element = self.page.locator(until).first
        self.app.until(element.is_visible, look)
        return element

    def begin(self, key):
        self.page.keyboard.press(key)
        self.see(".introduction")
        self.page.keyboard.press("Enter")

    def leave(self):
        self.page.get_by_role("button", name="Done").press("Enter")
        self.page.wait_for_selector("body:not([data-stage])")

    def shoot(self, name):
        """With SCREENSHOTS naming a folder, a test run leaves a picture of each screen in it."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{self.page.viewport_size['width']}-{name}.png")


@pytest.fixture(scope="module")
def running_site(open_app):  # noqa: F811
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright, open_app() as app:
        site = Site(app, playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]))
        site.start()
        yield site


@pytest.fixture
def site(running_site):
    yield running_site
    if running_site.page:
        running_site.page.context.close()
    complaints, running_site.complaints = running_site.complaints, []
    assert complaints == []
