"""What the demo page says when it cannot track, and that the camera is then off."""

import pytest

# Headless Chromium never hides a tab, so the page is told what a browser would tell it.
HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
FREEZABLE = """() => {
  const ask = HTMLVideoElement.prototype.requestVideoFrameCallback;
  HTMLVideoElement.prototype.requestVideoFrameCallback = function (note) { window.frozen || ask.call(this, note); };
}"""
REFUSE_FULL_SCREEN_ONCE = """() => {
  const root = document.documentElement;
  root.requestFullscreen = () => (delete root.requestFullscreen, Promise.reject(new TypeError()));
}"""


def expect(tab, title, words):
    tab.page.wait_for_selector(f"#cover h3:text-is('{title}')")
    assert words in tab.page.locator("#cover").inner_text()
    assert not tab.camera_is_on()
    tab.shoot(title.replace(" ", "-"))


def test_the_page_waits_to_be_started_and_says_when_the_camera_is_refused(open_tab):
    tab = open_tab(allowed=False)
    expect(tab, "Track your gaze", "never leaves")
    assert not any("models" in url for _, url in tab.requests)
    tab.press("Start camera")
    expect(tab, "Camera refused", "site settings")


def test_a_machine_without_a_camera_is_told_so(open_tab, launch):
    browser = launch("--use-fake-device-for-media-stream=device-count=0")
    tab = open_tab(browser=browser)
    tab.press("Start camera")
    expect(tab, "No camera", "Connect one")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("models/face_landmarker.task", None, "face_landmarker.task is missing (HTTP 404)"),
        ("runtime/ort.wasm", None, "runtime/ort.wasm is missing (HTTP 404)"),
        ("models/multirate/fine.onnx", b"<!doctype html>", "fine.onnx could not be opened"),
        (
            "models/multirate/model.json",
            b'{"format": "emc_gaze.model", "version": 99}',
            "not a model that this release",
        ),
        ("models/multirate/model.json", b'{"kind": "face_network"}', "holds a face_network, which runs only in Python"),
    ],
)
def test_a_missing_or_damaged_model_is_named(built, open_tab, tmp_path, name, content, words):
    path, kept = built / "gaze" / name, tmp_path / "kept"
    if path.exists():
        path.rename(kept)
    try:
        if content:
            path.write_bytes(content)
        tab = open_tab()
        tab.press("Start camera")
        expect(tab, "Model missing", words)
        assert tab.page.evaluate("tracks.length") == 1
        if name.endswith("ort.wasm"):  # ONNX Runtime also throws where no caller can catch it.
            tab.complaints[:] = [error for error in tab.complaints if "Aborted(CompileError" not in str(error)]
    finally:
        if kept.exists():
            kept.replace(path)


def test_advice_a_hidden_tab_and_a_lost_camera(landmarker, open_tab):
    tab = open_tab()
    page, looks = tab.page, tab.looks
    page.evaluate(FREEZABLE)
    tab.press("Start camera")
    page.wait_for_selector("#cover.waiting")
    tab.shoot("waiting")
    scenes = looks.bad_seats(far_scale=0.5, far_corner_px=(160, 120))
    for words, scene in scenes.items():
        tab.show(scene)
        page.wait_for_selector(f"#advice:has-text('{words}')")
        tab.shoot(words.replace(" ", "-"))

    tab.look((0.5, 0.5))
    page.keyboard.press("c")
    tab.press("Start")
    page.wait_for_selector(".core")
    page.evaluate(HIDE, True)
    assert "tab is hidden" in page.locator(".failure").inner_text()
    tab.shoot("failure")
    tab.press("Close")
    expect(tab, "Paused", "tab is hidden")
    page.evaluate(HIDE, False)
    page.wait_for_selector("#status.ok")
    assert tab.camera_is_on()

    page.evaluate("tracks.at(-1).dispatchEvent(new Event('ended'))")
    expect(tab, "No camera", "unplugged")

    tab.press("Start camera")
    page.wait_for_selector(".gaze-dot")
    page.evaluate("frozen = true")
    page.wait_for_selector("#status:text-is('No frames')")
    assert page.locator(".gaze-dot").is_hidden()
    tab.context.clear_permissions()
    expect(tab, "Camera refused", "was withdrawn")


def test_a_stalled_download_starts_anew_and_a_slow_answer_does_not_cost_full_screen(landmarker, open_tab):
    tab, held = open_tab(), []
    page = tab.page
    tab.context.route("**/coarse.onnx", lambda route: route.continue_() if held else held.append(route))
    with tab.context.expect_event("request", lambda sent: sent.url.endswith("coarse.onnx")):
        tab.press("Start camera")
    tab.press("Stop camera")
    # Any script that Playwright runs counts as a click, so the refusal that comes of a stale one is played here.
    page.evaluate(REFUSE_FULL_SCREEN_ONCE)
    page.keyboard.press("c")
    page.wait_for_selector(".introduction")
    assert (len(held), page.evaluate("document.fullscreenElement")) == (1, None)
    tab.press("Start")
    page.wait_for_selector(".core")
    assert page.evaluate("document.fullscreenElement !== null")
