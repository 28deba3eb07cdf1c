"""A visitor with nothing but a finger, on a robot's small screen."""

import os
import signal

import pytest
from looks import stranger

from emc_gaze.storage.profile import read_profile

TOKEN = "another-token-of-some-length"
# Controls that a finger could miss, that are cut off at the side, or text that is too small to read.
FLAWS = """() => {
  const root = document.querySelector("dialog[open]") ?? document.body;
  const shown = (selector) => [...root.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const isAwkward = ({ width, height, right }) => Math.min(width, height) < 43.5 || right > innerWidth;
  const scale = (each) => each.getScreenCTM?.().a ?? 1;
  const isTiny = (each) => parseFloat(getComputedStyle(each).fontSize) * scale(each) < 12;
  const awkward = shown("button, .option").filter((each) => isAwkward(each.getBoundingClientRect()));
  const tiny = shown("p, small, td, th, dd, text, figcaption").filter(isTiny);
  return [...awkward, ...tiny].map((each) => each.textContent);
}"""


@pytest.mark.parametrize("size_px", [(800, 480), (480, 800)])
def test_by_touch_alone_a_visitor_calibrates_stops_records_and_withdraws(site, size_px):
    page, state = site.open(*size_px, has_touch=True), lambda: site.visitor.state
    sessions = site.app.folder / "sessions"
    others = set(sessions.glob("*.npz"))

    def tap(name):
        page.get_by_role("button", name=name, exact=True).locator("visible=true").last.tap()

    def look_over(name):
        site.shoot(f"touch-{name}")
        assert page.evaluate(FLAWS) == []

    def consent(code):
        box = page.get_by_role("button", name="Continue").bounding_box()
        assert box["y"] + box["height"] <= size_px[1]
        page.get_by_label("Participant code").fill(code)
        page.get_by_label("I agree").tap()
        look_over("consent")
        tap("Continue")
        tap("Start")

    page.get_by_text("5 dots").tap()
    tap("Calibrate")
    site.see(".introduction")
    look_over("introduction")
    tap("Start")
    figure = site.follow().locator(".figure b").first.inner_text()
    look_over("calibration")
    tap("Done")
    site.see(f"#calibration:has-text('Estimated error: {figure}')")
    look_over("home")

    tap("Calibrate")
    tap("Start")
    site.follow(until=".target[data-step='1'] .core")
    look_over("routine")
    tap("Stop")
    site.app.until(lambda: not state().routine)
    site.see(f"#calibration:has-text('{figure}')")

    page.locator("#diagonal").fill("1")
    tap("Record a session…")
    assert page.locator("#consent").is_hidden()
    page.locator("#diagonal").fill("")
    tap("Record a session…")
    consent("P 07")
    site.follow(until=".target[data-step='2'] .core")
    tap("Stop")
    listed = site.see("#recordings li.new").inner_text()
    (recorded,) = set(sessions.glob("*.npz")) - others
    assert all(words in listed for words in ("P 07", "unfinished", recorded.name))
    look_over("recordings")
    tap("Delete the recording of P 07")
    page.wait_for_selector("#recordings li.new", state="detached")
    assert set(sessions.glob("*.npz")) == others
    tap("Close")

    # Turning the tablet breaks a recording off, and the next try may be another person's.
    tap("Record a session…")
    consent("P 08")
    site.follow(until=".core")
    page.evaluate("dispatchEvent(new Event('resize'))")
    site.see(".failure")
    look_over("failure")
    tap("Try again")
    site.see("#consent")
    assert (page.get_by_label("I agree").is_checked(), page.get_by_label("Participant").input_value()) == (False, "")
    site.app.until(lambda: not state().routine)


def test_the_page_says_whose_calibration_it_is_and_what_became_of_it(site):
    page = site.open()

    def card(words, rgb):
        site.app.until(page.locator("#calibration", has_text=words).is_visible, lambda: site.visitor.show(rgb))

    own, other = (each.images[each.at((0.5, 0.5))] for each in (site.visitor.looks, stranger()))
    page.get_by_text("5 dots").click()
    site.begin("c")
    site.follow()
    site.leave()
    pictures = page.get_by_role("checkbox", name="pictures of my eyes")
    pictures.uncheck()
    for name in ("Bare", "Ada"):
        page.get_by_label("Profile name").fill(name)
        page.keyboard.press("Enter")
        card(f"Using “{name}”", own)
        pictures.check()
    files = [site.app.folder / f"profiles/{name}.profile.npz" for name in ("Bare", "Ada")]
    assert [{sample.face.eye_region is not None for sample in read_profile(path)[1]} for path in files] == [
        {False},
        {True},
    ]
    files[0].unlink()
    page.get_by_role("button", name="Load Bare").wait_for(state="detached")

    card("“Ada” is set aside", other)
    site.shoot("other-face")
    page.get_by_role("button", name="This is me").click()
    card("Using “Ada”. The calibration in use does not match", other)
    card("Estimated error", own)

    site.begin("a")
    site.follow(until=".core")
    os.kill(site.process.popen.pid, signal.SIGSTOP)
    try:
        page.wait_for_selector(".caption:has-text('Waiting for the tracker')")
        page.get_by_role("button", name="Stop").click()
        page.wait_for_selector("#status:text('No frames')")
        assert page.locator(".gaze-dot").is_hidden()
    finally:
        os.kill(site.process.popen.pid, signal.SIGCONT)
    site.app.until(lambda: not site.visitor.state.routine)

    card("Estimated error", own)
    site.begin("a")
    site.follow(until=".core")
    assert site.process.interrupt() == 0
    assert "unchanged" not in page.locator(".failure").inner_text()
    page.get_by_role("button", name="Close").click()
    site.start(web_token=TOKEN)
    page.wait_for_selector("#advice:has-text('needs its token')")
    page.request.get(f"{site.url}/?token={TOKEN}")
    card("“Ada” is no longer in use, because the tracker was restarted", own)
    page.get_by_role("button", name="Load it again").click()
    card("Using “Ada”", own)
