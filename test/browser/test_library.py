import re

import pytest

from tools.web.build import ROOT

MAKE = 'window.library = await import("/gaze/emc-gaze.js"); window.tracker = new library.GazeTracker'
# What the example writes so many frames from now. A text that stays the same is no mutation, so the writes are counted.
LATER_OUTPUT = """(frames) => new Promise((resolve) => {
  Object.defineProperty(document.querySelector("output"), "value", { set: (text) => --frames || resolve(text) });
})"""


@pytest.fixture
def blank(open_tab):
    return open_tab("blank.html")


def test_the_example_in_the_docs_calibrates_and_tracks_without_isolation(landmarker, built, open_tab):
    (example,) = re.findall(r"```html\n(.*?)```", (ROOT / "docs/browser.md").read_text(), re.DOTALL)
    assert len(example.splitlines()) <= 15
    (built / "gaze/example.html").write_text(example)
    tab = open_tab("gaze/example.html")
    page = tab.page
    assert not page.evaluate("crossOriginIsolated")
    page.wait_for_selector("output:has-text('You look at')")
    tab.press("Calibrate")
    tab.press("Start")
    report = tab.follow()
    assert report.get_attribute("data-kind") == "calibration", report.inner_text()
    tab.press("Done")

    tab.look((0.75, 0.3))
    x_px, y_px = map(int, re.findall(r"-?\d+", page.wait_for_function(LATER_OUTPUT, arg=8).json_value()))
    assert tab.error_deg(tab.looks.at((0.75, 0.3)), (x_px / 1280, y_px / 720)) < 4
    assert page.evaluate("getComputedStyle(document.body).margin") == "8px"
    tab.shoot("example")


def test_only_an_isolated_page_starts_threads(landmarker, blank, open_tab):
    for tab, isolated in ((blank, False), (open_tab("blank.html", isolated=True), True)):
        threads = tab.page.evaluate(f"async () => {{ {MAKE}(); await tracker.start(); return tracker.threads; }}")
        # Each further thread is a worker that loads the runtime's script again.
        assert tab.requests.count(("GET", f"{tab.origin}/gaze/runtime/ort.js")) == threads
        assert (threads > 1) == isolated
        tab.page.evaluate("tracker.close()")
        assert not tab.camera_is_on()
        assert tab.page.locator("emc-gaze").count() == 0


def test_a_stop_while_the_camera_opens_leaves_it_off(blank):
    blank.page.evaluate(f"""async () => {{
      {MAKE}();
      tracker.on("status", ({{ state }}) => state === "asking" && tracker.stop());
      await Promise.all([tracker.start(), tracker.start()]);
    }}""")
    assert blank.page.evaluate("[tracker.status.state, tracks.map((track) => track.readyState)]") == [
        "stopped",
        ["ended"],
    ]


def test_bad_requests_are_refused_with_their_cause(blank):
    refusals = {
        "new library.GazeTracker({ modle: 'emc' })": "Unknown option “modle”",
        "new library.GazeTracker({ diagonalIn: '14' })": "diagonalIn must be a number between 3 and 300",
        "tracker.configure({ fovDeg: NaN })": "fovDeg must be a number",
        "tracker.configure({ screenCenterM: [0, 1] })": "three numbers",
        "tracker.configure({ model: '../emc' })": "must name a folder",
        "tracker.calibrate('grid7')": "Unknown routine “grid7”",
        "tracker.saveProfile('me')": "no calibration to save",
        "tracker.loadProfile('me')": "no profile “me”",
        "new library.GazeTracker({ assets: '/elsewhere' }).start()": "worker.js did not start",
    }
    blank.page.evaluate(f"async () => {{ {MAKE}(); }}")
    for call, words in refusals.items():
        assert words in blank.page.evaluate(
            f"async () => {{ try {{ await {call}; }} catch (e) {{ return e.message; }} }}"
        )
    assert blank.page.evaluate("[tracker.options.fovDeg, tracker.options.model]") == [60, "multirate"]
    assert blank.page.evaluate("indexedDB.databases()") == []
    blank.requests.remove(("GET", f"{blank.origin}/elsewhere/worker.js"))


def test_no_script_of_the_site_holds_an_address_to_report_to(built):
    """The watch on requests lasts seconds, and a report might be sent later."""
    scripts = [*built.glob("gaze/*.js"), *built.glob("gaze/runtime/*")]
    hosts = {host for path in scripts for host in re.findall(rb"https?://([\w.-]+)", path.read_bytes())}
    assert len(scripts) > 5
    assert not [host for host in hosts if re.search(rb"googleapis|analytics|telemetry|events\.data", host)]
