"""Two rendered people share the demo page."""

import cv2
import numpy as np
from looks import stranger, together

SAVED = """async (name) => {
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("emc_gaze"));
  const { samples } = await result(database.transaction("profiles").objectStore("profiles").get(name));
  database.close();
  return [...new Set(samples.map(({ face }) => face.eyes !== null))];
}"""
TURN = """() => {
  const { width, height } = screen;
  Object.defineProperties(screen, { width: { value: height }, height: { value: width } });
}"""


def test_a_calibration_stays_with_its_owner_and_nothing_is_lost_or_stored_unasked(landmarker, open_tab):
    tab = open_tab()
    page, other = tab.page, stranger().images[stranger().at((0.5, 0.5))]
    own = tab.looks.images[tab.looks.at((0.5, 0.5))]

    def card(words):
        return page.wait_for_selector(f"#calibration:has-text('{words}')").inner_text()

    def save(name, on=page):
        on.get_by_label("Profile name").fill(name)
        on.keyboard.press("Enter")

    def choose(model):
        page.get_by_label("Model").select_option(model)
        page.wait_for_selector("#model:enabled")

    page.get_by_text("5 dots").click()
    page.keyboard.press("c")
    tab.press("Start")
    page.wait_for_selector(".core")
    tab.press("Stop")
    page.wait_for_selector("body:not([data-stage])")
    page.keyboard.press("c")
    tab.press("Start")
    figure = tab.follow().locator(".figure b").first.inner_text()
    tab.press("Done")
    assert figure in card("Estimated error")

    # Another person takes the seat between two frames.
    tab.show(other)
    assert "does not match" in card("set aside")
    page.wait_for_selector(".gaze-dot.rough")
    assert page.get_by_role("button", name="Save").is_disabled()
    tab.shoot("other-face")
    tab.press("This is me")
    card("cannot be saved")
    tab.show(own)
    card("Estimated error")
    page.wait_for_selector(".gaze-dot:not(.rough)")

    # The owner is the nearer one, and off-centre.
    tab.show(np.roll(together(own, other), -20, axis=1))
    advice = page.wait_for_selector("#advice:has-text('Others are in view'):has-text('badly placed')").inner_text()
    assert "Move" not in advice

    # Two people in the background were there first.
    crowd = np.full_like(own, 120)
    crowd[100:372, :170] = crowd[100:372, 470:] = cv2.resize(other[:, 170:470], (170, 272))
    tab.show(crowd)
    card("set aside")
    page.wait_for_selector("#advice:has-text('Others are in view')")
    crowd[:, 170:470] = own[:, 170:470]
    tab.show(crowd)
    card("Estimated error")

    choose("emc")
    tab.show(other)
    card("set aside")
    tab.show(own)
    card("Estimated error")
    choose("multirate")
    save("with")
    card("Using “with”")
    page.get_by_label("pictures of my eyes").uncheck()
    save("without")
    card("Using “without”")
    assert [page.evaluate(SAVED, name) for name in ("with", "without")] == [[True], [False]]

    page.evaluate("document.getElementById('model').add(new Option('absent'))")
    choose("absent")
    assert "absent/model.json is missing" in page.locator("#toast").inner_text()
    assert tab.camera_is_on()
    tab.requests.remove(("GET", f"{tab.origin}/gaze/models/absent/model.json"))

    # Another tab's list follows, and a profile without pictures still knows its owner.
    second = tab.context.new_page()
    second.on("dialog", lambda question: question.accept())
    second.goto(page.url)
    second.get_by_role("button", name="Delete with", exact=True).click()
    page.get_by_role("button", name="Load with", exact=True).wait_for(state="detached")
    second.close()
    tab.press("Load without")
    page.wait_for_selector("#toast:has-text('Loaded')")
    tab.show(other)
    card("“without” is set aside")

    tab.look((0.5, 0.5))
    card("Using")
    save("without")
    page.wait_for_selector("#toast:has-text('Saved')")
    assert tab.questions == ["Replace the saved profile “without”?"]
    page.locator("#touch-up").click()
    tab.press("Start")
    tab.follow()
    tab.press("Done")
    card("not saved")
    tab.agrees = False
    tab.press("Load without")
    assert "in place of the calibration that is not saved" in tab.questions[-1]

    page.evaluate(TURN)
    page.set_viewport_size({"width": 720, "height": 1280})
    assert "error" not in card("unsaved calibration was made on a screen of another shape")
    page.wait_for_selector(".gaze-dot", state="hidden")
