import numpy as np

from tools.web.build import MODELS

NAME = '<img src=x onerror="throw 1"> ../é'
# The dot's centre, once it has moved this many times: the smoother has then seen as many frames.
SETTLED_DOT = """(frames) => new Promise((resolve) => {
  const preview = new MutationObserver(() => {
    // A dialog that closes takes the dot with it, until the next frame.
    const dot = document.querySelector("emc-gaze").shadowRoot.querySelector(".gaze-dot");
    if (--frames > 0 || !dot || dot.hidden) return;
    preview.disconnect();
    const box = dot.getBoundingClientRect();
    resolve([(box.x + box.width / 2) / innerWidth, (box.y + box.height / 2) / innerHeight]);
  });
  preview.observe(document.getElementById("camera"), { attributeFilter: ["width"] });
})"""


def errors_deg(tab, rows):
    errors = []
    for row in rows:
        tab.show(tab.looks.images[row])
        errors.append(tab.error_deg(row, tab.page.wait_for_function(SETTLED_DOT, arg=7).json_value()))
    return errors


def test_it_calibrates_tracks_and_keeps_a_profile_with_nothing_leaving_the_origin(landmarker, open_tab):
    tab = open_tab(isolated=True)
    page, looks = tab.page, tab.looks
    tab.press("Start camera")
    page.wait_for_selector("#status.ok")
    tab.shoot("tracking")
    page.locator("#diagonal").fill("14")
    page.locator("#diagonal").blur()
    page.keyboard.press("c")
    assert "glides" in page.locator(".introduction").inner_text()
    tab.shoot("introduction")
    tab.press("Start")
    report = tab.follow()
    assert report.locator("tbody tr").count() == 5, report.inner_text()
    tab.shoot("calibration")
    tab.press("Done")

    still = [looks.at(point) for point in [(0.3, 0.2), (0.8, 0.4), (0.7, 0.8), (0.15, 0.6)]]
    errors, turned = errors_deg(tab, still), errors_deg(tab, looks.moving[::6])
    print(f"multirate: {np.round(errors, 1)} degrees; with the head turned by 14: {np.round(turned, 1)}")
    assert max(errors) < 4
    assert np.mean(errors + turned) < 4

    assert page.evaluate("indexedDB.databases()") == []
    page.get_by_label("Profile name").fill(NAME)
    page.keyboard.press("Enter")
    assert page.locator("#profiles span").inner_text() == NAME
    page.reload()
    page.wait_for_selector("#calibration:has-text('Not calibrated')")
    tab.press(f"Load {NAME}")
    page.wait_for_selector("#profiles small")
    page.keyboard.press("a")  # which starts the camera too
    tab.press("Start")
    report = tab.follow()
    assert report.get_attribute("data-kind") == "validation", report.inner_text()
    assert report.locator(".error-map .mark").count() == 8
    assert 0 < float(report.locator(".figure b").first.inner_text().removesuffix("°")) < 4
    tab.shoot("validation")
    figure = report.locator(".figure b").first.inner_text()
    tab.press("Done")
    assert f"last check measured {figure}" in page.locator("#calibration").inner_text()

    page.get_by_label("Model").select_option("emc")
    page.wait_for_selector("#model:enabled")
    errors = errors_deg(tab, still[2:])
    print(f"emc: {np.round(errors, 1)} degrees")
    assert np.mean(errors) < 4
    page.get_by_label("Learn from my clicks").check()
    page.mouse.click(0.15 * 1280, 0.6 * 720)
    page.wait_for_selector("#clicks:has-text('1 used')")
    tab.shoot("loaded")

    tab.press(f"Delete {NAME}")
    page.wait_for_selector("#profiles:empty", state="attached")
    assert tab.camera_is_on()
    tab.press("Stop camera")
    assert not tab.camera_is_on()
    # The watch on requests reaches into the worker, which alone loads these.
    wanted = ["runtime/vision.wasm", "runtime/ort.wasm", *(f"models/{name}/coarse.onnx" for name in MODELS)]
    assert {("GET", f"{tab.origin}/gaze/{name}") for name in wanted} <= set(tab.requests)
