"""What the tests of the ROS node's page and of the browser tracker share."""

import os
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tools.web.chromium import CHROMIUM

TARGET = """() => {
  const target = (document.querySelector("emc-gaze")?.shadowRoot ?? document).querySelector(".target:not([hidden])");
  const box = target?.querySelector(".core").getBoundingClientRect();
  const point = box && [(box.x + box.width / 2) / innerWidth, (box.y + box.height / 2) / innerHeight];
  return point && { ...target.dataset, point };
}"""


def shoot(page, name):
    """With SCREENSHOTS naming a folder, a test run leaves a picture of each screen in it."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{page.viewport_size['width']}-{name}.png")


@pytest.fixture(scope="module")
def launch():
    """Starts Chromium with further flags, and with further options of Playwright's."""
    if CHROMIUM is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        start = partial(playwright.chromium.launch, executable_path=CHROMIUM)
        yield lambda *flags, **options: start(args=["--disable-gpu", *flags], **options)
