"""Headless Chromium on the page of a running tracker."""

import re

import pytest
from pages import TARGET, launch, shoot  # noqa: F401 (launch is a fixture)
from ros.conftest import open_app  # noqa: F401 (a fixture)
from visitor import SETTINGS, Visitor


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

    def open(self, width_px=1280, height_px=720, pixel_ratio=1, **options):
        size = {"width": width_px, "height": height_px}
        page = self._browser.new_page(
            viewport=size, device_scale_factor=pixel_ratio, reduced_motion="reduce", **options
        )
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
        begun = False

        def look():
            nonlocal begun
            target = self.page.evaluate(TARGET)
            # On a busy machine the page can lag by more than a person would put up with.
            if target and int(target["step"]) == self.visitor.cue.step:
                point = (astray or {}).get(int(target["step"]), target["point"])
                self.visitor.look(point, target["task"], goes_on=begun)
                begun = True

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
        shoot(self.page, name)


@pytest.fixture(scope="module")
def running_site(launch, open_app):  # noqa: F811
    with open_app() as app:
        site = Site(app, launch())
        site.start()
        yield site


@pytest.fixture
def site(running_site):
    yield running_site
    if running_site.page:
        running_site.page.context.close()
    complaints, running_site.complaints = running_site.complaints, []
    assert complaints == []
