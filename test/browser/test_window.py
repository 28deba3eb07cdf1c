"""The library inside someone else's page, in a real window that is smaller than its screen."""

import os
import shutil
import subprocess

import pytest
from looks import looks

from tools.web.chromium import camera_flags, serve, write_y4m

SCREEN_PX = (1600, 1000)
HOST = """<!doctype html><body style="margin: 0">
<iframe src="guest.html" allow="camera" style="border: 0; margin: 60px 0 0 200px; width: 600px; height: 500px">"""
GUEST = """<!doctype html><html style="font-size: 6px"><body style="transform: translate(70px, 40px)">
<script type="module">
  import { GazeTracker } from "./gaze/emc-gaze.js";
  window.tracker = new GazeTracker({ dot: true });
  tracker.on("frame", (frame) => (window.latest = frame));
  addEventListener("pointermove", ({ clientX, clientY }) => (window.pointerPx = [clientX, clientY]));
  tracker.start();
</script>"""
NEXT_FRAME = """() => new Promise((resolve) => tracker.on("frame", ({ gaze, clientPx, offsetKnown }) => {
  if (!clientPx) return;
  const box = document.querySelector("emc-gaze").shadowRoot.querySelector(".gaze-dot").getBoundingClientRect();
  const dotPx = [box.x + box.width / 2, box.y + box.height / 2];
  resolve({ point: gaze.point, clientPx, offsetKnown, dotPx, sizePx: [innerWidth, innerHeight] });
}))"""


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool on PATH")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "{}x{}x24".format(*SCREEN_PX)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def test_the_gaze_falls_where_a_real_pointer_would(landmarker, built, clip, display, launch, request):
    write_y4m(clip, [looks().images[looks().at((0.3, 0.4))]])
    (built / "host.html").write_text(HOST)
    (built / "guest.html").write_text(GUEST)
    flags = ["--window-size=1000,700", "--window-position=130,90", *camera_flags(clip)]
    browser = launch(*flags, headless=False, env=display)
    request.addfinalizer(browser.close)
    page = browser.new_context(no_viewport=True, permissions=["camera"], reduced_motion="reduce").new_page()
    page.set_default_timeout(120_000)
    devtools = page.context.new_cdp_session(page)
    window = devtools.send("Browser.getWindowForTarget")["windowId"]

    def check(guest, pointer_px):
        for x_px in (pointer_px[0] - 150, pointer_px[0]):
            guest.evaluate("window.pointerPx = null")
            subprocess.run(["xdotool", "mousemove", str(x_px), str(pointer_px[1])], env=display, check=True)
            seen_px = guest.wait_for_function("pointerPx").json_value()
        frame = guest.evaluate(NEXT_FRAME)
        sides = zip(frame["point"], SCREEN_PX, pointer_px, seen_px, strict=True)
        true_px = [share * side_px - on_screen_px + in_page_px for share, side_px, on_screen_px, in_page_px in sides]
        assert (frame["clientPx"], frame["offsetKnown"]) == (pytest.approx(true_px, abs=2), True)
        inside_px = [min(max(px, 0), most_px) for px, most_px in zip(true_px, frame["sizePx"], strict=True)]
        assert frame["dotPx"] == pytest.approx(inside_px, abs=2)

    with serve(built, isolated=False) as origin:
        page.goto(f"{origin}/host.html")
        guest = page.frames[1]
        guest.wait_for_function("window.latest?.clientPx")
        assert guest.evaluate("latest.offsetKnown") is False
        check(guest, (700, 500))
        devtools.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"left": -300, "top": 200}})
        guest.wait_for_function("screenX < 0")
        check(guest, (400, 600))

        guest.evaluate("void tracker.calibrate()")
        assert guest.locator(".notice p").evaluate("(text) => getComputedStyle(text).fontSize") in ("16px", "18px")
        guest.get_by_role("button", name="Cancel").click()
        guest.wait_for_function("!document.fullscreenElement")
        refusal = guest.evaluate("(tracker.close(), tracker.calibrate().catch((error) => error.message))")
        assert (refusal, guest.evaluate("document.fullscreenElement")) == (
            "This tracker is closed. Make a new one.",
            None,
        )
